"""`craftworld compare`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

from craftworld.cli.flags import Json
from craftworld.cli.output import progress
from craftworld.errors import UserError
from craftworld.extras import require_extra
from craftworld.files import write_atomically
from craftworld.printable import complain

_PICTURES = (".png", ".svg", ".pdf")


def compare(
    paths: Annotated[list[Path], Argument(metavar="DIR", help="Result folders, of any number.")],
    plot: Annotated[
        Path | None, Option(metavar="FILE", help="Draw the scores, as .png, .svg or .pdf.")
    ] = None,
    csv: Annotated[Path | None, Option(metavar="FILE.csv", help="Write the table here.")] = None,
    json: Json = False,
) -> None:
    """Verify results, and show them in one table with their paired differences."""
    from craftworld.cli.compare_tables import print_comparison
    from craftworld.evaluation import comparison
    from craftworld.evaluation.results.checking import verified
    from craftworld.replay.verify import Mismatch

    if plot and plot.suffix.lower() not in _PICTURES:
        raise UserError(f"cannot draw {plot}: name a file that ends in {', '.join(_PICTURES)}")
    if csv and csv.suffix.lower() != ".csv":
        raise UserError(f"cannot write the table to {csv}: name a .csv file")
    if plot:
        require_extra("viewer", "matplotlib")
    try:
        with progress("verifying", None) as advance:
            by_place = {path.resolve(): verified(path, advance) for path in dict.fromkeys(paths)}
    except Mismatch as fault:
        complain(f"rejected: {fault}")
        raise Exit(1) from None
    results = [by_place[path.resolve()] for path in paths]
    rows = comparison.rows_of(results)
    print_comparison(results, rows, json)
    if csv:
        write_atomically(csv, comparison.as_csv(rows))
    if plot:
        from craftworld.cli import compare_plot

        write_atomically(plot, compare_plot.plot(rows, plot.suffix[1:].lower()))
