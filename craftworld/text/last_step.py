"""What happened to an agent in the step that has just been played."""

from craftworld.rules import ACTION_ROWS, GOODS, TASK, TASKS
from craftworld.rules.actions import Effect, Outcome
from craftworld.rules.goods import MATERIALS
from craftworld.text.outcomes import outcome_text
from craftworld.text.sight import Sight
from craftworld.text.version import wording_version
from craftworld.text.wording import amounts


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
        got, paid = GOODS[record["received"]].name, _offer_taken(sight, before)
        swap = f"a teammate accepted your swap: you got {got} for your 1 {paid}"
        events.append(swap if paid else f"a teammate gave you {got}")
    return events


def _result(sight: Sight, before: Sight | None) -> str:
    action, outcome, detail = (sight.record[name] for name in ("action", "outcome", "detail"))
    plain = outcome_text(action, outcome, detail)
    if wording_version() == 1:
        return plain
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


def _paid_on_accepting(sight: Sight, before: Sight | None) -> str | None:
    """Return the one material that the agent has less of, if there is just one."""
    fallen = [name for name in MATERIALS if before and sight.has(name) < before.has(name)]
    return fallen[0] if len(fallen) == 1 else None


def _offer_taken(sight: Sight, before: Sight | None) -> str | None:
    """Return the good that the agent offered, if a teammate's `accept` took one."""
    if wording_version() == 1 or before is None or not before.record["offer"]:
        return None
    name, record = GOODS[before.record["offer"]].name, sight.record
    outcome, detail = record["outcome"], record["detail"]
    spent = 0  # by the agent's own action
    if outcome == Outcome.DONE:
        spent = ACTION_ROWS[record["action"]].cost.get(name, 0)
    elif outcome == Outcome.GAVE:
        spent = int(GOODS[detail].name == name)
    elif outcome in (Outcome.SWAPPED, Outcome.REVIVED, Outcome.COMPLETED):
        return None  # it may have paid with that good itself
    return name if sight.has(name) < before.has(name) - spent else None
