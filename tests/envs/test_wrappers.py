"""Gymnasium's vector wrappers work on `vector_env`."""

import numpy as np
import pytest
from gymnasium import wrappers
from gymnasium.wrappers import vector

import craftworld

PIXELS, DICT = {"observation": "pixels"}, {"observation": "dict"}
CASES = {
    "VectorizeTransformObservation": ({}, [wrappers.DtypeObservation], {"dtype": np.float64}),
    "VectorizeTransformAction": (
        {},
        [wrappers.TransformAction],
        {"func": lambda it: it, "action_space": None},
    ),
    "VectorizeTransformReward": ({}, [wrappers.ClipReward], {"max_reward": 1}),
    "DictInfoToList": ({"drill": "well"}, [], {}),
    "TransformObservation": ({}, [lambda it: -it], {}),
    "FilterObservation": (DICT, [["tiles", "goods"]], {}),
    "FlattenObservation": (DICT, [], {}),
    "GrayscaleObservation": (PIXELS, [], {}),
    "ResizeObservation": (PIXELS, [(64, 64)], {}),
    "ReshapeObservation": ({"observation": "bytes"}, [(7, 64)], {}),
    "RescaleObservation": ({}, [0.0, 1.0], {}),
    "DtypeObservation": ({"observation": "bytes"}, [np.float32], {}),
    "NormalizeObservation": ({}, [], {}),
    "TransformAction": ({"action": "joint"}, [lambda it: it // 2], {}),
    "TransformReward": ({}, [lambda it: 2 * it], {}),
    "ClipReward": ({}, [-1, 1], {}),
    "NormalizeReward": ({}, [], {}),
    "RecordEpisodeStatistics": ({"drill": "well"}, [], {}),
    "ArrayConversion": ({}, [np, np], {}),
    "HumanRendering": ({"render_mode": "rgb_array"}, [], {}),
}


@pytest.mark.parametrize("name", CASES)
def test_a_wrapped_batch_plays_through_an_episodes_end(name, monkeypatch):
    monkeypatch.setenv("SDL_VIDEODRIVER", "dummy")
    settings, arguments, keywords = CASES[name]
    if name in ("HumanRendering", "ResizeObservation"):
        pytest.importorskip("cv2")
    if name == "ArrayConversion":
        pytest.importorskip("numpy", minversion="2.1")  # Gymnasium refuses it with an older one
    env = getattr(vector, name)(
        craftworld.vector_env(2, max_steps=1, **settings), *arguments, **keywords
    )
    env.reset(seed=0)
    ends = [env.step(env.action_space.sample())[3].tolist() for _ in range(2)]
    env.close()
    assert ends == [[True] * 6, [False] * 6]


def test_a_list_of_infos_gives_each_row_its_mask_and_results():
    env = vector.DictInfoToList(craftworld.vector_env(2, max_steps=1, drill="well"))
    env.reset(seed=0)
    info = env.step(np.zeros(6, int))[-1][4]
    assert info["action_mask"].shape == (len(craftworld.ACTIONS),)
    assert info["achievements"].shape == (len(craftworld.ACHIEVEMENTS),)
    assert not info["success"] and info["score"]["total"] == 0


def test_torch_tensors_go_in_and_come_out():
    torch = pytest.importorskip("torch")
    env = vector.NumpyToTorch(craftworld.vector_env(2, max_steps=1, drill="well", **DICT))
    env.reset(seed=0)
    observations, *_, infos = env.step(torch.zeros(6, dtype=torch.int64))
    assert torch.is_tensor(observations["tiles"]) and infos["_success"].all()


def test_each_row_is_drawn_as_its_world_was_when_render_was_called():
    env = craftworld.vector_env(2, render_mode="ansi")
    env.reset(seed=0)
    frames = env.render()
    env.step(np.ones(6, int))
    second = craftworld.parallel_env(render_mode="ansi")
    second.reset(seed=1)
    assert list(frames) == [frames[0]] * 3 + [second.render()] * 3 != [frames[0]] * 6
