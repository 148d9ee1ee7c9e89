"""`craftworld compare`."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument

from craftworld.cli.flags import Json
from craftworld.cli.output import print_json, stdout
from craftworld.documents import first_difference
from craftworld.errors import UserError
from craftworld.printable import complain
from craftworld.settings import Settings


def compare(
    a: Annotated[Path, Argument(metavar="A", help="A result folder, or its summary.json.")],
    b: Annotated[Path, Argument(metavar="B", help="Another, played on the same seeds.")],
    json: Json = False,
) -> None:
    """Show the paired differences, A minus B, between two results."""
    from craftworld.evaluation.folder import DRILLS

    suites = [path if path.name == DRILLS else path / DRILLS for path in (a, b)]
    if all(path.exists() for path in suites):
        _compare_suites(suites[0], suites[1], json)
    else:
        _compare_summaries(a, b, json)


def _compare_summaries(a: Path, b: Path, json: bool) -> None:
    from craftworld.cli import tables
    from craftworld.evaluation.folder import read_summary
    from craftworld.evaluation.summary import effects, family_effects, success_effect

    first, second = read_summary(a), read_summary(b)
    if (first.success is None) != (second.success is None):
        raise UserError("cannot compare a drill with the ordinary game: play both the same way")
    differences = effects(first, second).to_json()
    if first.success:
        differences["success"] = success_effect(first, second).to_json()
    _warn_of_different_games(_game(first.settings), _game(second.settings))
    if json:
        families = family_effects(first, second)
        print_json(
            {
                "a": first.to_json(),
                "b": second.to_json(),
                "differences": differences,
                "families": {name: interval.to_json() for name, interval in families.items()},
            }
        )
        return
    stdout.print(f"A is {tables.heading(first)}\nB is {tables.heading(second)}", soft_wrap=True)
    tables.print_pair(("A", "B"), first, second)
    tables.print_pair_notes(first, second)


def _compare_suites(a: Path, b: Path, json: bool) -> None:
    """Compare each suite's first condition, which is `full` if it played that."""
    from craftworld.cli import tables
    from craftworld.evaluation.drills import Suite, suite_effects
    from craftworld.evaluation.folder import read_document
    from craftworld.evaluation.summary import require_same_worlds

    first, second = read_document(Suite, a), read_document(Suite, b)
    require_same_worlds(first.seeds, second.seeds)
    columns = {"A": first.scores, "B": second.scores}
    differences = suite_effects(first.scores, second.scores)
    games = [_game(it.settings) | {"drill_level": it.level} for it in (first, second)]
    _warn_of_different_games(games[0], games[1])
    if json:
        print_json(
            {"a": first.to_json(), "b": second.to_json(), "differences": differences.to_json()}
        )
        return
    for name, suite in (("A", first), ("B", second)):
        stdout.print(f"{name} is {tables.suite_heading(suite)}", soft_wrap=True)
    tables.print_drills(columns, len(first.seeds))
    tables.print_suite_notes(first, second, paired=True)


def _game(settings: Settings) -> dict[str, Any]:
    return {name: value for name, value in settings if name != "communication"}


def _warn_of_different_games(first: dict[str, Any], second: dict[str, Any]) -> None:
    if difference := first_difference(first, second):
        complain(f"warning: they played different games, as A's {difference} like B's")
