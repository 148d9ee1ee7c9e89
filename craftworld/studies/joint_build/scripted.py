"""The keyless builder of joint tasks. It reads only the text that a model would get."""

import random
from collections.abc import Sequence

from craftworld.studies.joint_build.game import TASK
from craftworld.studies.site import prompts
from craftworld.studies.site.features import features_in
from craftworld.studies.site.scripted import handed_in, site_in
from craftworld.studies.site.solver import solve_alone, solve_jointly
from craftworld.text.chat import ChatMessage


def builder(messages: Sequence[ChatMessage], rng: random.Random) -> str:
    """Tell the partner its own feature, and then build its share of a plan for both.

    `messages` is the seat's conversation so far. It leaves nothing to `rng`, so that both partners
    arrive at the same plan.
    """
    briefing = messages[0]["content"]
    site, own = site_in(briefing), features_in(briefing.partition(TASK)[2])
    if prompts.MESSAGES in briefing and len(messages) == 1:
        return f"<message>My feature: {own[0]} What is yours?</message>"
    heard = features_in(messages[-1]["content"].partition(prompts.PARTNER_SAYS)[2])
    features = [*own, *[feature for feature in heard if feature not in own][:1]]
    if len(features) == 1 or not (shares := solve_jointly(site, features)):
        return handed_in(solve_alone(site, own[0]))
    return handed_in({cell: block for share in shares[: len(own)] for cell, block in share.items()})
