"""A stand-in for a model that plays as `scripted:talking` did, and knows no other prompt."""

import json

from craftworld.envs.demonstrations import demonstrations
from craftworld.evaluation.play.episode import Episode
from craftworld.evaluation.teams.team import Team
from craftworld.settings import Settings
from craftworld.text.style import PromptStyle
from tests.model_server import Refusal


class Teacher:
    def __init__(self):
        self.replies = {}

    def learn(self, seed, **settings):
        """Play an episode, keep its replies, and return its record."""
        record = Episode(Team.parse("scripted:talking"), Settings.of(**settings), seed).play()
        for seat in range(record.settings.num_agents):
            for call in demonstrations(record, seat, PromptStyle()):
                *prompt, reply = call["messages"]
                self.replies[json.dumps(prompt, sort_keys=True)] = reply["content"]
        return record

    def __call__(self, request):
        prompt = json.dumps(request.messages, sort_keys=True)
        return self.replies.get(prompt, Refusal(400, "this is not the standard agent's prompt"))
