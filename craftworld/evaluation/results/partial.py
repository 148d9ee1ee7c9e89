"""The score of a run that has paused, from what it has played so far."""

from collections.abc import Callable, Mapping, Sequence
from itertools import takewhile
from typing import Literal

from craftworld.documents import Document
from craftworld.evaluation.results.summary import Summary, summarise
from craftworld.replay.record import Header, Record
from craftworld.replay.simulate import first_steps


class Partial(Document):
    """What partial.json holds. All its summaries cover the same worlds and the same steps."""

    partial: Literal[True] = True
    steps: int | None  # where the episodes were cut, or None if they are whole
    episodes_wanted: int  # in each summary, once the run has finished
    runs: dict[str, Summary]  # by folder: "." for `eval`, "full" or "full/boulder" for others


def partial_score(
    headers: Mapping[str, Mapping[int, Header]],
    seeds: Sequence[int],
    max_steps: int,
    read: Callable[[str, int], Record],
) -> Partial | None:
    """Score the worlds that a paused run has begun, at the step that all of them have reached.

    `headers` holds the episodes so far, by folder and seed, and `read` returns the record of one.
    `seeds` and `max_steps` are those of the whole run. Returns None if nothing has been played.
    """

    def is_over(header: Header | None) -> bool:
        # One that was cut off by a lower limit, before the run was extended, has further to go.
        return bool(
            header
            and header.complete
            and (header.settings.max_steps == max_steps or header.steps < header.settings.max_steps)
        )

    begun = {name: by_seed for name, by_seed in headers.items() if by_seed}
    worlds = [seed for seed in seeds if all(seed in by_seed for by_seed in begun.values())]
    if not begun or not worlds:
        return None
    if next(iter(begun.values()))[worlds[0]].settings.task:
        # A suite's episodes are short, so whole ones tell more. Seeds are taken in
        # order, as those that happen to be over are the quick ones.
        whole = takewhile(lambda seed: all(is_over(it.get(seed)) for it in begun.values()), worlds)
        worlds = list(whole) or worlds
    episodes = [by_seed[seed] for by_seed in begun.values() for seed in worlds]
    steps = min((header.steps for header in episodes if not is_over(header)), default=None)

    def score(name: str) -> Summary:
        cut = [_cut(read(name, seed), steps or max_steps) for seed in worlds]
        return summarise(cut).model_copy(update={"partial": True})

    runs = {name: score(name) for name in begun}
    return Partial(steps=steps, episodes_wanted=len(seeds), runs=runs)


def _cut(record: Record, steps: int) -> Header:
    """The statistics stay whole: they say what has been spent so far."""
    return first_steps(record, steps).header.model_copy(update={"players": record.header.players})
