import pytest

from craftworld.evaluation.play.episode import Episode
from craftworld.evaluation.teams.team import Team
from craftworld.replay.simulate import make_replay
from craftworld.rules import ACHIEVEMENTS
from craftworld.rules.creatures import BOSS
from craftworld.rules.drills import DRILLS, Ending
from craftworld.rules.observation import Status
from craftworld.settings import Settings
from craftworld.viewer.ending import ending_line, goal_text, replay_ending
from tests.viewer.episodes import Caller, Wanderer, mission, played


def ending(replay):
    line = replay_ending(replay)
    assert line.step == replay.record.steps
    return line.kind, line.text


def test_an_ordinary_episode_ends_in_one_of_three_ways():
    scores = "Base {base:.1f}%, Coordination {coordination:.1f}%, Total {total:.1f}%"
    scores = scores.format(**played().record.score)
    assert ending(played()) == ("stopped", f"Ended at step 40: the step limit. {scores}")
    agent = played().frame(40).agents[0]
    agent["status"] = agent["teammates"]["status"][0] = Status.DOWN
    assert ending_line(agent, None).kind == "stopped"
    agent["teammates"]["status"][1] = Status.DOWN
    assert ending_line(agent, None).text == f"Lost at step 40: every agent is down. {scores}"
    index = [it.name for it in ACHIEVEMENTS].index(f"defeat_{BOSS}")
    agent["achievements"][index // 8] |= 1 << index % 8
    assert ending_line(agent, None).text.startswith("Won at step 40: the hollow king is defeated.")


@pytest.mark.parametrize("drill", [None, "well"])
def test_an_unfinished_recording_says_so(drill):
    episode = Episode(Team.parse(Wanderer), Settings.of(drill=drill), 3)
    episode.step(episode.decide())
    kind, text = ending(make_replay(episode.record()))
    assert kind == "stopped"
    assert text.startswith("The recording stops at step 1, before the episode's end")
    assert ("Total" in text) == (drill is None)


def test_a_mission_ends_with_its_own_score():
    replay = mission("sextet")
    count = len(replay.record.header.finished)
    score = f"Mission score {count / 0.15:.1f}%: {count} of 15 tasks"
    assert ending(replay) == ("stopped", f"Ended at step 100: the step limit. {score}")
    assert ending_line(replay.frame(9).agents[0], None, finished=15).kind == "won"


def test_a_drill_is_won_or_lost():
    won = played("scripted", 100, drill="rune_lock")
    assert ending(won) == ("won", f"Drill won at step {won.record.steps}")
    assert ending(played(Caller, 20, drill="well")) == (
        "lost",
        "Drill lost at step 20: out of time",
    )


def test_each_ending_of_a_drill_has_its_own_words():
    agent = played().frame(1).agents[0]
    assert len({ending_line(agent, it.name.lower()).text for it in Ending}) == len(Ending)


def test_the_goal_comes_with_the_step_limit():
    assert goal_text(Settings.of()) == ""
    for drill in DRILLS:
        assert goal_text(Settings.of(drill=drill.name)).endswith(f"40 steps. {drill.goal}")
    assert "level 9, at most 25 steps" in goal_text(
        Settings.of(drill="well", drill_level=9, max_steps=25)
    )
