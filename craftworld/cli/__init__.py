"""The `craftworld` command. Only the chosen subcommand is imported, so it starts quickly."""

import io
import os
import sys
from collections.abc import Sequence
from importlib.metadata import EntryPoint, entry_points, version

import typer

from craftworld.cli.output import complain
from craftworld.errors import UserError, suggestion
from craftworld.evaluation.players import Paused
from craftworld.extras import load_plugin

COMMANDS = {
    "eval": "craftworld.cli.evaluate:evaluate",
    "ablate": "craftworld.cli.evaluate:ablate",
    "compare": "craftworld.cli.compare:compare",
    "verify": "craftworld.cli.verify:verify",
    "diagnose": "craftworld.cli.diagnose:diagnose",
    "watch": "craftworld.cli.watch:watch",
    "play": "craftworld.cli.play:play",
    "study": "craftworld.cli.study:study",
    "audit": "craftworld.cli.audit:audit",
    "bench": "craftworld.cli.bench:bench",
}
MISTAKE, PAUSED, INTERRUPTED = 2, 3, 130


def main(arguments: Sequence[str] | None = None) -> int:
    """Run a command line and return its exit status."""
    arguments = list(sys.argv[1:] if arguments is None else arguments) or ["--help"]
    if arguments == ["--version"]:
        print("craftworld", version("craftworld"))
        return 0
    if isinstance(sys.stdout, io.TextIOWrapper):  # a name may be beyond the terminal's encoding
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        status = _app(arguments[0])(arguments, prog_name="craftworld", standalone_mode=False)
    except UserError as error:
        complain(f"error: {error}")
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
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 1
    return status if isinstance(status, int) else 0


def _app(chosen: str) -> typer.Typer:
    app = typer.Typer(
        add_completion=False,
        pretty_exceptions_enable=False,
        rich_markup_mode="markdown",
        context_settings={"help_option_names": ["-h", "--help"]},
    )
    app.callback(help="Measure whether AI agents can coordinate.")(lambda: None)
    commands = _commands()
    if chosen in commands:
        _add(app, commands[chosen])
    elif chosen in ("-h", "--help"):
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
