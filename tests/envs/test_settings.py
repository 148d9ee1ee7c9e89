import numpy as np
import pytest
from hypothesis import given
from hypothesis import settings as hypothesis_settings
from hypothesis import strategies as st

import craftworld
from craftworld.errors import UserError
from craftworld.settings import MAX_SEED, Settings

FACTORIES = [craftworld.parallel_env, craftworld.env, craftworld.vector_env]
BAD = {
    "rules": [2, "1", True],
    "difficulty": ["impossible", 1.1, -0.1, 0.12345, float("nan"), float("inf"), True, None],
    "num_agents": [0, 9, 2.0, "3", True],
    "max_steps": [0, 65_536, 1e4],
    "communication": [
        *("some", "none:1", "delay", "delay:-1", "delay:32", "delay:1.5", "delay:٣"),
        *("drop:2", "drop:nan", "drop:", "range:97", "", None, False),
    ],
    "signals": [-1, 65, None],
    "shared_reward": ["no", 1],
    "mission": ["duo", "", 3, False, ["trio"]],
    "observation": ["float", None, ["bytes"]],
    "render_mode": ["rgb", True],
}


def test_the_defaults_are_the_protocol():
    assert craftworld.parallel_env().settings.model_dump() == {
        "rules": 1,
        "difficulty": "medium",
        "num_agents": 3,
        "max_steps": 10_000,
        "communication": "full",
        "signals": 16,
        "shared_reward": False,
    }
    assert tuple(range(2_000_000_000, 2_000_000_020)) == craftworld.PROTOCOL_SEEDS


@pytest.mark.parametrize(
    ("given", "difficulty", "agents"),
    [
        ({"drill": None, "mission": None}, "medium", 3),
        ({"drill": "well"}, "hard", 3),
        ({"drill": "well", "difficulty": "medium"}, "medium", 3),
        ({"mission": "sextet"}, "hard", 6),
        ({"mission": "trio", "difficulty": "medium", "num_agents": 3}, "medium", 3),
    ],
)
def test_a_drill_or_a_mission_fills_in_what_is_not_given(given, difficulty, agents):
    settings = Settings.of(**given)
    assert (settings.difficulty, settings.num_agents) == (difficulty, agents)
    assert Settings.model_validate_json(settings.model_dump_json()) == settings


@pytest.mark.parametrize(
    ("given", "cause"),
    [({"num_agents": 3}, "is for 6 agents"), ({"drill": "well"}, "a drill or a mission")],
)
def test_a_mission_refuses_what_it_cannot_be_played_with(given, cause):
    with pytest.raises(UserError, match=f"bad mission 'sextet': .*{cause}"):
        Settings.of(mission="sextet", **given)


@pytest.mark.parametrize("make", FACTORIES)
@pytest.mark.parametrize("name", BAD)
def test_a_bad_value_gets_one_line_that_names_it(make, name):
    for value in BAD[name]:
        with pytest.raises(UserError) as error:
            make(**{name: value})
        assert str(error.value).startswith(f"bad {name} {value!r}: ")
        assert "\n" not in str(error.value)


@pytest.mark.parametrize("make", FACTORIES)
@pytest.mark.parametrize(
    ("typed", "meant"), [("n_agents", "num_agents"), ("render", "render_mode")]
)
def test_a_misspelt_setting_gets_a_suggestion(make, typed, meant):
    with pytest.raises(UserError, match=f"unknown setting '{typed}': did you mean '{meant}'"):
        make(**{typed: 1})


@pytest.mark.parametrize(
    ("name", "typed", "stored"),
    [
        ("difficulty", 0.9, "hard"),
        ("difficulty", np.float32(0.3), "easy"),
        ("difficulty", 0, "none"),
        ("difficulty", "0.45", 0.45),
        ("communication", "drop:.50", "drop:0.5"),
        ("communication", "delay:03", "delay:3"),
        ("num_agents", np.int64(8), 8),
        ("max_steps", 65_535, 65_535),
    ],
)
def test_a_value_is_stored_in_one_spelling(name, typed, stored):
    assert Settings.of(**{name: typed}).model_dump()[name] == stored


@hypothesis_settings(max_examples=150, derandomize=True, deadline=None, database=None)
@given(
    st.sampled_from(list(Settings.model_fields)),
    st.none()
    | st.integers()
    | st.floats()
    | st.text(max_size=8)
    | st.from_regex(r"(delay|drop|range):[-0-9.e]{1,5}", fullmatch=True),
)
def test_any_value_is_refused_cleanly_or_plays(name, value):
    try:
        env = craftworld.parallel_env(**{name: value})
    except UserError:
        return
    assert Settings.model_validate_json(env.settings.model_dump_json()) == env.settings
    assert len(env.reset(seed=0)[0]) == env.settings.num_agents


@pytest.mark.parametrize("seed", [-1, MAX_SEED + 1, 1.0, True, "0"])
def test_a_bad_seed_is_named(seed):
    with pytest.raises(UserError, match="bad seed"):
        craftworld.parallel_env().reset(seed=seed)


def test_the_largest_seed_and_the_longest_episode_work():
    env = craftworld.parallel_env(num_agents=1, max_steps=65_535, observation="bytes")
    env.reset(seed=MAX_SEED)
    env._game.world.team.step = 65_534
    observations, _, _, truncated, _ = env.step({"agent_0": 0})
    assert truncated["agent_0"] and craftworld.unpack(observations["agent_0"])["step"] == 65_535
