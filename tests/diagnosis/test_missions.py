"""Where a mission's tasks and turns went, against the engine's own state."""

from collections import Counter

import pytest

from craftworld import Turn
from craftworld.diagnosis import diagnose
from craftworld.diagnosis.missions import FATES, USES
from craftworld.diagnosis.wording import FATE_WORDS, USE_WORDS
from craftworld.replay.simulate import make_replay
from craftworld.rules.missions import MISSION_TASKS
from craftworld.rules.observation import Status
from craftworld.viewer.board import Board
from tests.diagnosis import teams
from tests.diagnosis.teams import played

TEAMS = [("scripted", "sextet"), ("scripted", "trio"), ("random", "sextet")]


@pytest.mark.parametrize(("team", "mission"), TEAMS)
def test_each_task_has_one_fate_and_each_turn_one_use(team, mission):
    for record in played(team, mission=mission, episodes=2):
        found = diagnose([record]).mission
        assert {kind: sum(it.values()) for kind, it in found.kinds.items()} == Counter(
            MISSION_TASKS
        )
        assert min(count for it in found.kinds.values() for count in it.values()) >= 0
        assert sum(it.count for it in found.tasks.values()) == 15
        assert sum(it.count for it in found.turns.values()) == record.actions.size
        for parts in (found.tasks, found.turns):
            assert sum(it.share for it in parts.values()) == pytest.approx(1)
        finished = Counter({kind: it["finished"] for kind, it in found.kinds.items()})
        assert finished == Counter(record.header.finished)


@pytest.mark.parametrize(("team", "mission"), TEAMS)
def test_it_agrees_with_the_frames(team, mission):
    record = played(team, mission=mission, episodes=2)[0]
    found, replay = diagnose([record]).mission, make_replay(record)
    unseen = [it.name for it in Board.of(replay).at(record.steps) if not it.seen_by]
    assert Counter({kind: it["never_found"] for kind, it in found.kinds.items()}) == Counter(unseen)
    down = [(it.agents["status"] == Status.DOWN).sum() for it in replay.frames()]
    assert found.turns["down"].count == sum(down[:-1])


def test_episodes_are_averaged():
    records = played("scripted", mission="sextet", episodes=2)
    finished = diagnose(records).mission.tasks["finished"]
    assert finished.per_episode == sum(len(it.header.finished) for it in records) / 2
    assert finished.share == pytest.approx(finished.per_episode / 15)


def test_a_team_that_stands_still_finds_little_and_neither_walks_nor_works():
    found = diagnose(played(teams.Idle, mission="trio", max_steps=20))
    counts = {key: it.count for key, it in (found.mission.tasks | found.mission.turns).items()}
    assert [counts[it] for it in ("finished", "tried", "walking", "working")] == [0] * 4
    assert found.findings[0].text == f"{counts['never_found']} of 45 tasks were never found."


def test_the_findings_that_cost_most_tasks_come_first():
    findings = diagnose(played("random", mission="trio", episodes=6)).findings
    assert findings[0].fault == "never_found"
    assert any(it.count == it.out_of for it in findings[1:])


class Pacing(teams.Sound):
    def act(self, observation, inbox):
        self.east = not getattr(self, "east", False)
        return Turn("east" if self.east else "west")


def test_a_team_that_paces_only_walks():
    turns = diagnose(played(Pacing, mission="sextet", max_steps=5, episodes=1)).mission.turns
    assert turns["walking"].share == 1


class Lonely(teams.Sound):
    """Walks to a task as the scripted agent does, and never works it."""

    def spoil(self, turn, seen):
        return Turn("wait") if len(teams.faces_task(seen)) else turn


def test_standing_at_a_task_is_waiting():
    found = diagnose(played(Lonely, mission="sextet", episodes=1))
    assert found.mission.turns["waiting"].share > 0.5
    assert "waiting" in [it.fault for it in found.findings]


def test_other_episodes_have_no_such_part():
    assert "mission" not in diagnose(played(teams.Sound, "well")).to_json()


def test_every_key_has_words():
    assert (tuple(FATE_WORDS), tuple(USE_WORDS)) == (FATES, USES)
