"""A curriculum run that release 1.1 paused opens, plays and resumes. Never remake its files.

They are what `craftworld train` wrote with FLAGS and `--stop-at 3000`.
"""

import hashlib
import json
import shutil
from pathlib import Path

import numpy as np
import pytest

import craftworld as package
from craftworld.rules.observation import as_records
from craftworld_baselines.rllib.config import AIDS
from craftworld_baselines.rllib.features.tokens import blank_notes, encode, note_tokens
from craftworld_baselines.rllib.policies.snapshot import load_state
from tests.baselines.rllib.conftest import local_ray  # noqa: F401
from tests.cli.running import craftworld

STORED = Path(__file__).parent / "stored/1.1/curriculum"
FLAGS = """ippo --steps 4000
--difficulty hard --max-steps 30 --width 2 --features notes --worlds 16
--drills well,rune_lock --drills-first 500 --adaptive-levels --shaping 1 --wrong-answer-penalty 0.1
--speaker-loss 0.1 --listener-loss 0.1 --disguise-share 0.5 --rally-share 0.5 --repeat-penalty 1
--team-bonus 1 --task-bonus 1 --pack-bonus 1 --closeness-bonus 1 --tour-bonus 1 --post-bonus 1
--final-entropy 0.01 --evaluation-episodes 1 --evaluate-every 4000"""


@pytest.mark.usefixtures("local_ray")
def test_a_paused_curriculum_resumes_with_its_levels_and_its_log(tmp_path):
    run = shutil.copytree(STORED, tmp_path / "run")
    before, log = load_state(run).header, (run / "metrics.jsonl").read_text()
    assert set(before.aids()) == set(AIDS) - {"drill", "crew_bonus"}
    assert craftworld("train", *FLAGS.split(), "--out", run).status == 0

    after, lines = load_state(run).header, (run / "metrics.jsonl").read_text()
    assert after.curve[: len(before.curve)] == before.curve
    assert after.levels["well"].played > before.levels["well"].played > 0
    assert lines.startswith(log)
    assert json.loads(lines.splitlines()[-1])["steps"] == after.steps >= 4000


def test_its_policy_plays_and_names_its_aids():
    scored = craftworld("eval", f"checkpoint:{STORED}", "--episodes", 1, "--max-steps", 5, "--json")
    assert scored.status == 0
    assert "rally_share" in scored.out


def test_tokens_keep_the_meaning_that_stored_policies_learned():
    env = package.vector_env(24, observation="bytes", difficulty="hard", max_steps=150)
    for world, drill in enumerate(package.DRILLS):
        env.set_drills(world, drill.name, 0)
    observations, infos = env.reset(seed=0)
    notes, digest = blank_notes(env.num_envs, "notes"), hashlib.sha256()
    for step in range(200):
        noted = note_tokens(as_records(observations), notes)
        digest.update(encode(observations, "near", "notes", noted)["tokens"][:, :128].tobytes())
        picks = hashlib.shake_128(bytes([step])).digest(infos["action_mask"].size)
        chances = 1 + np.frombuffer(picks, np.uint8).reshape(env.num_envs, -1).astype(int)
        moves = np.stack([(chances * infos["action_mask"]).argmax(1), chances[:, 0] % 16], 1)
        observations, *_, infos = env.step(moves)
    assert digest.hexdigest()[:16] == "05f7db860c21f8cd"
