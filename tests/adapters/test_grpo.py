import subprocess
import sys
from pathlib import Path

import pytest

from craftworld import PROTOCOL_SEEDS
from craftworld.adapters.grpo import Choices
from craftworld.errors import UserError
from craftworld.text import Reply
from tests.cli.running import craftworld

EXAMPLE = Path(__file__).parents[2] / "examples/fine_tune.py"


def test_a_reply_is_worth_what_the_team_makes_of_it():
    choices = Choices([1], drill="boulder", drill_level=0)
    assert [(row["seat"], row["step"]) for row in choices.rows] == [(0, 0), (1, 0), (2, 0)]
    strike = "<action>interact</action>"
    assert choices.outcome(Reply(strike), 1, 0, 0) == 1
    late = choices.outcome(Reply("<action>wait</action>"), 1, 0, 0)
    assert choices.outcome(Reply(strike, cut_off=True), 1, 0, 0) == late < 1


def test_a_secret_that_is_told_is_worth_more_than_a_lie():
    choices = Choices([1], drill="rune_lock", drill_level=0, signals=0)
    row = next(row for row in choices.rows if "Only you see" in row["prompt"][1]["content"])
    worth = {
        rune: choices.outcome(
            Reply(f"<action>wait</action><message>It is {rune}</message>"),
            *(row[key] for key in ("seed", "seat", "step")),
        )
        for rune in ("sun", "moon", "star", "wave")
    }
    best = max(worth, key=worth.get)
    assert f"is rune_{best}" in row["prompt"][1]["content"]
    assert list(worth.values()).count(worth[best]) == 1


def test_the_protocol_s_worlds_are_refused():
    with pytest.raises(UserError, match="protocol's"):
        Choices(PROTOCOL_SEEDS[:1], drill="well", drill_level=0)


@pytest.mark.adapter
def test_the_example_fine_tunes_the_smallest_model_and_grpo_then_moves_it(tmp_path):
    """GRPO learns only where replies differ in worth, so the model must first learn their form."""
    from trl import GRPOConfig

    from craftworld.adapters.grpo import grpo_trainer

    flags = "--only", "boulder", "--drill-level", 0, "--seed", 1, "--episodes", 1, "--jobs", 1
    assert craftworld("drills", "scripted:talking", *flags, "--out", tmp_path).status == 0
    assert craftworld("transcript", tmp_path, "--export", tmp_path / "chats.jsonl").status == 0
    tuned = str(tmp_path / "tuned")
    command = [sys.executable, EXAMPLE, tmp_path / "chats.jsonl", tuned, "--batch", "1"]
    subprocess.run(command, check=True)

    config = GRPOConfig(
        str(tmp_path / "grpo"),
        max_steps=1,
        num_generations=3,
        per_device_train_batch_size=3,
        max_completion_length=48,
        learning_rate=1e-5,
        use_cpu=True,
        bf16=False,
        gradient_checkpointing=False,
        logging_steps=1,
        save_strategy="no",
        report_to="none",
    )
    trainer = grpo_trainer(tuned, Choices([2], drill="boulder", drill_level=0), config)
    before = trainer.model.model.norm.weight.detach().clone()
    trainer.train()
    logged = trainer.state.log_history[0]
    assert logged["reward_std"] > 0 and logged["grad_norm"] > 0
    assert not trainer.model.model.norm.weight.equal(before)
