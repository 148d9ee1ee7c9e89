"""No command loses stored work, and none is upset by what desktops leave in folders."""

import shutil
import zipfile
from pathlib import Path

import pytest

from tests.cli.running import craftworld

CLUTTER = [".DS_Store", "._run.json", "._2000000000.replay", "._2000000000.json", "Thumbs.db"]
CLUTTER += ["desktop.ini", "run.json:Zone.Identifier", "__MACOSX/episodes/1.replay", "run.json~"]
WIDE = {
    "drills scripted --only boulder,well --conditions none": ["--only well", "--conditions noise"],
    "ablate random --max-steps 3 --conditions none,noise": ["--conditions none", "--episodes 1"],
    "crossplay scripted random --only boulder,well": ["--only well"],
    "study maze scripted": ["--conditions pair", "--episodes 1"],
}


@pytest.fixture(autouse=True)
def workplace(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def played(line, *more):
    return craftworld(*line.split(), "--episodes", 2, "--jobs", 1, "--out", "r", *more)


def kept():
    files = (it for it in Path("r").rglob("*") if it.is_file() and it.name != "usage.json")
    return {path: path.read_bytes() for path in files}


def litter(top):
    for folder in [top, *(it for it in top.rglob("*") if it.is_dir())]:
        for name in CLUTTER:
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_bytes(b"\0clutter")


@pytest.mark.parametrize("line", WIDE)
def test_a_narrower_command_is_refused_and_clutter_is_not(line):
    result = played(line, "--json").json
    before = kept()
    for narrower in WIDE[line]:
        assert "change --out" in played(line, *narrower.split()).err
        assert kept() == before
    litter(Path("r"))
    assert played(line, "--json").json == result
    for check in ("verify", "diagnose") if "study" not in line else ():
        assert craftworld(check, "r").status == 0


def test_verify_checks_episodes_that_the_result_leaves_out():
    played("drills scripted --only well")
    shutil.copytree("r/full/well/episodes", "r/full/boulder/episodes")
    Path("r/full/boulder/episodes/2000000000.replay").write_bytes(b"PK")
    assert craftworld("verify", "r").status == 1


@pytest.fixture(scope="module")
def sprints(tmp_path_factory):
    folder = tmp_path_factory.mktemp("sprints")
    for level in ("hard", "easy"):
        flags = "--difficulty", level, "--max-steps", 1000, "--jobs", 1
        craftworld("eval", "random", *flags, "--out", folder / level)
    return folder


def manifest(path):
    return zipfile.ZipFile(path).read("submission.json").decode()


def test_submitting_keeps_descriptions_runs_and_others_files(sprints):
    def submit(*words):
        return craftworld("submit", *words)

    hard, easy, mine = sprints / "hard", sprints / "easy", "entries/mine.zip"
    Path("mine.toml").write_text('name = "Mine"\nauthors = "Us"\nnonstandard = "sees all seats"')
    Path("theirs.toml").write_text('name = "Mine"\nauthors = "Them"')
    assert submit(hard, "--description", "mine.toml", "--out", mine).status == 0
    assert "another entry" in submit(hard, "--name", "Other", "--out", mine).refusal
    assert "another entry" in submit(hard, "--description", "theirs.toml", "--out", mine).refusal
    assert "would be lost" in submit(easy, "--name", "Mine", "--out", mine).refusal
    flags = "--difficulty", "hard", "--max-steps", 1000, "--jobs", 1, "--out", "theirs"
    craftworld("eval", "tests.evaluation.agents:Chatty", *flags)
    assert "which random played" in submit("theirs", "--name", "Mine", "--out", mine).refusal
    for name in ("mine", "Scripted team"):
        assert "is taken" in submit(easy, "--name", name, "--out", "entries/new.zip").refusal
    for words in ([hard, "--name", "Mine"], [mine, easy]):
        assert submit(*words, "--out", mine).status == 0
        assert "sees all seats" in manifest(mine)


def test_a_rebuild_removes_only_its_own_files_and_an_interrupted_one_changes_none(
    sprints, monkeypatch
):
    def build():
        return craftworld(
            "leaderboard", "build", "--entries", "entries", "--traces", 0, "--out", "r"
        )

    for name in ("hard", "easy"):
        craftworld("submit", sprints / name, "--name", name, "--out", f"entries/{name}.zip")
    Path("r").mkdir()
    litter(Path("r"))
    litter(Path("entries"))
    assert build().status == 0
    Path("r/teams/easy/notes.txt").write_text("mine")
    Path("entries/easy.zip").unlink()
    before = kept()
    with monkeypatch.context() as patch:
        patch.setattr("craftworld_leaderboard.website.film.make_film", interrupt)
        assert build().status == 130
    assert kept() == before
    assert build().status == 0
    assert [path.name for path in Path("r/teams/easy").iterdir()] == ["notes.txt"]


def interrupt(*_):
    raise KeyboardInterrupt
