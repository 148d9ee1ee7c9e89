"""What commands print: results on stdout, progress and complaints on stderr."""

import ctypes
import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, redirect_stdout, suppress
from typing import Any

from rich import box
from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeElapsedColumn
from rich.table import Table

from craftworld.files import to_json
from craftworld.printable import complain, escaped

# Markup is off, so that brackets in a name or a message stay text.
stdout = Console(markup=False, emoji=False, highlight=False)
stderr = Console(markup=False, emoji=False, highlight=False, stderr=True)


def print_json(value: Any) -> None:
    """Print `value` as it would be stored in a file."""
    sys.stdout.write(to_json(value))


@contextmanager
def agents_on_stderr() -> Iterator[None]:
    """Keep out of the results whatever agents print, through a subprocess or C code too."""
    _flush_stdout()
    real_stdout = os.dup(1)
    try:
        os.dup2(2, 1)
        with redirect_stdout(sys.stderr):
            yield
    finally:
        with suppress(OSError):
            _flush_stdout()
        os.dup2(real_stdout, 1)
        os.close(real_stdout)


def _flush_stdout() -> None:
    if sys.__stdout__:
        sys.__stdout__.flush()
    if os.name == "posix":
        ctypes.CDLL(None).fflush(None)


def table(*headers: str, title: str | None = None) -> Table:
    """Return an empty table with labels in its first column and figures in the others."""
    made = Table(
        title=title,
        title_justify="left",
        box=box.SIMPLE_HEAD,
        pad_edge=False,
        collapse_padding=True,
    )
    for column, header in enumerate(headers):
        made.add_column(header, justify="right" if column else "left", overflow="fold")
    return made


def interval_text(interval: Any, *, signed: bool = False, decimals: int = 1) -> str:
    """Return a mean with its interval, as in `12.3 [10.1, 14.0]`."""
    form = f"{'+' if signed else ''}z.{decimals}f"
    return f"{interval.mean:{form}} [{interval.low:{form}}, {interval.high:{form}}]"


def figure_text(interval: Any, decimals: int = 1, *, signed: bool = False) -> str:
    """Return a mean with its interval, or alone if that has no width and would look certain."""
    text = interval_text(interval, signed=signed, decimals=decimals)
    return text.split()[0] if interval.low == interval.high else text


@contextmanager
def progress(label: str, total: int | None) -> Iterator[Callable[..., None]]:
    """Show a bar, or a line per tenth in a log. Yields `advance(count=1, note="")`."""
    bar = Progress(
        TextColumn("{task.description}", markup=False),
        BarColumn(),
        MofNCompleteColumn(),
        TimeElapsedColumn(),
        TextColumn("{task.fields[note]}", markup=False),
        console=stderr,
        transient=True,
        redirect_stdout=False,
        refresh_per_second=4,
        disable=not stderr.is_terminal,
    )
    task = bar.add_task(escaped(label), total=total, note="")
    done = 0

    def advance(count: int = 1, note: str = "") -> None:
        nonlocal done
        before, done = done, done + count
        bar.update(task, completed=done, note=note)
        if bar.disable and total and done * 10 // total > before * 10 // total:
            complain(f"{label}: {done}/{total}")

    with bar:
        yield advance
