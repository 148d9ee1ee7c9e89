"""What keyless builders share: reading a site from a prompt, and writing builds."""

import random
from collections.abc import Sequence

from craftworld.studies.site import prompts
from craftworld.studies.site.grid import Edits, Site, name_of
from craftworld.studies.words import DONE
from craftworld.text.chat import ChatMessage

_SCATTERED_BLOCKS = 8


def site_in(briefing: str) -> Site:
    """Return the site as `briefing`, a builder's first prompt, shows it."""
    palette = briefing.partition(prompts.PALETTE)[2].partition(".")[0].split(", ")
    picture = briefing.rpartition(prompts.COPY)[2].partition("Actions left")[0]
    return Site.from_picture(picture, tuple(palette))


def handed_in(edits: Edits | None) -> str:
    """Return the one reply that makes `edits` and hands in the copy."""
    names: dict[str, list[str]] = {}
    for cell, block in sorted((edits or {}).items()):
        names.setdefault(block, []).append(name_of(cell))
    builds = [f"<build>{block} {' '.join(cells)}</build>" for block, cells in names.items()]
    return "\n".join([*builds, DONE])


def scatterer(messages: Sequence[ChatMessage], rng: random.Random) -> str:
    """Put a few blocks, which `rng` picks and places, on the site that `messages` shows."""
    site = site_in(messages[0]["content"])
    cells = rng.sample(list(filter(site.can_build, site.cells)), _SCATTERED_BLOCKS)
    return handed_in({cell: rng.choice(site.palette) for cell in cells})
