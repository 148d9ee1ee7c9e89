"""Rows can be appended to the rule tables, and stored policies neither notice nor are refused."""

import hashlib
import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import craftworld
from craftworld import rules
from craftworld.rules.actions import Outcome
from craftworld.rules.observation import as_records
from craftworld_baselines.rllib.features import vocabulary
from craftworld_baselines.rllib.features.tokens import blank_notes, encode, note_tokens
from craftworld_baselines.rllib.policies.fingerprints import inputs_fingerprint
from tests.baselines.rllib.isolation import ROOT

APPENDED = [  # a file, the text before which the row goes, and the row
    ("actions", "\n\nFIRST_FAILURE =", f"    PUZZLED = {len(Outcome)}"),
    ("tiles", ")\nTILE =", '_task("monolith", "¶"),'),
    ("tasks", ")\nTASK =", '_sync("monolith", 4, frost_gem=1),'),
    ("creatures", ")\nCREATURE =", '_melee("bog_hag", 16, 5),'),
    ("achievements", ")", '_finish("sync", "topple_monolith", 8, "Topple it", "monolith"),'),
]


def moves_of_a_shipped_policy():
    policy, rng = craftworld.load_policy("curriculum-hard-1b"), np.random.default_rng(0)
    env = craftworld.vector_env(4, observation="bytes", difficulty="hard", threads=1)
    observations, memory, digest = env.reset(seed=0)[0], policy.initial_memory(12), hashlib.sha256()
    for _ in range(200):
        moves, memory = policy.act(observations, memory, rng)
        observations = env.step(moves)[0]
        digest.update(moves.tobytes())
    return digest.hexdigest()


@pytest.mark.slow  # the fork compiles its own engine
def test_with_rows_appended_a_shipped_policy_loads_unwarned_and_moves_as_before(tmp_path):
    shutil.copytree(Path(craftworld.__file__).parent, tmp_path / "craftworld")
    for name, end, row in APPENDED:
        path = tmp_path / f"craftworld/rules/{name}.py"
        before, found, after = path.read_text("utf-8").rpartition(end)
        assert found, name
        path.write_text(f"{before}{row}\n{end}{after}", "utf-8")
    program = (
        "from tests.baselines.rllib.test_vocabulary import moves_of_a_shipped_policy, rules\n"
        "print(len(rules.TILES), moves_of_a_shipped_policy())"
    )
    paths = os.pathsep.join(map(str, [tmp_path, ROOT, *sys.path]))
    environment = os.environ | {"PYTHONPATH": paths, "NUMBA_CACHE_DIR": str(tmp_path)}
    fork = subprocess.run(
        [sys.executable, "-c", program],
        cwd=tmp_path,
        env=environment,
        capture_output=True,
        text=True,
    )
    assert fork.returncode == 0 and "warning" not in fork.stderr, fork.stderr
    assert fork.stdout.split() == [str(len(rules.TILES) + 1), moves_of_a_shipped_policy()]


def test_tokens_mean_what_they_did_in_release_1():
    assert inputs_fingerprint() == "c596290f6dbf7c5f"


def tokens_of(observations):
    noted = note_tokens(as_records(observations), blank_notes(len(observations), "notes"))
    return encode(observations, "full", "notes", noted)["tokens"]


def test_appended_rows_are_seen_as_their_stand_ins(monkeypatch):
    plain = craftworld.vector_env(2, observation="bytes", drill="well").reset(seed=0)[0].copy()
    as_records(plain)["tiles"][:, 3:5, 4] = rules.TILE["grass"], rules.TILE["bedrock"]
    as_records(plain)["occupants"][:, 4, 6] = 0
    expected, tiles = tokens_of(plain), len(rules.TILES)
    added = rules.tiles.Tile("clay", ".", "path"), rules.tiles.Tile("monolith", "¶", "task")
    monkeypatch.setattr(rules, "TILES", rules.TILES + added)

    grown = plain.copy()
    seen = as_records(grown)
    seen["tiles"][:, 3:5, 4], seen["occupants"][:, 4, 6] = (tiles, tiles + 1), 200
    seen["outcome"] = seen["request"] = seen["teammates"]["offer"] = 200
    seen["achievements"][:, len(vocabulary.ACHIEVEMENTS) // 8] = 1
    assert seen["tasks"]["kind"][:, 0].any()
    seen["tasks"] = np.roll(seen["tasks"], 1, axis=1)
    seen["tasks"]["kind"][:, 0] = 200
    before = grown.copy()
    np.testing.assert_array_equal(tokens_of(grown), expected)
    np.testing.assert_array_equal(grown, before)
