"""The `craftworld` command. Only the chosen subcommand is imported, so it starts quickly."""

import io
import os
import sys
import traceback
from collections.abc import Sequence
from contextlib import suppress
from importlib.metadata import EntryPoint, entry_points, version
from typing import Any

import typer

from craftworld.errors import UserError, suggestion
from craftworld.evaluation.players import Paused
from craftworld.extras import load_plugin
from craftworld.printable import complain

COMMANDS = {
    "eval": "craftworld.cli.evaluate:evaluate",
    "ablate": "craftworld.cli.evaluate:ablate",
    "missions": "craftworld.cli.suites:missions",
    "drills": "craftworld.cli.suites:drills",
    "compare": "craftworld.cli.compare:compare",
    "crossplay": "craftworld.cli.crossplay:crossplay",
    "verify": "craftworld.cli.verify:verify",
    "diagnose": "craftworld.cli.diagnose:diagnose",
    "watch": "craftworld.cli.watch:watch",
    "play": "craftworld.cli.play:play",
    "study": "craftworld.cli.study:study",
    "audit": "craftworld.cli.audit:audit",
    "bench": "craftworld.cli.bench:bench",
}
MISTAKE, PAUSED, INTERRUPTED = 2, 3, 130
_HELP = ["-h", "--help"]


def main(arguments: Sequence[str] | None = None) -> int:
    """Run a command line and return its exit status."""
    arguments = list(sys.argv[1:] if arguments is None else arguments) or ["--help"]
    if isinstance(sys.stdout, io.TextIOWrapper):  # a name may be beyond the terminal's encoding
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        try:
            return _run(arguments)
        finally:
            _flush()
    except UserError as error:
        complain(f"error: {error}")
        return error.status
    except MemoryError:
        complain("error: out of memory: ask for fewer episodes, worlds or jobs at once")
        return MISTAKE
    except typer.TyperException as error:
        if message := error.format_message():  # empty when a bare group has shown its help
            complain(f"error: {message} (see --help)")
        return MISTAKE
    except Paused as pause:
        complain(f"paused: {pause}")
        return PAUSED
    except (KeyboardInterrupt, typer.Abort):
        return INTERRUPTED
    except BrokenPipeError:  # the reader, such as `head`, has seen enough
        return 1
    except OSError as error:
        complain(f"error: {_system_fault(error)}")
        return MISTAKE


def _run(arguments: list[str]) -> int:
    if arguments == ["--version"]:
        print("craftworld", version("craftworld"))
        return 0
    command = typer.main.get_command(_app(arguments[0]))
    _hide_switch_types(command)
    status = command.main(arguments, prog_name="craftworld", standalone_mode=False)
    return status if isinstance(status, int) else 0


def _flush() -> None:
    """Meet a full disk or a closed pipe now, and not in a traceback as Python exits."""
    try:
        if sys.stdout:
            sys.stdout.flush()
    except OSError as error:
        with suppress(OSError):  # Python will try again to write what is left
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        raise type(error)(error.errno, error.strerror, "the output") from None


def _system_fault(error: OSError) -> str:
    """Word a fault that the system reported, such as a full disk or a name that is too long."""
    text = error.strerror or str(error)
    if error.filename is not None:
        name = str(error.filename)
        text = f"cannot use {name if len(name) <= 120 else f'{name[:60]}...{name[-40:]}'}: {text}"
    if notes := getattr(error, "__notes__", None):  # so it came from an agent's own code
        place = traceback.extract_tb(error.__traceback__)[-1]
        text += f" ({place.filename}, line {place.lineno}). {' '.join(notes)}"
    return text


def _hide_switch_types(command: Any) -> None:
    """Left alone, typer's help shows `<bool>` beside a switch, as if it took a value."""
    context = command.context_class(command, help_option_names=_HELP)
    for parameter in command.get_params(context):
        if getattr(parameter, "is_flag", False):
            parameter.metavar = ""
    for inner in getattr(command, "commands", {}).values():
        _hide_switch_types(inner)


def _app(chosen: str) -> typer.Typer:
    app = typer.Typer(
        add_completion=False,
        pretty_exceptions_enable=False,
        rich_markup_mode="markdown",
        context_settings={"help_option_names": _HELP},
    )
    app.callback(help="Measure whether AI agents can coordinate.")(lambda: None)
    commands = _commands()
    if chosen in commands:
        _add(app, commands[chosen])
    elif chosen in _HELP:
        for command in commands.values():
            try:
                _add(app, command)
            except UserError as error:  # one broken plug-in must not hide the rest
                complain(f"warning: {error}")
    else:
        raise UserError(f"unknown command {chosen!r}: {suggestion(chosen, commands)}")
    return app


def _commands() -> dict[str, EntryPoint]:
    group = "craftworld.commands"
    commands = {name: EntryPoint(name, target, group) for name, target in COMMANDS.items()}
    for plugin in entry_points(group=group):
        commands.setdefault(plugin.name, plugin)
    return commands


def _add(app: typer.Typer, entry: EntryPoint) -> None:
    command = load_plugin(entry)
    if isinstance(command, typer.Typer):
        app.add_typer(command, name=entry.name)
    else:
        app.command(entry.name)(command)
