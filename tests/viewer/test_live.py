import os
import pickle
import re
import subprocess
import sys

import numpy as np
import pytest

import craftworld
from craftworld.rules import GOOD, TASK
from craftworld.rules.observation import Bearing, as_records
from craftworld.settings import Settings
from craftworld.simulation.game import Game
from craftworld.viewer import theme
from craftworld.viewer.live import Renderer, pixels_shape, to_pixels
from tests.viewer.episodes import AWKWARD, played

pygame = pytest.importorskip("pygame")


def rollout(env, steps=6):
    observations, _ = env.reset(seed=5)
    rng = np.random.default_rng(0)
    for _ in range(steps):
        yield observations
        observations, *_ = env.step({agent: int(rng.integers(6)) for agent in env.agents})


@pytest.mark.parametrize("mode", ["rgb_array", "ansi", "human"])
def test_rendering_never_changes_an_episode(mode):
    plain, shown = Game(Settings.of(), 5), Game(Settings.of(), 5)
    renderer = Renderer(mode)
    for action in (1, 5, 3, 3, 5):
        renderer.render(shown.world, shown.observations, shown.inboxes)
        assert np.array_equal(shown.observations, plain.observations)
        for game in (plain, shown):
            game.step([action] * 3, [1, 0, 2], ["hello", "", ""])
        assert shown.digest() == plain.digest()
    renderer.close()


def test_frames_are_not_blank_and_change():
    env = craftworld.parallel_env(render_mode="rgb_array")
    frames = [env.render() for _ in rollout(env)]
    assert {(it.shape, it.dtype.name) for it in frames} == {((720, 1088, 3), "uint8")}
    assert len(np.unique(frames[0][::7, ::7].reshape(-1, 3), axis=0)) > 100
    assert len({it.tobytes() for it in frames}) == len(frames)
    assert np.array_equal(env.render(), env.render())

    env.reset(seed=5)
    assert np.array_equal(env.render(), frames[0])
    assert np.array_equal(pickle.loads(pickle.dumps(env)).render(), frames[0])


def test_a_drills_frames_show_its_goal_and_ending():
    game, renderer = Game(Settings.of(drill="well", max_steps=1), 5), Renderer("rgb_array")
    first = renderer.render(game.world, game.observations, game.inboxes)
    game.step([0] * 3)
    last, again = (renderer.render(game.world, game.observations, game.inboxes) for _ in range(2))
    assert (first[46:64] == theme.GOLD).all(axis=-1).any()
    assert (last == theme.RED).all(axis=-1).sum() > (first == theme.RED).all(axis=-1).sum() + 1000
    assert np.array_equal(last, again)


def test_rendering_survives_another_librarys_quit():
    env = craftworld.parallel_env(render_mode="rgb_array")
    for _ in rollout(env, 3):
        assert env.render().any()
        pygame.quit()


def test_a_vector_env_renders_and_observes_pixels():
    env = craftworld.vector_env(2, render_mode="rgb_array", observation="pixels")
    observations, _ = env.reset(seed=1)
    assert env.observation_space.contains(observations)
    assert env.render()[0].ndim == 3


@pytest.mark.skipif(sys.platform != "linux", reason="other systems always have a display")
def test_human_mode_warns_without_a_display(monkeypatch):
    for name in ("SDL_VIDEODRIVER", "DISPLAY", "WAYLAND_DISPLAY"):
        monkeypatch.delenv(name, raising=False)
    env = craftworld.parallel_env(render_mode="human")
    with pytest.warns(UserWarning, match="no display"):
        env.reset(seed=1)
    assert env.render() is None


def test_pixels_are_a_function_of_the_agents_own_bytes():
    envs = [craftworld.parallel_env(observation=kind) for kind in ("pixels", "bytes")]
    for pictures, rows in zip(*map(rollout, envs), strict=True):
        for agent, picture in pictures.items():
            assert envs[0].observation_space(agent).contains(picture)
            assert np.array_equal(picture, to_pixels(rows[agent][None])[0])
    assert pixels_shape() == (256, 176, 3)


@pytest.mark.parametrize(
    ("path", "index", "value"),
    [
        ("secret", (), 2),
        ("request", (), GOOD["iron"]),
        ("outcome", (), 18),
        ("goods", GOOD["arrow"], 17),
        ("teammates signal", 6, 63),
        ("teammates request", 0, GOOD["wood"]),
        ("teammates offer", 0, GOOD["coal"]),
        ("teammates bearing", 0, Bearing.BELOW),
        ("tasks agents", 0, 3),
        ("tasks timer", 0, 9),
        ("tasks progress", 0, 1),
        ("tasks stage", 0, 1),
    ],
)
def test_pixels_show_what_coordination_needs(path, index, value):
    rows = played().frame(0).observations[:1].copy()
    field = as_records(rows)
    field["tasks"][0, 0] = (TASK["boulder"], 0, 2, 0, 0, 0, 0, 2, 2, 2, 2)
    before = to_pixels(rows)
    for name in path.split():
        field = field[name]
    field[(0, index) if index != () else 0] = value
    assert not np.array_equal(to_pixels(rows), before)


@pytest.mark.parametrize("message", AWKWARD)
def test_ansi_keeps_messages_as_text(message):
    game = Game(Settings.of(), 5)
    game.step([0] * 3, [3, 0, 0], [message, "", ""])
    text = Renderer("ansi").render(game.world, game.observations, game.inboxes)
    lines = re.sub(r"\x1b\[[0-9;]+m", "", text).split("\n")
    assert all(line.isprintable() and len(line) <= 80 for line in lines)
    assert text.count("agent_0 says:") == text.count("agent_0 signals 3") == 2


def test_pixels_ansi_and_traces_need_no_extra():
    program = (
        "import sys; sys.modules.update(pygame=None, PIL=None, matplotlib=None)\n"
        "import craftworld, craftworld.viewer.trace\n"
        "env = craftworld.parallel_env(observation='pixels', render_mode='ansi')\n"
        "env.reset(seed=0); print(env.render(), len(craftworld.viewer.trace.trace_assets()))"
    )
    environment = {**os.environ, "PYTHONIOENCODING": "utf-8"}
    shown = subprocess.check_output([sys.executable, "-c", program], env=environment)
    assert b"agent_2" in shown
