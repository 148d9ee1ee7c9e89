import itertools
import subprocess
import sys

import pytest

pytest.importorskip("pygame")

import imageio_ffmpeg
import pygame
from PIL import Image

from craftworld import evaluate, parallel_env
from craftworld.errors import UserError
from craftworld.evaluation.players import Paused
from craftworld.replay import write_witness
from tests.cli.running import craftworld
from tests.viewer.episodes import Caller, played

SMALL = ("--size", "481x361")


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    for name in ("SDL_VIDEODRIVER", "DISPLAY", "WAYLAND_DISPLAY"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.chdir(tmp_path)
    (tmp_path / "run/episodes").mkdir(parents=True)
    for seed in (3, 4):
        (tmp_path / f"run/episodes/{seed}.replay").write_bytes(played(seed=seed).archive.content)
    return tmp_path


def test_png_exports_one_step_or_a_range(folder):
    assert craftworld("watch", "run", "--export", "last.png", *SMALL).status == 0
    assert craftworld("watch", "run", "--export", "a/s.png", "--steps", "9:11", *SMALL).status == 0
    assert craftworld("watch", "run", "--export", "b.png", "--seed", "4", *SMALL).status == 0
    assert sorted(it.name for it in (folder / "a").iterdir()) == [
        f"s-{n:02}.png" for n in (9, 10, 11)
    ]
    assert Image.open("last.png").size == (481, 361)
    assert len({Image.open(it).tobytes() for it in folder.rglob("*.png")}) == 5


def test_videos_last_as_long_as_their_steps():
    options = ("--steps", "4:8", "--speed", "4", "--fps", "10", *SMALL)
    for name in ("a.GIF", "a.mp4"):
        assert craftworld("watch", "run", "--export", name, *options).out.startswith(
            f"wrote {name}"
        )
    gif = Image.open("a.GIF")
    assert (gif.n_frames, gif.info["duration"], gif.info["loop"]) == (11, 100, 0)
    assert imageio_ffmpeg.count_frames_and_secs("a.mp4")[0] == 11


def test_a_video_rests_on_the_ending():
    options = ("--steps", "39:40", "--speed", "4", "--fps", "4", *SMALL)
    assert craftworld("watch", "run", "--export", "a.mp4", *options).status == 0
    assert imageio_ffmpeg.count_frames_and_secs("a.mp4")[0] == 1 + 2 * 4


@pytest.fixture
def suite(folder):
    for condition, drill in itertools.product(("full", "none"), ("boulder", "well")):
        episodes = folder / "suite" / condition / drill / "episodes"
        episodes.mkdir(parents=True)
        for seed in (3, 4):
            replay = played(Caller, 4, seed, drill=drill, communication=condition)
            (episodes / f"{seed}.replay").write_bytes(replay.archive.content)
    (folder / "suite/drills.json").write_text("{}")


def test_a_suites_page_comes_with_its_world_under_each_condition(folder, suite):
    choice = ("--drill", "well", "--drill-level", 5, "--seed", 4, "--condition", "none")
    assert craftworld("watch", "suite", *choice, "--export", "a b.html").status == 0
    pages = {it.name: it.read_text("utf-8") for it in folder.glob("*.html")}
    assert pages.keys() == {"a b.html", "a b-full.html"}
    assert all("Drill: well, level 5" in it and "seed 4" in it for it in pages.values())
    assert [name for name, it in pages.items() if "communication none" in it] == ["a b.html"]
    assert 'href="a%20b-full.html"' in pages["a b.html"]
    assert 'href="a%20b.html"' in pages["a b-full.html"]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("run --drill well", "holds no drills"),
        ("suite --drill wel", "did you mean 'well'"),
        ("suite --drill well --drill-level 2", "use --drill-level 5"),
        ("suite --condition non", "did you mean 'none'"),
    ],
)
def test_an_episode_that_is_not_there_gets_one_line(suite, arguments, cause):
    assert cause in craftworld("watch", *arguments.split()).refusal


class Pausing(Caller):
    def act(self, observation, inbox):
        if self.steps == 4:
            raise Paused("out of credit")
        return super().act(observation, inbox)


def test_a_paused_run_can_be_watched(folder):
    with pytest.raises(Paused):
        evaluate(Pausing, episodes=1, jobs=1, out="paused")
    assert craftworld("watch", "paused", "--export", "a.html").status == 0
    assert "The recording stops at step 4" in (folder / "a.html").read_text("utf-8")


def test_watching_never_loads_the_engine(folder):
    program = (
        "import sys; from craftworld.cli import main\n"
        "sys.modules.update({'numba': None, 'craftworld.engine': None})\n"
        f"sys.exit(sum(main(['watch', 'run', '--export', it]) for it in {['a.png', 'a.html']}))"
    )
    subprocess.run([sys.executable, "-c", program], check=True)
    assert "src=" not in (folder / "a.html").read_text("utf-8")


def test_the_window_opens_and_closes(monkeypatch):
    monkeypatch.setenv("SDL_VIDEODRIVER", "dummy")
    pygame.display.init()
    pygame.event.post(pygame.Event(pygame.KEYDOWN, key=pygame.K_q, mod=0, unicode="q"))
    result = craftworld("watch", "run", *SMALL)
    assert (result.status, result.out, result.err) == (0, "", "")


@pytest.mark.parametrize("content", ["", "raise ImportError('undefined symbol:\\n PyGAME_C_API')"])
def test_classic_pygame_gets_the_remedy(folder, monkeypatch, content):
    (folder / "pygame").mkdir()
    (folder / "pygame/__init__.py").write_text(content)
    monkeypatch.syspath_prepend(folder)
    monkeypatch.delitem(sys.modules, "pygame")
    remedy = "pip install --force-reinstall pygame-ce"
    assert remedy in craftworld("watch", "run", "--export", "a.png").refusal
    assert remedy in craftworld("play").refusal
    with pytest.raises(UserError, match=remedy):
        parallel_env(render_mode="rgb_array")
    assert craftworld("watch", "run", "--export", "a.html").status == 0


@pytest.mark.skipif(sys.platform != "linux", reason="it always has a display")
def test_a_dead_display_gets_one_line(monkeypatch):
    monkeypatch.setenv("DISPLAY", "malformed")
    command = [sys.executable, "-m", "craftworld", "watch", "run"]
    result = subprocess.run(command, capture_output=True, text=True)
    assert (result.returncode, result.stderr.count("\n")) == (2, 1)
    assert "no display" in result.stderr


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("cut.replay", "cut off"),
        ("notes.txt", "not a craftworld file"),
        ("witness.replay", "no frames"),
        ("missing", "no such file"),
        ("empty", "holds no replays"),
        ("run --seed 9", "no episode of seed 9"),
        ("run --seat 3", "seats 0 to 2"),
        ("run --export a.avi", "end its name in .gif"),
        ("run --export a.png --steps 41", "from 0 to 40"),
        ("run --export a.gif --steps 9:3", "in order"),
        ("run --export a.gif --steps 0000000001", "write N or A:B"),
        ("run --export a.html --steps 3:9", "whole episode"),
        ("run --export a.png --size 9999x9999", "to 3840x2160"),
        ("run --export a.gif --speed nan", "--speed"),
        ("run --export a.gif --speed 0.1", "8,040 pictures, and the limit is 5,000"),
        ("run --export notes.txt/a.png", "cannot write"),
        pytest.param(
            "run", "no display", marks=pytest.mark.skipif(sys.platform != "linux", reason="has one")
        ),
    ],
)
def test_a_mistake_gets_one_line(folder, arguments, cause):
    (folder / "cut.replay").write_bytes(played().archive.content[:-200])
    (folder / "notes.txt").write_text("hello")
    (folder / "empty").mkdir()
    write_witness(folder / "witness.replay", played().record)
    result = craftworld("watch", *arguments.split())
    assert (result.status, result.out, result.err.count("\n")) == (2, "", 1)
    assert cause in result.err
