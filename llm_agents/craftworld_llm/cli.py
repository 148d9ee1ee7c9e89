"""`craftworld transcript`."""

import json as json_module
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from craftworld.cli.flags import Json
from craftworld.cli.output import print_json, stdout, table
from craftworld.errors import UserError
from craftworld.files import replace
from craftworld.printable import complain, escaped

if TYPE_CHECKING:
    from craftworld_llm.transcript import Transcript

Chat = dict[str, Any]
_WHY_MISSING = (
    "their logs in calls/ are gone or damaged, or an earlier release kept none for them. "
    "journal.jsonl still has every reply"
)


def transcript(
    path: Annotated[
        Path,
        Argument(metavar="DIR", help="A run's folder, or one within it, such as DIR/full/boulder."),
    ],
    seed: Annotated[int | None, Option(metavar="S", help="Only this world's episodes.")] = None,
    step: Annotated[int | None, Option(metavar="N", help="Only this step, from 0.")] = None,
    seat: Annotated[int | None, Option(metavar="N", help="Only agent_N.")] = None,
    export: Annotated[
        Path | None, Option(metavar="FILE.jsonl", help="Write the calls as chats, with rewards.")
    ] = None,
    demonstrations: Annotated[
        bool,
        Option(
            "--demonstrations",
            help="Make every seat's chats from the replays, as for a run with no model.",
        ),
    ] = False,
    no_messages: Annotated[
        bool, Option("--no-messages", help="Demonstrations offer signals, and no free text.")
    ] = False,
    json: Json = False,
) -> None:
    """Show or export the exact prompts and replies of an LLM run, or any team's play as chats."""
    from craftworld.text.style import PromptStyle
    from craftworld_llm.transcript import has_calls, read_demonstrations, read_transcripts

    missing: Counter[str] = Counter()
    if demonstrations or not has_calls(path):
        transcripts = read_demonstrations(path, seed, PromptStyle(no_messages=no_messages))
    elif no_messages:
        raise UserError("a model's calls are shown as they were made: leave out --no-messages")
    else:
        transcripts = _checked(read_transcripts(path, seed), missing)
    if (seed, step, seat, export, json) == (None, None, None, None, False):
        _print_episodes(transcripts)
        return
    chats = _chosen(transcripts, step, seat)
    if export:
        count = _export(chats, export)
        if json:
            print_json({"file": str(export), "calls": count, "missing": missing.total()})
        else:
            print(f"Wrote {count:,} calls to {escaped(export)}")
    elif json:
        _print_as_json(chats)
    else:
        for chat in chats:
            _print_chat(chat)


def _checked(transcripts: Iterable["Transcript"], missing: Counter[str]) -> Iterator["Transcript"]:
    """Yield the episodes that have calls. Count in `missing` those in no log, and name them."""
    made = 0
    for it in transcripts:
        for seat in it.logs:
            made += it.made(seat)
            missing[f"{it.part or '.'} seed {it.record.seed} seat {seat}"] += it.missing(seat)
        if it.seats:
            yield it
    if not made:
        raise UserError("no episode with a call matches: check --seed")
    if missing.total() == made:
        raise UserError(f"all {made:,} calls are missing, as {_WHY_MISSING}")
    if lost := +missing:
        complain(f"warning: {lost.total():,} of {made:,} calls are missing, as {_WHY_MISSING}")
        for place, count in lost.items():
            complain(f"  {place}: {count:,}")


def _chosen(
    transcripts: Iterable["Transcript"], step: int | None, seat: int | None
) -> Iterator[Chat]:
    chats = (
        chat
        for it in transcripts
        for index in it.seats
        if seat in (None, index)
        for chat in it.chats(index)
        if step in (None, chat["step"])
    )
    if (first := next(chats, None)) is None:
        raise UserError(
            "no call matches that --step and --seat: an agent makes none while asleep, in a macro, "
            "or after the episode's end"
        )
    return chain([first], chats)


def _print_episodes(transcripts: Iterable["Transcript"]) -> None:
    episodes = table("Folder", "Seed", "Steps", "Seats")
    for it in transcripts:
        steps = f"{it.record.steps:,}" + ("" if it.record.complete else " so far")
        seats = ", ".join(map(str, it.seats))
        episodes.add_row(escaped(it.part or "."), str(it.record.seed), steps, seats)
    stdout.print(episodes)
    print("Choose calls with --seed, --step and --seat, or write them all with --export.")


def _print_chat(chat: Chat) -> None:
    place = " ".join(filter(None, [chat["part"], f"seed {chat['seed']}"]))
    seat = chat["seat"]
    reward = "reward not known" if chat["reward"] is None else f"reward {chat['reward']:g}"
    who = f"{'all seats' if seat == 'all' else f'agent_{seat}'}, {chat['model']}"
    print(escaped(f"##### {place}, step {chat['step']}, {who}, {reward}"))
    *prompt, answer = ((it.get("role"), str(it.get("content"))) for it in chat["messages"])
    thinking = [("thinking", chat["thinking"])] if chat["thinking"] else []
    title = answer[0] + (" (cut off)" if chat["cut_off"] else "")
    for role, content in [*prompt, *thinking, (title, answer[1])]:
        print("\n".join(map(escaped, [f"===== {role} =====", *content.split("\n"), ""])))


def _print_as_json(chats: Iterable[Chat]) -> None:
    """Print one object piece by piece, as a whole run may not fit in memory."""
    for number, chat in enumerate(chats):
        print(",\n" if number else '{"calls": [\n', json_module.dumps(chat), sep="", end="")
    print("\n]}")


def _export(chats: Iterable[Chat], path: Path) -> int:
    from craftworld.evaluation.results.folder import JOURNAL

    if path.suffix != ".jsonl" or path.name.lower() == JOURNAL:
        raise UserError(f"cannot export to {path}: name a .jsonl file other than {JOURNAL}")
    draft, count, scored = path.with_name(f".{path.name}.tmp"), 0, 0
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            with draft.open("w", encoding="ascii", newline="\n") as file:
                for chat in chats:
                    file.write(json_module.dumps(chat) + "\n")
                    count += 1
                    scored += chat["protocol_world"]
            replace(draft, path)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise UserError(f"cannot write {path}: {error.strerror}") from None
    if scored:
        complain(
            f"warning: {scored:,} calls are from the protocol's worlds, and have protocol_world "
            "set: a model that is trained on them has no valid score"
        )
    return count
