"""What builders are asked for. A feature is a predicate on a site, with many solutions."""

import re
from dataclasses import dataclass

from craftworld.studies.cells import Cell, around, beside, distances
from craftworld.studies.site.grid import GROUND, Site, cell_named, name_of

BARRIERS = ("wall", "door", "boulder")
WALKABLE = (GROUND, "road", "bridge")


@dataclass(frozen=True)
class Link:
    """A road or channel between two landmarks, wherever they stand."""

    block: str
    source: str
    target: str

    def __str__(self) -> str:
        return f"Join the {self.source} to the {self.target} by {self.block}."

    def holds(self, site: Site) -> bool:
        """Whether an unbroken run on `site` touches a side of both landmarks."""

        def carries(cell: Cell) -> bool:
            return site[cell] in (self.block, "bridge")

        firsts = [near for cell in site.find(self.source) for near in beside(cell) if carries(near)]
        reached = distances(firsts, carries)
        return any(near in reached for cell in site.find(self.target) for near in beside(cell))


@dataclass(frozen=True)
class Room:
    """Walls and one usable door `around` a block, with at least `area` cells inside."""

    around: str
    area: int = 1

    def __str__(self) -> str:
        return f"Enclose the {self.around} in a room of {self.area} or more cells."

    def holds(self, site: Site) -> bool:
        """Whether `site` has such a room."""
        return any(self._encloses(site, cell) for cell in site.find(self.around))

    def _encloses(self, site: Site, centre: Cell) -> bool:
        inside = distances([centre], lambda c: c in site and site[c] not in BARRIERS, around)
        if len(inside) < self.area or any(n not in site for c in inside for n in around(c)):
            return False
        if any(site[cell] not in WALKABLE for cell in inside if cell != centre):
            return False
        doors = {near for cell in inside for near in beside(cell) if site[near] == "door"}
        return len(doors) == 1 and any(
            step in site and step not in inside and site[step] in WALKABLE
            for step in beside(doors.pop())
        )


@dataclass(frozen=True)
class Move:
    """A connection point in a new place, and nowhere else."""

    point: str
    to: Cell

    def __str__(self) -> str:
        return f"Move the {self.point} to {name_of(self.to)}."

    def holds(self, site: Site) -> bool:
        """Whether `site` has the point in its new place alone."""
        return site.find(self.point) == [self.to]

    def made(self, site: Site) -> Site:
        """Return `site` with this move made."""
        return site.edited(dict.fromkeys(site.find(self.point), GROUND) | {self.to: self.point})


Feature = Link | Room | Move

_WORDING = re.compile(
    r"Join the (\w+) to the (\w+) by (road|channel)\."
    r"|Enclose the (\w+) in a room of ([0-9]) or more cells\."
    r"|Move the (\w+) to ([A-Z][0-9]{1,2})\."
)


def features_in(text: str) -> list[Feature]:
    """Return the features that `text` words as `str` does."""
    found: list[Feature] = []
    for source, target, block, centre, area, point, to in _WORDING.findall(text):
        if block:
            found.append(Link(block, source, target))
        elif centre:
            found.append(Room(centre, int(area)))
        elif cell := cell_named(to):
            found.append(Move(point, cell))
    return found
