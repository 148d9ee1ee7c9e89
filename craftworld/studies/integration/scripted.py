"""The keyless builder of work items. It reads only the text that a model would get."""

import random
import re
from collections.abc import Sequence

from craftworld.studies.integration import prompts
from craftworld.studies.integration.scenarios import PLOTS, YARDS
from craftworld.studies.site.features import Move, features_in
from craftworld.studies.site.grid import cell_named
from craftworld.studies.site.scripted import handed_in, site_in
from craftworld.studies.site.solver import solve
from craftworld.text.chat import ChatMessage


def builder(messages: Sequence[ChatMessage], rng: random.Random) -> str:
    """Build in one reply, heeding what the first of `messages` says. It is the same in every arm.

    It takes the plot that a plan gives it. Otherwise it leaves a yard that another builder wants,
    for one that it knows no claim to, which `rng` picks.
    """
    briefing = messages[0]["content"]
    site, (feature,) = site_in(briefing), features_in(briefing.partition(prompts.TASK)[2])
    for told in _told(briefing, prompts.WILL_MOVE, prompts.HAS_MOVED):
        if cell := cell_named(told["cell"]):
            site = Move(told["point"], cell).made(site)
    plot = _told(briefing, prompts.GIVEN_PLOT, prompts.OWN_PLOT)[0]["plot"]
    claimed = {told["plot"] for told in _told(briefing, prompts.WILL_BUILD, prompts.HAS_BUILT)}
    if plot in claimed and plot in YARDS:
        plot = rng.choice([yard for yard in YARDS if yard not in claimed])
    return handed_in(solve(site, feature, rng, within=PLOTS[plot]))


def _told(text: str, *sentences: str) -> list[re.Match[str]]:
    """Return where `text` holds one of these sentences, with what filled its blanks."""
    patterns = (re.sub(r"{(\w+)}", r"(?P<\1>[\\w-]+)", sentence) for sentence in sentences)
    return [match for pattern in patterns for match in re.finditer(pattern, text)]
