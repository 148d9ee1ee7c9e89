"""Curricula, level replay and start states on `vector_env`."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import craftworld
from craftworld import Ending
from craftworld.envs.dicts import dict_space, to_dict
from craftworld.errors import UserError
from craftworld.rules import ACTION
from craftworld.rules.drills import DRILL
from craftworld.rules.observation import OBSERVATION
from tests.engine.fuzzing import play, rich_game
from tests.envs.playing import script

WAIT, INTERACT = ACTION["wait"], ACTION["interact"]


def started(worlds=4, seed=0, **settings):
    env = craftworld.vector_env(worlds, **{"observation": "bytes", **settings})
    return env, env.reset(seed=seed)[0]


def all_do(env, action):
    return env.step(np.full(env.num_envs, action))


def snapshot(env):
    return env._worlds.view(np.uint8).copy(), env._bytes.copy(), env.np_random.bit_generator.state


def test_set_drills_waits_for_the_next_episode_and_mixes_a_batch():
    env, _ = started(max_steps=2, difficulty="hard")
    untouched, _ = started(max_steps=2, difficulty="hard")
    env.set_drills([1, 2], "boulder", 0)
    env.set_drills(2, None)
    for _ in range(2):
        np.testing.assert_equal(all_do(env, WAIT), all_do(untouched, WAIT))
    mixed, plain = (all_do(it, WAIT)[0].reshape(4, -1) for it in (env, untouched))
    assert (mixed != plain).any(axis=1).tolist() == [False, True, False, False]
    alone = craftworld.vector_env(
        1, observation="bytes", difficulty="hard", drill="boulder", drill_level=0
    )
    assert np.array_equal(mixed[1], alone.reset(seed=int(env._worlds["seed"][1]))[0].ravel())

    _, rewards, terminated, _, infos = all_do(env, INTERACT)
    drilled = np.arange(12) // 3 == 1
    for flags in (terminated, infos["success"], infos["_success"], infos["_ending"]):
        assert np.array_equal(flags, drilled)
    assert rewards[drilled].tolist() == [1] * 3
    ended = [infos[key][3] for key in ("drill", "drill_level", "ending")]
    assert ended == [DRILL["boulder"], 0, Ending.WON]
    assert "success" not in all_do(env, WAIT)[-1]


def test_a_drill_set_on_an_episodes_last_step_is_the_next_one_played():
    env, _ = started(2, drill="great_tree", drill_level=0, max_steps=1)
    won = env.step(np.repeat([INTERACT, WAIT], 3))[-1]["success"]
    env.set_drills(won[::3], "great_tree", 1)
    all_do(env, WAIT)
    assert all_do(env, WAIT)[-1]["drill_level"].tolist() == [1] * 3 + [0] * 3


def test_a_world_that_returns_to_the_ordinary_game_keeps_nothing_of_its_drill():
    env, _ = started(1, drill="rune_lock", drill_level=0, difficulty="hard")
    plain, first = started(1, seed=9, difficulty="hard")
    env.set_drills([True], None)
    assert np.array_equal(env.reset(seed=9)[0], first)
    for name in ("config", "team", "agents", "floors"):
        assert np.array_equal(env._worlds[name], plain._worlds[name])


def test_achievements_show_only_in_rows_that_end():
    env, _ = started(32, max_steps=40, difficulty="none", copy=False)
    env.set_drills(range(16), "swap", 0)
    env.reset(seed=0)
    earned = 0
    for moves in script(90, env.num_envs):
        observations, _, terminated, truncated, infos = env.step(moves)
        ended = terminated | truncated
        assert ("achievements" in infos) == ended.any()
        if ended.any():
            expected = craftworld.unpack(observations)["achievements"] & ended[:, None]
            assert np.array_equal(infos["achievements"], expected)
            assert np.array_equal(infos["_achievements"], ended)
            assert not infos["score"]["total"][~ended].any()
            earned += expected.sum()
    assert earned and infos["action_mask"].dtype == np.int8


def test_a_seed_list_gives_each_world_its_own():
    _, by_list = started(3, seed=[7, 5, 7])
    _, by_first = started(3, seed=5)
    assert np.array_equal(by_list.reshape(3, -1), by_first.reshape(3, -1)[[2, 0, 2]])


@pytest.mark.parametrize("repeat", [1, 3])
def test_a_reset_mask_leaves_the_other_worlds_alone(repeat):
    (env, _), (other, _) = started(), started()
    moves = script(20, 12)
    for step in moves[:10]:
        before = env.step(step)[0], other.step(step)
    options = {"reset_mask": np.repeat([False, True, False, True], repeat)}
    after = env.reset(seed=[None, 50, 1, None], options=options)[0].reshape(4, 3, -1)
    assert np.array_equal(after[::2], before[0].reshape(4, 3, -1)[::2]) and "reset_mask" in options
    assert np.array_equal(after[1], started(1, 50)[1])
    assert not craftworld.unpack(after[3])["step"].any() and env._worlds["seed"][3] > 2**60
    for step in moves[10:]:
        assert np.array_equal(env.step(step)[0][:3], other.step(step)[0][:3])


def test_a_world_that_has_just_ended_still_restarts_after_anothers_reset():
    env, _ = started(2, max_steps=1)
    all_do(env, WAIT)
    _, infos = env.reset(options={"reset_mask": np.array([True, False])})
    assert "score" not in infos
    assert craftworld.unpack(all_do(env, WAIT)[0])["step"].tolist() == [1] * 3 + [0] * 3


def test_another_option_warns():
    with pytest.warns(UserWarning, match="ignores the options .'level'"):
        craftworld.vector_env(1).reset(options={"level": 3})


def test_a_loaded_world_goes_on_exactly_and_leaves_the_others_alone(tmp_path):
    (env, _), (other, kept) = started(max_steps=30), started(seed=40, max_steps=30)
    moves = script(50, 3)
    for step in moves[:10]:
        seen = env.step(np.tile(step, (4, 1)))[0]
    np.save(tmp_path / "states.npy", env.save_worlds([1]))
    loaded, infos = other.load_worlds([2], np.load(tmp_path / "states.npy"), reseed=False)
    kept[6:9] = seen[3:6]
    assert np.array_equal(loaded, kept)
    assert np.array_equal(infos["action_mask"], craftworld.unpack(kept)["legal"])
    for step in moves[10:]:  # through an autoreset
        results = (it.step(np.tile(step, (4, 1)))[0] for it in (env, other))
        assert np.array_equal(next(results)[3:6], next(results)[6:9])


@pytest.mark.parametrize(("reseed", "kinds"), [(False, 1), (True, 4)])
def test_only_reseeded_copies_draw_their_own_secrets_and_next_worlds(reseed, kinds):
    source, _ = started(1, drill="rune_lock", drill_level=0, max_steps=2)
    env, _ = started(40, difficulty="hard", max_steps=2)
    env.load_worlds(range(40), [source.save_worlds(0)[0]] * 40, reseed=reseed)
    moves = np.full((40, 3), INTERACT)
    moves[:, source._worlds["drill_scratch"]["seats"][0, 1]] = WAIT  # the knower
    secrets = craftworld.unpack(env.step(moves.ravel())[0])["secret"]
    assert len(set(secrets[secrets > 0])) == kinds
    assert all_do(env, WAIT)[-1]["_success"].all()
    all_do(env, WAIT)
    assert len(set(env._worlds["seed"])) == (40 if reseed else 1)
    assert not env._worlds["team"]["drill"].any()


def test_a_world_saved_as_it_ended_loads_as_its_next_episode():
    env, _ = started(2, max_steps=1)
    all_do(env, WAIT)
    states = env.save_worlds(0)
    following = all_do(env, WAIT)[0][:3]
    assert np.array_equal(env.load_worlds(1, states, reseed=False)[0][3:], following)
    assert all_do(env, WAIT)[3].all()


BAD_CALLS = {
    "bad drill 'rune': did you mean": lambda env, _: env.set_drills([0], "rune"),
    "bad drill 3": lambda env, _: env.set_drills([0], 3),
    "bad drill_level 10": lambda env, _: env.set_drills([0], "well", 10),
    "bad drill_level 1.5": lambda env, _: env.set_drills([0], "well", 1.5),
    "bad drill_level .*give one level": lambda env, _: env.set_drills(0, "well", np.arange(256)),
    "bad drill .*one drill's name": lambda env, _: env.set_drills(0, np.array(["well"] * 256)),
    "bad drill Drill.*name": lambda env, _: env.set_drills(0, craftworld.DRILLS[0]),
    "bad reseed 0": lambda env, states: env.load_worlds([0, 1], states, reseed=0),
    "bad reseed .False": lambda env, states: env.load_worlds([0, 1], states, reseed=[False] * 2),
    "bad geared .False": lambda env, _: env.rally([0, 1], geared=[False] * 2),
    "bad world index 4": lambda env, _: env.set_drills([0, 4], "well"),
    "bad world index -1": lambda env, _: env.save_worlds([-1]),
    "bad worlds .0.5": lambda env, _: env.save_worlds([0.5]),
    "bad worlds None": lambda env, _: env.save_worlds(None),
    "bad worlds .True, False": lambda env, _: env.set_drills([True, False], "well"),
    "bad worlds ..0., ": lambda env, _: env.set_drills([[0], [1, 2]], "well"),
    "bad world index 9": lambda env, states: env.load_worlds([0, 9], states),
    "named twice": lambda env, states: env.load_worlds([1, 1], states),
    "2 saved worlds for 1": lambda env, states: env.load_worlds([0], states),
    "bad saved worlds, uint8": lambda env, states: env.load_worlds([0, 1], states[:, :-1]),
    "bad saved worlds, object": lambda env, _: env.load_worlds([0], None),
    "unequal sizes": lambda env, states: env.load_worlds([0, 1], [states[0], states[1, 1:]]),
    "not saved by this release": lambda env, states: env.load_worlds([0, 1], 0 * states),
    "other settings": lambda env, _: env.load_worlds([0], started(signals=4)[0].save_worlds(0)),
    "only some of world 0": lambda env, _: env.reset(options={"reset_mask": np.arange(12) == 1}),
    "bad reset_mask, int": lambda env, _: env.reset(options={"reset_mask": [0, 1, 0, 1]}),
    "bad reset_mask .*unequal": lambda env, _: env.reset(options={"reset_mask": [[True], []]}),
    "bad options array.*a dict": lambda env, _: env.reset(options=np.ones(4, bool)),
    "bad actions .*unequal": lambda env, _: env.step([[0, 0]] * 11 + [0]),
    "bad seed array": lambda env, _: env.reset(seed=[0, 1, 2, np.eye(2)]),
    "bad reach array": lambda env, _: env.rally([0], np.eye(2)),
    "bad seed -1": lambda env, _: env.reset(seed=[0, 1, 2, -1]),
}


@pytest.mark.parametrize("cause", BAD_CALLS)
def test_a_bad_call_gets_one_line_and_changes_nothing(cause):
    env, _ = started()
    states = env.save_worlds([2, 3])
    before = snapshot(env)
    with pytest.raises(UserError, match=cause) as refusal:
        BAD_CALLS[cause](env, states)
    assert "\n" not in str(refusal.value)
    np.testing.assert_equal(snapshot(env), before)


@settings(derandomize=True, max_examples=40, deadline=None)
@given(st.integers(-90_000, 90_000), st.integers(1, 255))
def test_any_changed_byte_of_a_saved_world_is_noticed(place, change):
    env, _ = started(2)
    states = env.save_worlds([1, 0])
    states[1, place % states.shape[1]] ^= change
    before = snapshot(env)
    with pytest.raises(UserError, match="saved world 1"):
        env.load_worlds([0, 1], states)
    np.testing.assert_equal(snapshot(env), before)


@pytest.mark.parametrize(
    ("bad", "cause"),
    [
        ({"drill": "well", "num_agents": 2}, "for 3 agents"),
        ({"drill_level": 2}, "name a drill"),
        ({"drill": "well", "drill_level": -1}, "bad drill_level"),
        ({"drill": "well", "drill_level": np.arange(256)}, "^bad drill_level .*call set_drills.*$"),
        ({"signals": np.eye(2)}, "^bad signals array.*$"),
        ({"action": "flat"}, "bad action 'flat'"),
    ],
)
def test_bad_settings_are_named(bad, cause):
    with pytest.raises(UserError, match=cause):
        craftworld.parallel_env(**bad)


def test_other_team_sizes_cannot_be_given_drills():
    with pytest.raises(UserError, match="for 3 agents"):
        craftworld.vector_env(1, num_agents=4).set_drills([0], "well")


def test_a_dict_holds_every_byte_as_plain_arrays_within_its_bounds():
    space, seen = dict_space(), []
    for seed in range(12):
        game = rich_game(seed, num_agents=8 - seed % 6, signals=64, difficulty=seed % 2)
        seen += [it.observations for it in play(game, 60)]
    rows = np.concatenate(seen)
    arrays, parts = to_dict(rows), craftworld.unpack(rows)
    assert arrays.keys() == space.keys()
    for name, array in arrays.items():
        box = space[name]
        assert array.dtype == box.dtype and array.flags.c_contiguous
        assert ((box.low <= array) & (array <= box.high)).all(), name
    for name in OBSERVATION.names:
        fields = parts[name].dtype.names
        pairs = (
            {f"{name[:-1]}_{it}": parts[name][it] for it in fields}
            if fields
            else {name: parts[name]}
        )
        for key, part in pairs.items():
            assert np.array_equal(arrays[key].ravel(), part.ravel())


def test_a_joint_action_is_an_action_and_a_signal():
    (joint, _), (pair, _) = started(action="joint"), started()
    for moves in script(20, 12):
        (seen, *_, infos), (expected, *_, pair_infos) = (
            joint.step(moves @ [16, 1]),
            pair.step(moves),
        )
        assert np.array_equal(seen, expected)
        assert (
            infos["action_mask"].reshape(12, -1, 16) == pair_infos["action_mask"][..., None]
        ).all()
    for bad in (-1, len(craftworld.ACTIONS) * 16):
        with pytest.raises(UserError, match=f"bad action {bad} for row 0: .* 0 to 1007"):
            all_do(joint, bad)
    with pytest.raises(UserError, match=r"shaped \(12,\)$"):
        joint.step(moves)
