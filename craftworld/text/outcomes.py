"""What came of an action, in words."""

from craftworld.rules import ACTION_ROWS, CREATURES, GOODS, TASKS, TILES
from craftworld.rules.actions import Action, Effect, Outcome
from craftworld.rules.creatures import Temper
from craftworld.rules.goods import POTION_EFFECTS
from craftworld.rules.tiles import Use
from craftworld.text.wording import agent_name, listed, requirements

_PLAIN = {
    Outcome.NONE: "waited",
    Outcome.MOVED: "moved",
    Outcome.TURNED: "blocked, so you only faced that way",
    Outcome.DONE: "done",
    Outcome.MISSED: "hit nothing",
    Outcome.CLIMBED: "took the stairs",
    Outcome.FUMBLED: "failed by chance, as it is another role's work",
    Outcome.CONTESTED: "failed: a teammate changed things first",
    Outcome.UNABLE: "not legal: you were asleep or down",
}
_OF_A_TASK = {
    Outcome.STARTED: "started the {}",
    Outcome.ANSWERED: "right; the {} now wants a new answer",
    Outcome.COMPLETED: "the {} is finished",
    Outcome.TOO_FEW: "failed: too few worked the {} on that step, and it locked",
    Outcome.TOO_EARLY: "failed: the {} was locked, and its lock began again",
    Outcome.POOL_SHORT: "failed: the workers' packs did not cover the cost of the {}",
    Outcome.NO_KNOWER: "failed: no teammate was waiting on the far spot of the {}",
    Outcome.WRONG: "wrong, which cost the {} a try",
}
_NO_PARTNER = {
    Effect.REQUEST: "no teammate who could give was in view",
    Effect.GIVE: "no teammate in view was requesting something that you could give",
    Effect.OFFER: "an offer needs a teammate in view and your request for another material",
    Effect.ACCEPT: "no teammate in view had an offer that you could pay for and carry",
}


def outcome_text(action: int, outcome: int, detail: int) -> str:
    """Put the bytes of these three names in an observation into words."""
    kind = Outcome(outcome)
    if kind in _PLAIN:
        return _PLAIN[kind]
    if kind in _OF_A_TASK:
        return _OF_A_TASK[kind].format(TASKS[detail].name)
    if kind > Outcome.UNABLE:
        return f"not legal: {_obstacle(ACTION_ROWS[action], kind)}"
    return _with_detail(kind, detail)


def _with_detail(outcome: Outcome, detail: int) -> str:
    match outcome:
        case Outcome.HARVESTED if TILES[detail].use == Use.CHEST:
            return "opened the chest"
        case Outcome.HARVESTED:
            return f"got {' and '.join(TILES[detail].gives)} from the {TILES[detail].name}"
        case Outcome.HIT:
            return f"wounded the {CREATURES[detail].name}"
        case Outcome.DEFEATED:
            return f"defeated the {CREATURES[detail].name}"
        case Outcome.SHRUGGED_OFF:
            joint = CREATURES[detail].temper == Temper.ELITE
            why = "too few strong blows landed on that step" if joint else "it resists that blow"
            return f"failed to wound the {CREATURES[detail].name}: {why}"
        case Outcome.QUAFFED:
            return "the potion's effect was {} {:+}".format(*POTION_EFFECTS[detail])
        case Outcome.REVIVED:
            return f"revived {agent_name(detail)}"
        case Outcome.GAVE:
            return f"gave {GOODS[detail].name}"
        case Outcome.SWAPPED:
            return f"swapped, and got {GOODS[detail].name}"
    raise ValueError(f"{outcome!r} has no wording")


def _obstacle(action: Action, outcome: Outcome) -> str:
    match outcome, action.effect:
        case Outcome.LACKS_GOODS, Effect.INTERACT:
            return "you lacked the tool or the goods for what you faced"
        case Outcome.LACKS_GOODS, _:
            return f"it takes {requirements(action)}"
        case Outcome.NO_GAIN, _:
            return "you were full of that, or had as good already"
        case Outcome.NO_STATION, _:
            return f"it needs {' and '.join(action.stations)} in the 8 cells around you"
        case Outcome.NO_TARGET, Effect.MOVE:
            return "that way was blocked, and you already faced it"
        case Outcome.NO_TARGET, Effect.PLACE:
            return f"the cell that you faced was not free {listed(action.onto)}"
        case Outcome.NO_TARGET, Effect.ANSWER:
            return "you were not facing a task that awaited a rune"
        case Outcome.NO_TARGET, _:
            return "what you faced has no use, or was not ready for you when you chose"
        case Outcome.NO_PARTNER, _:
            return _NO_PARTNER.get(action.effect, "no teammate in view suited it")
    raise ValueError(f"{outcome!r} has no wording")
