"""A building site: its blocks, the names of its cells, and its picture."""

import re
import string
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Self

from craftworld.studies.cells import Cell, rectangle

Edits = dict[Cell, str]

GROUND = "ground"
MATERIALS = {GROUND: ".", "wall": "#", "door": "D", "road": "=", "channel": "~", "bridge": "+"}
WORKSHOPS = ("anvil", "easel", "kiln", "loom", "mill", "quern", "rack", "vat")
LANDMARKS = ("barn", "crate", "field", "gate", "hall", "orchard", "spring", "tun", "well")
SYMBOLS = MATERIALS | {"boulder": "^"} | {name: name[0] for name in (*WORKSHOPS, *LANDMARKS)}
_BLOCKS = {symbol: block for block, symbol in SYMBOLS.items()}


@dataclass(frozen=True)
class Site:
    """Blocks on a grid. Builders may place and replace those of the palette, and no others."""

    height: int
    width: int
    blocks: Mapping[Cell, str]  # bare ground is left out
    palette: tuple[str, ...] = tuple(MATERIALS)

    @classmethod
    def from_picture(cls, picture: str, palette: tuple[str, ...] = tuple(MATERIALS)) -> Self:
        """Read a `picture`, with or without its labels, of a site whose builders have `palette`."""
        lines = [line.split() for line in picture.strip().splitlines()]
        rows = [line[1:] for line in lines[1:]] if lines[0][0] == "A" else lines
        cells = rectangle(0, 0, len(rows), len(rows[0]))
        blocks = {(row, column): _BLOCKS[rows[row][column]] for row, column in cells}
        return cls(len(rows), len(rows[0]), {}, palette).edited(blocks)

    def __contains__(self, cell: Cell) -> bool:
        return 0 <= cell[0] < self.height and 0 <= cell[1] < self.width

    def __getitem__(self, cell: Cell) -> str:
        return self.blocks.get(cell, GROUND)

    @property
    def cells(self) -> list[Cell]:
        """Every cell, row by row."""
        return rectangle(0, 0, self.height, self.width)

    def find(self, block: str) -> list[Cell]:
        """Return the cells on which `block` stands."""
        return sorted(cell for cell, found in self.blocks.items() if found == block)

    def can_build(self, cell: Cell) -> bool:
        """Whether `cell` is on the site, and holds nothing that builders may not replace."""
        return cell in self and self[cell] in self.palette

    def edited(self, edits: Mapping[Cell, str]) -> Self:
        """Return a copy with the blocks of `edits` on their cells."""
        blocks = {**self.blocks, **edits}
        return replace(self, blocks={c: block for c, block in blocks.items() if block != GROUND})

    def changes_from(self, base: "Site") -> Edits:
        """Return the edits that turn `base` into this site."""
        return {cell: self[cell] for cell in self.cells if self[cell] != base[cell]}

    def spent_since(self, base: "Site") -> int:
        """Return the blocks drawn from the stock since the site was `base`. Clearing is free."""
        return sum(block != base[cell] for cell, block in self.blocks.items())

    def picture(self) -> str:
        """Return the site as rows of symbols, with letters for columns and numbers for rows."""
        columns = range(self.width)
        rows = (
            f"{row + 1:2} " + " ".join(SYMBOLS[self[row, column]] for column in columns)
            for row in range(self.height)
        )
        return "\n".join(["   " + " ".join(string.ascii_uppercase[: self.width]), *rows])

    def legend(self) -> str:
        """Return the meaning of each symbol that stands on the site or can be built."""
        shown = {*self.palette, *self.blocks.values()}
        return ", ".join(f"{symbol} {block}" for block, symbol in SYMBOLS.items() if block in shown)


def name_of(cell: Cell) -> str:
    """Return the name of `cell`, such as C4: its column's letter and its row from 1."""
    return f"{string.ascii_uppercase[cell[1]]}{cell[0] + 1}"


def cell_named(name: str) -> Cell | None:
    """Return the cell that a `name` such as C4 means, or None if it is not such a name."""
    match = re.fullmatch(r"([A-Z])([0-9]{1,2})", name.upper())
    return (int(match[2]) - 1, string.ascii_uppercase.index(match[1])) if match else None
