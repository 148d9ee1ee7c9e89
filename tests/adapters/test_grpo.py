import subprocess
import sys
from pathlib import Path

import pytest

from craftworld import PROTOCOL_SEEDS
from craftworld.adapters.grpo import Choices, grpo_trainer
from craftworld.errors import UserError
from craftworld.text.chat import Reply
from tests.cli.running import craftworld

EXAMPLE = Path(__file__).parents[2] / "examples/fine_tune.py"


def test_a_reply_is_worth_what_the_team_makes_of_it():
    choices = Choices([1], drill="rescue", drill_level=0)
    assert "ration" in choices.rows[2]["prompt"][1]["content"]
    revive, wait = "<action>interact</action>", "<action>wait</action>"
    replies = Reply(revive), Reply(wait), Reply(revive, cut_off=True)
    assert [choices.outcome(it, seed=1, seat=2, step=0) for it in replies] == [1, 0.9, 0.9]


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


@pytest.fixture
def tuned(tmp_path):
    """The smallest model, after two steps of the example."""
    flags = "--only", "boulder", "--drill-level", 0, "--seed", 1, "--episodes", 1, "--jobs", 1
    assert craftworld("drills", "scripted:talking", *flags, "--out", tmp_path).status == 0
    assert craftworld("transcript", tmp_path, "--export", tmp_path / "chats.jsonl").status == 0
    flags = tmp_path / "chats.jsonl", tmp_path / "tuned", "--calls", "2", "--batch", "1"
    subprocess.run([sys.executable, EXAMPLE, *flags], check=True)
    return tmp_path / "tuned"


@pytest.mark.adapter
def test_grpo_moves_a_model_that_the_example_has_fine_tuned(tuned, tmp_path):
    """GRPO learns only where replies differ in worth, so the model must first learn their form."""
    from transformers import AutoModelForCausalLM
    from trl import GRPOConfig

    model = AutoModelForCausalLM.from_pretrained(tuned).requires_grad_(False)
    weights = model.model.layers[-1].requires_grad_().mlp.up_proj.weight  # one layer, for speed
    before = weights.detach().clone()
    config = GRPOConfig(
        str(tmp_path / "grpo"),
        max_steps=2,
        num_generations=3,
        per_device_train_batch_size=3,
        max_completion_length=64,
        learning_rate=1e-5,
        use_cpu=True,
        bf16=False,
        gradient_checkpointing=False,
        logging_steps=1,
        save_strategy="no",
        report_to="none",
    )
    trainer = grpo_trainer(model, Choices([2], drill="boulder", drill_level=0), config)
    trainer.train()
    assert any(it["reward_std"] > 0 and it["grad_norm"] > 0 for it in trainer.state.log_history[:2])
    assert not weights.equal(before)
