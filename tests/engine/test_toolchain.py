"""The engine under numba's other modes, its cache, and its neighbours in a process."""

import hashlib
import os
import pickle
import shutil
import subprocess
import sys
from pathlib import Path

import numba
import pytest

import craftworld
from craftworld.engine.batch import advance
from craftworld.engine.compiler import cache
from craftworld.engine.compiler.jit import entry
from craftworld.engine.state import MAP_ROWS
from craftworld.envs.floats import to_floats
from craftworld.rules import GOOD, GOODS
from tests.engine.fuzzing import play, rich_game
from tests.engine.scene import Scene

PACKAGE = Path(craftworld.__file__).parent
HERE = "from tests.engine.test_toolchain import *\n"
compiled_only = pytest.mark.skipif(numba.config.DISABLE_JIT, reason="nothing is compiled")


def python(code, folder=PACKAGE.parent, **variables):
    """Run code in a new process, and return what it printed to stdout and to stderr."""
    environment = {**os.environ, "PYTHONPATH": str(folder), **variables}
    done = subprocess.run(
        [sys.executable, "-c", code], cwd=folder, env=environment, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    return done.stdout.strip(), done.stderr


def hash_of_play(games, steps):
    digest = hashlib.sha256()
    for seed in range(games):
        channel = ("scrambled", "drop:0.5", "range:3", "delay:2")[seed % 4]
        for game in play(rich_game(seed, num_agents=8 - seed % 8, communication=channel), steps):
            for array in (game.observations, game.masks, game.rewards):
                digest.update(array.tobytes())
        digest.update(game.world.floors["tiles"].tobytes() + game.world.floors["light"].tobytes())
        digest.update(to_floats(game.observations).tobytes())
    return digest.hexdigest()


def test_importing_prints_nothing_and_loads_no_compiler_or_extra():
    heavy = {"numba", "torch", "ray", "litellm", "pygame", "scipy", "craftworld_baselines"}
    assert python(f"import sys, craftworld; print({heavy} & set(sys.modules))") == ("set()", "")


@compiled_only
def test_every_way_of_playing_gives_the_engine_the_types_that_it_was_compiled_for():
    """A bound call skips numba's check, so any other types would be misread."""
    game, env = Scene("0").game, craftworld.vector_env(2, num_agents=8, signals=0)
    players = [game, env, *pickle.loads(pickle.dumps([game, env]))]
    kinds = {tuple(map(numba.typeof, player._run.args)) for player in players}
    assert list(kinds) == advance.signatures


def doubled(number):
    return 2 * number


@pytest.fixture
def compiles(tmp_path, monkeypatch, capsys):
    """Call an entry as a new process would, and return whether it had to be compiled."""
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path))

    def call(number):
        assert entry("compiling")(doubled)(number) == 2 * number
        return "compiling" in capsys.readouterr().err

    return call


@compiled_only
def test_the_cache_keeps_one_compilation_beside_another(compiles):
    assert [compiles(number) for number in (1, 1.5, 1, 1.5)] == [True, True, False, False]


@compiled_only
@pytest.mark.parametrize("files", ["*.nbi", "*.nbc"])
def test_a_damaged_cache_costs_one_compilation(compiles, tmp_path, files):
    compiles(1)
    (path,) = tmp_path.rglob(files)
    path.write_bytes(path.read_bytes()[:40])
    assert [compiles(1), compiles(1)] == [True, False]


@compiled_only
def test_a_cache_that_cannot_be_written_costs_a_compilation_each_time(compiles, tmp_path):
    (tmp_path / "craftworld").touch()  # a file, in which not even root can make a folder
    assert [compiles(1), compiles(1)] == [True, True]


@pytest.mark.parametrize(
    ("games", "steps"), [(1, 40), pytest.param(8, 120, marks=pytest.mark.slow)]
)
def test_plain_python_plays_the_same_game(games, steps):
    code = f"{HERE}print(hash_of_play({games}, {steps}))"
    printed = python(code, NUMBA_DISABLE_JIT="1", PYTHONWARNINGS="error::RuntimeWarning")
    assert printed[0] == hash_of_play(games, steps)


def step_off_the_map():
    scene = Scene("0")
    scene.agent(0).row = MAP_ROWS
    with pytest.raises(IndexError):
        scene.game.refresh()


@pytest.mark.slow
def test_no_index_is_out_of_bounds():
    code = (
        f"{HERE}from benchmarks.soak import soak\n"
        "from tests.engine import test_observe as edges\n"
        "edges.test_observations_match_the_reference_at_the_edges_and_corners(1)\n"
        "soak(200_000); step_off_the_map(); print(hash_of_play(8, 120))"
    )
    assert python(code, NUMBA_BOUNDSCHECK="1")[0].endswith(hash_of_play(8, 120))


@pytest.fixture
def install(tmp_path):
    shutil.copytree(PACKAGE, tmp_path / "site/craftworld", ignore=shutil.ignore_patterns("*.pyc"))
    return tmp_path / "site"


PROBE = f"""
from craftworld.engine.rng import next_seed
from craftworld.engine.compiler.jit import entry
from craftworld.engine.tables import GOODS

@entry("compiling")
def probe():
    return next_seed(0), GOODS[{GOOD["health"]}].most
"""


@pytest.mark.slow
def test_the_cache_notices_a_changed_helper_or_table(install, tmp_path):
    def run():
        code, folder = "from probe import probe; print(*probe())", str(tmp_path / "cache")
        out, err = python(code, install, NUMBA_CACHE_DIR=folder)
        return *map(int, out.split()), "compiling" in err

    def append(name, line):
        with (install / "craftworld" / name).open("a") as source:
            print(line, file=source)

    (install / "probe.py").write_text(PROBE)
    seed, most, compiled = run()
    assert (most, compiled) == (GOODS[GOOD["health"]].most, True)
    assert run() == (seed, most, False)
    append("rules/goods.py", "GOODS = tuple(good._replace(most=good.most + 1) for good in GOODS)")
    assert run() == (seed, most + 1, True)
    append("engine/rng.py", "next_seed = kernel(lambda seed: 7)")
    assert run() == (7, most + 1, True)


@pytest.mark.slow
def test_it_plays_where_nothing_can_be_written(install, tmp_path):
    home = tmp_path / "home"
    home.touch()  # a file, in which not even root can make a folder
    before = sorted(install.rglob("*"))
    for path in before:
        path.chmod(0o555)
    out, err = python(
        "import craftworld; print(len(craftworld.parallel_env().reset(seed=0)[0]))",
        install,
        HOME=str(home),
        XDG_CACHE_HOME="",
        NUMBA_CACHE_DIR="",
        PYTHONDONTWRITEBYTECODE="1",
    )
    assert (out, sorted(install.rglob("*"))) == ("3", before)
    assert "compiling the engine" in err and err.count("set NUMBA_CACHE_DIR") == 1


@pytest.mark.slow
def test_torchs_threads_are_left_alone():
    pytest.importorskip("torch")
    code = (
        "import torch, craftworld; torch.set_num_threads(3)\n"
        "for threads in (1, 2):\n"
        "    env = craftworld.vector_env(4, threads=threads)\n"
        "    env.reset(seed=0); env.step([0] * 12); print(torch.get_num_threads())"
    )
    assert python(code, NUMBA_NUM_THREADS="2")[0].split() == ["3", "3"]


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_a_forked_child_can_go_on_playing():
    code = (
        "import os, craftworld; env = craftworld.vector_env(4); env.reset(seed=0)\n"
        "if os.fork() == 0: env.step([0] * 12); os._exit(7)\n"
        "print(os.waitstatus_to_exitcode(os.wait()[1]))"
    )
    assert python(code)[0] == "7"


@pytest.mark.slow
@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_a_forked_child_can_go_on_with_a_threaded_batch_or_make_one():
    code = (
        "import os, craftworld\n"
        "def started():\n"
        "    env = craftworld.vector_env(4, threads=2); env.reset(seed=0); return env\n"
        "env, expected = started(), started().step([1] * 12)[0]\n"
        "if os.fork() == 0:\n"
        "    same = [(it.step([1] * 12)[0] == expected).all() for it in (env, started())]\n"
        "    os._exit(same.count(True))\n"
        "print(os.waitstatus_to_exitcode(os.wait()[1]))"
    )
    assert python(code, NUMBA_NUM_THREADS="2")[0] == "2"


@pytest.mark.slow
def test_two_threaded_batches_can_share_numbas_workqueue():
    code = (
        "import craftworld; from concurrent.futures import ThreadPoolExecutor\n"
        "def play(seed):\n"
        "    env = craftworld.vector_env(32, threads=2, observation='bytes')\n"
        "    env.reset(seed=seed)\n"
        "    return [env.step([1] * 96)[0].tobytes() for _ in range(200)]\n"
        "print(list(map(play, (1, 2))) == list(ThreadPoolExecutor(2).map(play, (1, 2))))"
    )
    assert python(code, NUMBA_THREADING_LAYER="workqueue", NUMBA_NUM_THREADS="2")[0] == "True"


def test_the_cache_key_covers_the_sources_of_another_packages_kernels():
    from craftworld_baselines.scripted import grid, search

    sources = cache._with_imports(search.__file__)
    assert {grid.__file__, craftworld.rules.tiles.__file__, craftworld.settings.__file__} <= sources


def test_each_processor_has_a_cache_folder_of_its_own():
    code = "from craftworld.engine.compiler import cache; print(cache._cache_key(cache.__file__))"
    assert python(code, NUMBA_CPU_NAME="generic")[0] != cache._cache_key(cache.__file__)
