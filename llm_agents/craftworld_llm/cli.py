"""`craftworld transcript`."""

import json as json_module
from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from craftworld.cli.flags import Json
from craftworld.cli.output import print_json, stdout, table
from craftworld.errors import UserError
from craftworld.printable import complain, escaped

if TYPE_CHECKING:
    from craftworld_llm.transcript import Transcript

Chat = dict[str, Any]
_NOT_KEPT = (
    "release 1.0 kept no prompts; to get them for free, copy journal.jsonl into a new folder and "
    "repeat the run there"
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
    json: Json = False,
) -> None:
    """Show the exact prompts and replies of an LLM run, or export them."""
    from craftworld_llm.transcript import read_transcripts

    transcripts = _kept(read_transcripts(path, seed))
    if (seed, step, seat, export, json) == (None, None, None, None, False):
        _print_episodes(transcripts)
        return
    chats = _chosen(transcripts, step, seat)
    if export:
        count = _export(chats, export)
        if json:
            print_json({"file": str(export), "calls": count})
        else:
            print(f"Wrote {count:,} calls to {escaped(export)}")
    elif json:
        _print_as_json(chats)
    else:
        for chat in chats:
            _print_chat(chat)


def _kept(transcripts: Iterable["Transcript"]) -> Iterator["Transcript"]:
    """Leave out the episodes with no prompts, and say so."""
    kept = lost = 0
    for it in transcripts:
        if it.logs:
            kept += 1
            yield it
        elif any(player.statistics.get("calls") for player in it.record.header.players):
            lost += 1
    if not kept:
        raise UserError(_NOT_KEPT if lost else "no episode with a call matches: check --seed")
    if lost:
        complain(f"warning: left out {lost} of {kept + lost} episodes, as {_NOT_KEPT}")


def _chosen(
    transcripts: Iterable["Transcript"], step: int | None, seat: int | None
) -> Iterator[Chat]:
    chats = (
        chat
        for it in transcripts
        for index in it.logs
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
        seats = ", ".join(map(str, it.logs))
        episodes.add_row(escaped(it.part or "."), str(it.record.seed), steps, seats)
    stdout.print(episodes)
    print("Choose calls with --seed, --step and --seat, or write them all with --export.")


def _print_chat(chat: Chat) -> None:
    place = " ".join(filter(None, [chat["part"], f"seed {chat['seed']}"]))
    reward = "not played yet" if chat["reward"] is None else f"reward {chat['reward']:g}"
    print(escaped(f"##### {place}, step {chat['step']}, agent_{chat['seat']}, {reward}"))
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
    from craftworld.evaluation.folder import JOURNAL

    if path.suffix != ".jsonl" or path.name.lower() == JOURNAL:
        raise UserError(f"cannot export to {path}: name a .jsonl file other than {JOURNAL}")
    draft, count = path.with_name(f".{path.name}.tmp"), 0
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            with draft.open("w", encoding="ascii", newline="\n") as file:
                for chat in chats:
                    file.write(json_module.dumps(chat) + "\n")
                    count += 1
            draft.replace(path)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise UserError(f"cannot write {path}: {error.strerror}") from None
    return count
