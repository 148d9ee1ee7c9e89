import asyncio

import numpy as np
import pytest

from craftworld.errors import UserError
from craftworld.evaluation.play.episode import Episode, seats_of
from craftworld.evaluation.players import ExternalPlayer, FactoryPlayer
from craftworld.evaluation.teams.team import RandomAgent, Team
from craftworld.replay.simulate import make_replay
from craftworld.replay.verify import verify_replay
from craftworld.rules import ACTIONS
from craftworld.rules.observation import action_mask
from craftworld.settings import MAX_MESSAGE, Settings
from craftworld.turn import Message, Turn
from tests.evaluation.agents import AsyncChatty, Chatty, always

SHORT = Settings.of(max_steps=12)


def test_a_seat_gets_only_its_own_observation_and_inbox():
    seen = []

    class Spy(Chatty):
        def act(self, observation, inbox):
            seen.append((observation.base, observation.copy(), inbox))
            turn = super().act(observation, inbox)
            observation[:] = 0
            return turn

    replay = make_replay(Episode(Team.parse([Chatty, Spy, Chatty]), SHORT, 1).play())
    verify_replay(replay)
    for frame, (base, observation, inbox) in zip(replay.frames(), seen, strict=False):
        assert base is None
        assert np.array_equal(observation, frame.observations[1])
        assert inbox == frame.inboxes[1]
    assert seen[3][2] == (Message(0, "é 0\n3"), Message(2, "é 2\n3"))


def test_an_agent_s_generator_depends_on_what_it_sees_and_not_on_the_seed():
    episode = Episode(Team.parse("random"), SHORT, 1)

    def draws(observations):
        return [it.rng.random() for it in seats_of(episode.players, SHORT, observations)]

    first = draws(episode.game.observations)
    assert first == [seat.rng.random() for seat in episode.seats]
    assert len(set(first + draws(Episode(episode.team, SHORT, 2).game.observations))) == 6


def test_partners_get_a_seat_s_briefing():
    coded = FactoryPlayer("coded", RandomAgent, briefing="1 means help")
    seats = Episode(Team.parse(["random", coded, "random"]), SHORT, 1).seats
    assert [seat.briefings for seat in seats] == [{1: "1 means help"}, {}, {1: "1 means help"}]


def test_random_plays_legal_actions_only():
    record = Episode(Team.parse("random"), Settings.of(max_steps=100), 1).play()
    for frame, actions in zip(make_replay(record).frames(), record.actions, strict=False):
        assert action_mask(frame.observations)[range(3), actions].all()
    assert len(np.unique(record.actions)) > 6


def test_async_agents_play_the_same_episode_in_every_way():
    expected = Episode(Team.parse(Chatty), SHORT, 1).play().header.checkpoints
    team = Team.parse([AsyncChatty, Chatty, AsyncChatty])

    async def in_a_notebook():
        return Episode(team, SHORT, 1).play()

    assert Episode(team, SHORT, 1).play().header.checkpoints == expected
    assert asyncio.run(Episode(team, SHORT, 1).play_async()).header.checkpoints == expected
    assert asyncio.run(in_a_notebook()).header.checkpoints == expected


def test_a_person_drives_a_seat_and_may_stop_early():
    episode = Episode(Team.parse([ExternalPlayer("human"), "random", "random"]), SHORT, 1)
    for _ in range(3):
        episode.step(episode.decide({0: Turn("north", message="hello")}))
    record = episode.record()
    assert (record.steps, record.complete, record.team[0]) == (3, False, "human")
    assert record.turns(2)[0] == Turn(ACTIONS.index("north"), 0, "hello")
    verify_replay(make_replay(record))


@pytest.mark.parametrize(
    "turn", ["east", 3, np.int64(3), np.array(3), Turn("east"), Turn(np.uint8(3), np.int32(0))]
)
def test_an_action_may_be_a_name_or_an_id(turn):
    record = Episode(Team.parse(always(turn)), SHORT, 1).play()
    assert {ACTIONS[action] for action in record.actions.flat} == {"east"}


@pytest.mark.parametrize(
    ("turn", "cause"),
    [
        (Turn("nroth"), "unknown action 'nroth': did you mean 'north'"),
        (Turn(len(ACTIONS)), "bad action"),
        (Turn(-1), "bad action -1"),
        (Turn(1.0), "bad action 1.0"),
        (Turn(True), "bad action True"),
        (None, "bad action None"),
        (np.array([1, 2]), "bad action"),
        (Turn(0, 16), "bad signal 16: with signals=16, use a whole number from 0 to 15"),
        (Turn(0, message=None), "must be strings"),
    ],
)
def test_a_bad_turn_names_its_seat_and_changes_nothing(turn, cause):
    episode = Episode(Team.parse(["random", always(turn), "random"]), SHORT, 1)
    before = episode.game.digest()
    with pytest.raises(UserError, match=rf"Always \(agent_1, step 0\): .*{cause}"):
        episode.play()
    assert (episode.game.digest(), episode.record().steps) == (before, 0)


def test_any_text_makes_a_replay_that_verifies():
    text = "\ud800\0\u2028\r\n" * 10_000
    team = Team.parse(always(Turn(0, 0, text, text, text)))
    replay = make_replay(Episode(team, Settings.of(max_steps=2), 1).play())
    verify_replay(replay)
    assert len(replay.record.turns(0)[0].message) == MAX_MESSAGE
