"""Fine-tunes a small model on exported chats, with TRL. docs/post-training.md has the commands."""

import argparse
import json
import os
import random
from collections import defaultdict
from itertools import chain, zip_longest
from pathlib import Path


def examples(path: Path, most: int) -> list[dict[str, object]]:
    """Return at most `most` good calls of the export at `path`, taking evenly from its tasks."""
    by_part = defaultdict(list)
    with path.open() as lines:
        for chat in map(json.loads, lines):
            is_good = chat["won"] is not False or chat["episode_mission_score"]  # few win a mission
            if chat["legal"] and is_good and not chat["protocol_world"]:
                *prompt, reply = chat["messages"]
                by_part[chat["part"]].append({"prompt": prompt, "completion": [reply]})
    rng = random.Random(0)
    shuffled = (rng.sample(rows, len(rows)) for rows in by_part.values())
    return list(filter(None, chain.from_iterable(zip_longest(*shuffled))))[:most]


def main() -> None:
    """Train for one pass over the chosen calls, and save the model."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("chats", type=Path, help="a file from `craftworld transcript --export`")
    parser.add_argument("out", help="the folder for the model")
    parser.add_argument("--model", default="HuggingFaceTB/SmolLM2-135M-Instruct")
    parser.add_argument("--calls", type=int, default=180, help="the most calls to learn from")
    parser.add_argument("--batch", type=int, default=2, help="calls in an optimiser step")
    parser.add_argument("--learning-rate", type=float, default=2e-4)
    parser.add_argument("--bf16", action="store_true", help="faster, if the processor has it")
    flags = parser.parse_args()
    if not (rows := examples(flags.chats, flags.calls)):
        parser.error(f"{flags.chats} has no legal call that is from no lost or protocol episode")

    os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"  # before the libraries read it
    import torch
    from datasets import Dataset
    from trl import SFTConfig, SFTTrainer

    config = SFTConfig(
        flags.out,
        num_train_epochs=1,
        per_device_train_batch_size=1,
        gradient_accumulation_steps=flags.batch,
        learning_rate=flags.learning_rate,
        max_length=None,  # a cut would take off the reply, which is all that is learned
        use_cpu=not torch.cuda.is_available(),
        bf16=flags.bf16,
        gradient_checkpointing=False,
        logging_steps=1,
        save_strategy="no",
        report_to="none",
    )
    trainer = SFTTrainer(flags.model, config, train_dataset=Dataset.from_list(rows))
    trainer.train()
    trainer.save_model()


if __name__ == "__main__":
    main()
