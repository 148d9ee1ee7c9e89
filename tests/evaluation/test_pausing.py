"""Paused and extended runs, and the sprint."""

import asyncio
import hashlib
import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from craftworld.errors import UserError
from craftworld.evaluation.drills import run_drills
from craftworld.evaluation.play.schedule import play_episodes
from craftworld.evaluation.players import Context, Paused, Player
from craftworld.evaluation.results.checking import verified, verify_summary
from craftworld.evaluation.results.folder import first_max_steps
from craftworld.evaluation.run import ablate, run
from craftworld.evaluation.sprint import first_steps, sprint_summary
from craftworld.evaluation.teams.team import RandomAgent, Team
from craftworld.replay import find_replays, read_record
from craftworld.replay.verify import verify_file, verify_record
from craftworld.settings import Settings
from tests.cli.running import craftworld
from tests.evaluation.agents import Chatty


class Paying(Player):
    """Pays once for each turn of each episode's key, as a model's journal does."""

    concurrent = journalled = True

    def __init__(self, journal, allowance=10**9):
        super().__init__("paying")
        self.journal, self.allowance = journal, allowance

    def agent(self, seat):
        player = self

        class Agent(Chatty):
            async def act(self, observation, inbox):
                await asyncio.sleep(0)
                call = seat.episode, seat.index, self.turns
                if call not in player.journal and len(player.journal) >= player.allowance:
                    raise Paused("the allowance is spent")
                player.journal.add(call)
                return super().act(observation, inbox)

        return Agent(seat.index, seat.settings, seat.rng)


CAPPED = Paying(set(), 100)


def steps(count, **others):
    return Settings.of(max_steps=count, **others)


def paying(journal, allowance=10**9):
    return Team([Paying(journal, allowance)], Context(resume=True))


def results(folder):
    kept = (it for it in folder.rglob("*") if it.name not in ("run.json", "usage.json", ".lock"))
    return {path.relative_to(folder): path.is_dir() or path.read_bytes() for path in kept}


def paused(play, *arguments, **keywords):
    with pytest.raises(Paused) as pause:
        play(*arguments, **keywords)
    return pause.value.partial


@pytest.mark.parametrize(("play", "arms"), [(run, 1), (ablate, 2)])
def test_an_extended_run_pays_once_and_equals_an_unbroken_one(tmp_path, play, arms):
    journal, out = set(), tmp_path / "extended"
    for limit in (5, 8, 12):
        play(paying(journal), steps(limit), range(2), out=out)
        assert len(journal) == arms * 2 * 3 * limit
    play(paying(set()), steps(12), range(2), out=tmp_path / "unbroken")
    assert results(out) == results(tmp_path / "unbroken")
    assert (first_max_steps(out), first_max_steps(tmp_path / "unbroken")) == (5, None)
    with pytest.raises(UserError, match="max_steps is 12, not 8"):
        play(paying(journal), steps(8), range(2), out=out)


def test_an_episode_s_key_is_that_of_release_1_0():
    journal = set()
    run(paying(journal), steps(1), [7])
    opening = (
        '{"rules":1,"difficulty":"medium","num_agents":3,"max_steps":1,"communication":"full",'
        '"signals":16,"shared_reward":false} 7'
    )
    assert {key for key, *_ in journal} == {hashlib.sha256(opening.encode()).hexdigest()[:16]}


def test_a_run_that_paused_within_its_first_step_keeps_its_keys(tmp_path):
    journal = set()
    assert paused(ablate, paying(journal, 2), steps(5), [1], out=tmp_path) is None
    (tmp_path / "journal.jsonl").write_text("two calls")
    ablate(paying(journal), steps(6), [1], out=tmp_path)
    assert len(journal) == 2 * 3 * 6


def test_paid_drills_are_not_extended(tmp_path):
    run_drills(paying(set()), steps(2), [1], ["well"], out=tmp_path)
    with pytest.raises(UserError, match="cannot be extended"):
        run_drills(paying(set()), steps(3), [1], ["well"], out=tmp_path)


@pytest.mark.parametrize("kept", [True, False])
def test_a_pause_scores_every_world_at_the_step_that_all_have_reached(tmp_path, kept):
    out = tmp_path if kept else None
    partial = paused(ablate, paying(set(), 3 * 10 * 30 + 7), steps(50), range(5), out=out, jobs=2)
    assert (partial.steps, list(partial.runs)) == (30, ["full", "none"])
    for name, summary in ablate(paying(set()), steps(30), range(5)).conditions.items():
        assert partial.runs[name].partial
        assert (partial.runs[name].scores, partial.runs[name].seeds) == (
            summary.scores,
            summary.seeds,
        )
    assert partial.runs["full"].scores.total.mean > 0


def test_a_partial_score_never_passes_for_a_result(tmp_path):
    journal, out = set(), tmp_path / "out"
    partial = paused(run, paying(journal, 40), steps(20), range(2), out)
    assert json.loads((out / "partial.json").read_text()) == partial.to_json()
    records = [verify_file(path) for path in find_replays(out)]
    assert [record.complete for record in records] == [False, False]
    assert "unfinished" in craftworld("verify", out).err
    assert "partial score" in craftworld("compare", out / "partial.json", out).refusal
    (tmp_path / "summary.json").write_text(partial.runs["."].model_dump_json())
    assert "partial score" in craftworld("compare", tmp_path, tmp_path).refusal
    with pytest.raises(UserError, match="partial score"):
        verify_summary(partial.runs["."], [first_steps(it, 6).header for it in records], "it")

    assert paused(run, paying(set(), 7), steps(20), range(2), out).steps == partial.steps
    assert run(paying(journal), steps(20), range(2), out) == run(paying(set()), steps(20), range(2))
    assert not (out / "partial.json").exists()


def test_a_paused_extension_keeps_the_shorter_result(tmp_path):
    journal = set()
    shorter = ablate(paying(journal), steps(10), range(2), out=tmp_path)
    partial = paused(ablate, paying(journal, 12 * 14), steps(20), range(2), out=tmp_path)
    assert partial.steps == 14
    assert [read_record(path).steps for path in find_replays(tmp_path)] == [14] * 4
    assert verified(tmp_path / "before-extension") == shorter
    assert not (tmp_path / "ablation.json").exists()
    assert not (tmp_path / "full" / "summary.json").exists()


def test_a_paused_suite_scores_its_whole_seeds(tmp_path):
    arguments = steps(4), range(3), ["well", "swap"], ["none"]
    partial = paused(run_drills, paying(set(), 12 * 7), *arguments, tmp_path, jobs=1)
    assert (partial.steps, len(partial.runs)) == (None, 4)
    assert {tuple(summary.seeds) for summary in partial.runs.values()} == {(0,)}
    assert len(find_replays(tmp_path)) == 7


def test_the_command_marks_a_partial_score_and_keeps_it_out_of_json():
    command = "eval", "tests.evaluation.test_pausing:CAPPED", "--episodes", 4
    shown = craftworld(*command)
    assert shown.status == 3
    assert "PARTIAL: paying in 4 of 4 worlds, cut at step 8" in shown.out
    assert craftworld(*command, "--json")[:2] == (3, "")


def test_a_sequential_player_gets_one_episode_at_a_time_and_its_end():
    log = []

    class Sequential(Player):
        concurrent = journalled = sequential = True

        def agent(self, seat):
            class Agent(RandomAgent):
                async def act(self, observation, inbox):
                    return "wait"

                def finish(self, observation, inbox, success, finished):
                    log.append(success)

            log.append("start")
            return Agent(0, None, None)

    run(Team([Sequential("one")]), steps(2, drill="well"), range(2), jobs=8)
    assert log == (["start"] * 3 + [False] * 3) * 2


@settings(derandomize=True, max_examples=8, deadline=None)
@given(st.integers(1, 120), st.integers(0, 10**9), st.sampled_from(["full", "delay:2", "drop:0.5"]))
def test_first_steps_are_the_episode_of_a_lower_limit(limit, seed, channel):
    team = Team.parse(Chatty)
    (longer,), (shorter,) = (
        play_episodes(team, steps(it, communication=channel), [seed]) for it in (120, limit)
    )
    cut = first_steps(longer, limit)
    verify_record(cut)
    assert (cut.header.checkpoints, cut.texts) == (shorter.header.checkpoints, shorter.texts)


def test_a_sprint_is_the_summary_of_a_shorter_run():
    team = Team.parse("random")
    records = play_episodes(team, steps(200), range(3), jobs=1)
    assert sprint_summary(records, 40) == run(team, steps(40), range(3), jobs=1)
    with pytest.raises(UserError, match="stops at step 40"):
        sprint_summary(first_steps(record, 40) for record in records)
    counted = play_episodes(Team.parse(Chatty), steps(5), [1])
    assert sprint_summary(counted, 4).statistics["calls"] is None
    assert sprint_summary(counted, 5).statistics["calls"] == 15
