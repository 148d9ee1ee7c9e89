"""One episode's counts, each with the first moment at which it happened."""

from collections import Counter

from craftworld.documents import Part

Key = tuple[str, ...]  # a topic, then what was counted, as in ("failed", "boulder", "too_few")


class Moment(Part):
    """A step of an episode, and the agent to look at."""

    episode: str  # the name that `tally` was given
    seed: int
    step: int
    seat: int


class EpisodeCounts:
    """What `tally` found in one episode. `Diagnosis.of` adds these up."""

    def __init__(self, name: str, seed: int) -> None:
        self.name = name
        self.seed = seed
        self.counts: Counter[Key] = Counter()
        self.examples: dict[Key, Moment] = {}

    def add(self, *key: str, count: int = 1, at: tuple[int, int] | None = None) -> None:
        """Add `count` to a key. `at` is a step and a seat that show it; the earliest is kept."""
        if not count:
            return
        self.counts[key] += int(count)
        if at and (key not in self.examples or at[0] < self.examples[key].step):
            step, seat = map(int, at)
            self.examples[key] = Moment(episode=self.name, seed=self.seed, step=step, seat=seat)
