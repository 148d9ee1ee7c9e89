"""TRL's GRPO trainer on craftworld.

GRPO compares replies to one prompt, and each step of the game has a new prompt. So a row of the
data is one call in a reference team's episode, and that team plays on from each reply.
"""

from collections.abc import Iterable, Sequence
from contextlib import closing
from typing import Any

from craftworld.envs.demonstrations import demonstrations
from craftworld.evaluation.play.episode import Episode
from craftworld.evaluation.teams.team import Member, Team
from craftworld.settings import Settings
from craftworld.text.chat import Reply
from craftworld.text.conversation import offered_only, read_as_asked
from craftworld.text.parser import Parsed
from craftworld.text.prompt import DEFAULT_TEMPLATE, Prompt
from craftworld.text.style import PromptStyle

FORM_WEIGHT = 0.1  # of a reply that parses, against a drill that is won at once


class Choices:
    """The calls of a reference team's episodes as `rows`, and what a reply to one is worth.

    Args:
        seeds: the worlds, none of which may be the protocol's.
        team: who plays up to the call, and after it in every seat.
        horizon: the most steps that are played from the call on.
        discount: what a reward keeps of its worth for each step that it takes.
        no_messages: the prompt offers signals, and no free text.
        **settings: as for every environment.
    """

    def __init__(
        self,
        seeds: Iterable[int],
        team: Member | Sequence[Member] = "scripted:talking",
        horizon: int = 40,
        discount: float = 0.9,
        no_messages: bool = False,
        **settings: Any,
    ) -> None:
        self._team, self._horizon, self._discount = Team.parse(team), horizon, discount
        game, style = Settings.of(**settings), PromptStyle(no_messages=no_messages)
        self._prompt = Prompt(DEFAULT_TEMPLATE, style, game, {})
        self._records = {seed: Episode(self._team, game, seed).play() for seed in seeds}
        self.rows = [
            {"prompt": call["messages"][:-1], "seed": seed, "seat": seat, "step": call["step"]}
            for seed, record in self._records.items()
            for seat in range(game.num_agents)
            for call in demonstrations(record, seat, style)
        ]

    def read(self, reply: Reply) -> Parsed:
        """Return the turn that the standard agent would play for `reply`."""
        return offered_only(read_as_asked(reply, self._prompt), self._prompt)

    def outcome(self, reply: Reply, seed: int, seat: int, step: int) -> float:
        """Return the team's mean discounted reward if `seat` gives `reply` on `step` of `seed`."""
        record, earned = self._records[seed], 0.0
        with closing(Episode(self._team, record.settings, seed)) as episode:
            for earlier in range(step):
                episode.decide()  # so that the agents remember the way here
                episode.step(record.turns(earlier))
            for later in range(self._horizon):
                turns = episode.decide()
                if later == 0:
                    turns[seat] = self.read(reply).turn
                episode.step(turns)
                earned += self._discount**later * float(episode.game.rewards.mean())
                if episode.done:
                    break
        return earned


def grpo_trainer(model: Any, choices: Choices, args: Any, **more: Any) -> Any:
    """Return a `GRPOTrainer` of `model` on `choices`, with the `GRPOConfig` `args`.

    `more` goes to the trainer. This turns off Hugging Face's telemetry, which TRL sends.
    """
    from datasets import Dataset
    from huggingface_hub import constants
    from trl import GRPOTrainer

    constants.HF_HUB_DISABLE_TELEMETRY = True

    def replies(completions: list[Any], completion_ids: list[Any], **_: Any) -> list[Reply]:
        return [
            Reply(chat[0]["content"], cut_off=len(tokens) >= args.max_completion_length)
            for chat, tokens in zip(completions, completion_ids, strict=True)
        ]

    def outcome(seed: list[int], seat: list[int], step: list[int], **batch: Any) -> list[float]:
        return list(map(choices.outcome, replies(**batch), seed, seat, step))

    def form(**batch: Any) -> list[float]:
        return [FORM_WEIGHT * (choices.read(it).failure is None) for it in replies(**batch)]

    rows = Dataset.from_list(choices.rows)
    return GRPOTrainer(model, [outcome, form], args=args, train_dataset=rows, **more)
