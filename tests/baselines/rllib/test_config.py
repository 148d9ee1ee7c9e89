import contextlib
import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from safetensors import safe_open

from craftworld.errors import UserError
from craftworld_baselines.rllib.config import CONFIG_NAMES, TrainConfig
from craftworld_baselines.rllib.planning import Resources, plan, read_config
from craftworld_baselines.rllib.policies.policy import pretrained_path
from craftworld_baselines.rllib.policies.snapshot import Header
from tests.baselines.rllib.isolation import ROOT

LEAST = {"algorithm": "ippo", "steps": 1}


@pytest.mark.parametrize("typed", ["5e9", "5000000000", "5_000_000_000", "0.5E10", 5e9, 5 * 10**9])
def test_counts_may_be_written_as_people_do(typed):
    assert TrainConfig.of(algorithm="ippo", steps=typed).steps == 5_000_000_000


def test_the_large_preset_is_a_gru_512_that_settings_override():
    recipe = TrainConfig.of(**LEAST, preset="large", epochs=2)
    assert (recipe.cell, recipe.width, recipe.epochs) == ("gru", 512, 2)
    assert TrainConfig.of(**recipe.flat()) == recipe


@pytest.mark.parametrize(
    ("values", "cause"),
    [
        ({"algorithm": "qmix"}, "qmix.*pqn-vdn"),
        ({"steps": "1.5"}, "steps.*1.5"),
        ({"steps": "1e999999999"}, "bad steps"),
        ({"steps": "nan"}, "bad steps"),
        ({"steps": True}, "bad steps"),
        ({"steps": 0}, "bad steps 0"),
        ({"learning_rate": float("nan")}, "bad learning_rate nan"),
        ({"learnin_rate": 0.1}, "learning_rate"),
        ({"difficulty": "brutal"}, "bad difficulty 'brutal'"),
        ({"algorithm": "mappo", "per_role": True}, "per_role.*ippo"),
        ({"worlds": 4, "minibatches": 8}, "lower minibatches"),
        ({"worlds": 2**16, "horizon": 4096}, "worlds.*horizon"),
        ({"worlds": 16, "minibatches": 8, "learners": 4}, "worlds.*32"),
        ({"env_runners": -1}, "bad env_runners"),
        ({"drills": "well,rune_lok"}, "rune_lock"),
        ({"drills": [3]}, "bad drills"),
        ({"drills": "well", "drill": "hoist"}, "drill.*drills"),
        ({"drills": "all", "num_agents": 2}, "num_agents"),
        ({"drills": "all", "worlds": 16}, "worlds.*24"),
        ({"drills": "all", "top_level": 10}, "bad top_level"),
        ({"shaping": 1.0}, "shaping.*drills"),
        ({"drill": "well", "drills_first": 5}, "drills_first.*drills"),
        ({"algorithm": "pqn-vdn", "speaker_loss": 0.1}, "speaker_loss.*PPO"),
        ({"algorithm": "pqn-vdn", "layer_norm": True}, "layer_norm.*PPO"),
        ({"signals": 0, "listener_loss": 0.1}, "listener_loss.*signals"),
        ({"learners": 2, "gpus_per_learner": 0.5}, "gpus_per_learner"),
    ],
)
def test_a_bad_setting_is_named(values, cause):
    with pytest.raises(UserError, match=cause):
        plan(LEAST | values)


@settings(derandomize=True, max_examples=200, deadline=None)
@given(
    st.sampled_from([*CONFIG_NAMES, *Resources.model_fields]),
    st.none() | st.booleans() | st.integers() | st.floats() | st.text() | st.lists(st.integers()),
)
def test_any_value_is_refused_or_survives_storage(name, value):
    with contextlib.suppress(UserError):
        recipe, _ = plan(LEAST | {name: value})
        assert TrainConfig.model_validate_json(recipe.model_dump_json()) == recipe


def test_settings_from_after_release_1_are_stored_only_when_used():
    stored = json.loads((ROOT / "tests/release/stored/1.0/run/run.json").read_text())["identity"]
    plain = TrainConfig.of(**LEAST)
    assert set(plain.flat()) == set(stored) - {"command", "from"}
    aided = TrainConfig.of(**LEAST, drills=["well", " swap"], shaping=0.5)
    assert aided.flat() == plain.flat() | {"drills": "well,swap", "shaping": 0.5}
    assert (plain.aids(), aided.aids()) == ([], ["drills", "shaping"])


@pytest.mark.parametrize("name", ["ippo-hard", "curriculum-hard-1b"])
def test_a_stored_recipe_is_written_again_byte_for_byte(name):
    with safe_open(pretrained_path(name), "numpy") as file:
        stored = file.metadata()["craftworld"]
    assert Header.model_validate_json(stored).model_dump_json() == stored


@pytest.mark.parametrize(
    "path", sorted(ROOT.glob("baselines/recipes/*.toml")), ids=lambda it: it.stem
)
def test_a_shipped_recipe_is_valid(path):
    assert plan(read_config(path))[0].aids()


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_a_config_file_may_come_from_windows_and_use_the_flags_dashes(tmp_path, encoding):
    path = tmp_path / "run.toml"
    path.write_bytes("learning-rate = 1e-3  # é\r\nsteps = 1e9\r\n".encode(encoding))
    assert read_config(path) == {"learning_rate": 0.001, "steps": 1e9}


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"steps: 5", "line 1"),
        (b"\x81\x00", "not text"),
        (b"#" * 2**17, "20 KB"),
        (b"a-b=1\na_b=2", "twice"),
    ],
    ids=["yaml", "binary", "huge", "twice"],
)
def test_a_bad_config_file_is_named(tmp_path, content, cause):
    (tmp_path / "run.toml").write_bytes(content)
    with pytest.raises(UserError, match=cause):
        read_config(tmp_path / "run.toml")
