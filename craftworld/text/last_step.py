"""What happened to an agent in the step that has just been played."""

from collections import Counter

from craftworld.rules import ACTION_ROWS, GOODS, TASK, TASKS
from craftworld.rules.actions import Effect, Outcome
from craftworld.rules.constants import REVIVAL_COST
from craftworld.rules.goods import MATERIALS
from craftworld.text.outcomes import outcome_text
from craftworld.text.sight import Sight
from craftworld.text.wording import amounts

# After these, the agent's own action may have changed its pack by an amount that nothing shows.
_MAY_YIELD = (Outcome.HARVESTED, Outcome.DEFEATED, Outcome.COMPLETED, Outcome.TOO_FEW)


def last_step(sight: Sight, before: Sight | None = None) -> str:
    """Return what the agent's last action did, and what befell it on that step.

    Args:
        sight: what the agent sees now.
        before: what it saw a step earlier. One observation does not hold what a swap cost.
    """
    return "; ".join([_result(sight, before), *incidents(sight, before)])


def incidents(sight: Sight, before: Sight | None = None) -> list[str]:
    """Return what others did to the agent on the last step. The arguments are `last_step`'s."""
    record = sight.record
    events = [f"you took {record['hurt']} damage"] if record["hurt"] else []
    if record["received"]:
        events.append(_receipt(sight, before))
    return events


def _result(sight: Sight, before: Sight | None) -> str:
    action, outcome, detail = (sight.record[name] for name in ("action", "outcome", "detail"))
    plain = outcome_text(action, outcome, detail)
    if outcome == Outcome.SWAPPED:
        paid = _paid_on_accepting(sight, before)
        return f"{plain} for {f'your 1 {paid}' if paid else '1 of what the teammate requested'}"
    if outcome == Outcome.TOO_FEW and TASKS[detail].alone:
        return f"{plain}, giving you at most {amounts(TASKS[detail].alone)}"
    # The roll for a lone try's small yield overwrites the outcome, but the task has still locked.
    faced = TASK.get(sight.tiles[sight.ahead].name)
    if outcome == Outcome.FUMBLED and ACTION_ROWS[action].effect == Effect.INTERACT and faced:
        return f"{outcome_text(action, Outcome.TOO_FEW, faced)}, giving you nothing"
    return plain


def _receipt(sight: Sight, before: Sight | None) -> str:
    """Say how the agent's request was met. Only its pack shows whether that was a gift."""
    got = GOODS[sight.record["received"]].name
    gift = f"a teammate gave you {got}"
    if before is None or not before.record["offer"]:
        return gift
    offered = GOODS[before.record["offer"]].name
    if _was_offer_taken(sight, before):
        return f"a teammate accepted your swap: you got {got} for your 1 {offered}"
    if sight.record["outcome"] in _MAY_YIELD:
        return f"{gift}, or accepted your swap of 1 {offered} for it"
    return gift


def _was_offer_taken(sight: Sight, before: Sight) -> bool:
    """Return whether the pack proves that a teammate's `accept` took the good on offer."""
    record, offered = sight.record, GOODS[before.record["offer"]].name
    if record["outcome"] == Outcome.COMPLETED and offered in TASKS[record["detail"]].cost:
        return False
    missing = _missing(sight, before)
    own_payments = record["outcome"] == Outcome.SWAPPED
    return bool(record["received"]) and offered in missing and len(missing) > own_payments


def _paid_on_accepting(sight: Sight, before: Sight | None) -> str | None:
    """Return the material that the agent paid in its own `accept`, if its pack shows which."""
    if before is None:
        return None
    missing = _missing(sight, before)
    if _was_offer_taken(sight, before):
        missing.remove(GOODS[before.record["offer"]].name)
    return missing[0] if len(missing) == 1 else None


def _missing(sight: Sight, before: Sight) -> list[str]:
    """Return a name for each unit that left the pack, besides those that the outcome explains."""
    record = sight.record
    outcome, detail = record["outcome"], record["detail"]
    expected = Counter({name: before.has(name) for name in MATERIALS})
    expected[GOODS[record["received"]].name] += 1
    if outcome == Outcome.DONE:
        expected.subtract(ACTION_ROWS[record["action"]].cost)
    elif outcome in (Outcome.GAVE, Outcome.SWAPPED):
        expected[GOODS[detail].name] += 1 if outcome == Outcome.SWAPPED else -1
    elif outcome == Outcome.REVIVED:
        expected[REVIVAL_COST] -= 1
    return [name for name in MATERIALS for _ in range(expected[name] - sight.has(name))]
