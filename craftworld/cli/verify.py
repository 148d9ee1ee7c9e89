"""`craftworld verify`."""

from collections.abc import Callable
from importlib.metadata import entry_points
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Exit

from craftworld.cli.flags import Json
from craftworld.cli.output import print_json, progress
from craftworld.documents import Damaged
from craftworld.extras import load_plugin
from craftworld.printable import complain, escaped


def verify(
    paths: Annotated[
        list[Path],
        Argument(metavar="PATH", help="A replay, a result folder or a submission."),
    ],
    json: Json = False,
) -> None:
    """Re-simulate episodes and recompute their scores. Exits 1 at the first difference."""
    episodes = 0
    try:
        for path in paths:
            with progress("verifying", None) as advance:
                count = _verify(path, advance)
            episodes += count
            if not json:
                print(escaped(f"{path}: verified {count} episode{'s' * (count != 1)}"))
    except Damaged as fault:
        complain(f"rejected: {fault}")
        if json:
            print_json({"verified": False, "cause": str(fault)})
        raise Exit(1) from None
    if json:
        print_json({"verified": True, "episodes": episodes})


def _verify(path: Path, advance: Callable[..., Any]) -> int:
    """Return how many episodes `path` holds, having verified them."""
    from craftworld.evaluation.results.checking import verified
    from craftworld.evaluation.results.folder import CROSSPLAY, RESULT_FILES
    from craftworld.replay.verify import verify_file

    # Each returns None for a path that is not of its kind.
    for verifier in entry_points(group="craftworld.verifiers"):
        if (count := load_plugin(verifier)(path, advance)) is not None:
            return count
    if path.is_dir() or (path.name in (*RESULT_FILES.values(), CROSSPLAY) and path.is_file()):
        ticks: list[None] = []
        verified(path, lambda: ticks.append(advance()))
        return len(ticks)
    verify_file(path)
    return 1
