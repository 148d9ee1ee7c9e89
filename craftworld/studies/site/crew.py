"""Builders at work, each in a private copy of one site, in rounds of one reply each."""

from collections.abc import Mapping
from dataclasses import dataclass

from craftworld.errors import UserError
from craftworld.settings import MAX_MESSAGE
from craftworld.studies.site import prompts
from craftworld.studies.site.grid import GROUND, Site, cell_named
from craftworld.studies.words import DONE, WAIT, ends_with, tagged
from craftworld.text.quoting import quoted

MAX_ACTIONS = 1000
_FAULTS_TOLD = 5


@dataclass(frozen=True)
class Allowance:
    """How much each builder may do: its `actions`, and its replies, `max_rounds`."""

    actions: int = 100
    max_rounds: int = 20

    def __post_init__(self) -> None:
        for name, value in vars(self).items():
            if not 1 <= value <= MAX_ACTIONS:
                raise UserError(f"bad {name} {value!r}: use 1 to {MAX_ACTIONS}")


@dataclass
class Builder:
    """One builder's copy of the site, and what it has done so far."""

    copy: Site
    news: list[str]  # what it will be told before its next reply
    actions: int = 0
    placed: int = 0  # blocks put down, whether or not they still stand
    replies: int = 0
    unreadable: int = 0  # replies that held no action, or a build that made no sense
    finished: bool = False


class Crew:
    """Builders who are `working` each `listen`, and then all their replies make one `step`.

    Args:
        site: what each builder's copy starts as.
        briefs: each seat's task, in words.
        actions: how many each builder has.
        max_rounds: the replies after which a builder hands in.
        stock: the blocks that the whole site may use; None is no limit.
        messages: whether builders can write to each other.
    """

    def __init__(
        self,
        site: Site,
        briefs: Mapping[int, str],
        actions: int,
        max_rounds: int,
        stock: int | None = None,
        messages: bool = False,
    ) -> None:
        self.base, self.stock, self.messages = site, stock, messages
        self.max_actions, self.max_rounds = actions, max_rounds
        rules = prompts.rules(site, max_rounds, stock, messages)
        self.builders = {seat: Builder(site, [rules, brief]) for seat, brief in briefs.items()}
        self.dialogue: list[tuple[int, str]] = []

    @property
    def working(self) -> list[int]:
        """The seats that have not handed in yet."""
        return [seat for seat, builder in self.builders.items() if not builder.finished]

    def listen(self, seat: int) -> str:
        """Return all that `seat` has been told since its last reply, and its copy."""
        builder = self.builders[seat]
        stock = None if self.stock is None else self.stock - builder.copy.spent_since(self.base)
        actions = self.max_actions - builder.actions
        return "\n\n".join([*builder.news, prompts.view(builder.copy, actions, stock)])

    def step(self, replies: Mapping[int, str]) -> None:
        """Play one round of `replies`, by seat, from which their thoughts have been taken out."""
        for seat in replies:
            self.builders[seat].news.clear()
        for seat, reply in replies.items():
            self._apply_reply(seat, reply)

    def _apply_reply(self, seat: int, reply: str) -> None:
        builder = self.builders[seat]
        before = builder.actions
        builder.replies += 1
        for text in tagged(reply, "message"):
            if not self.messages:
                builder.news.append(prompts.NO_MESSAGES)
            elif self._spend_action(builder):
                self.dialogue.append((seat, text[:MAX_MESSAGE]))
                self._tell_others(seat, f"{prompts.PARTNER_SAYS}\n{quoted(text[:MAX_MESSAGE])}")
        faults, garbled = [], False
        for order in tagged(reply, "build"):
            block, *names = order.replace(",", " ").split() or [""]
            for name in names or [""]:
                garbled |= block.lower() not in self.base.palette or not cell_named(name)
                if self._spend_action(builder):
                    faults.append(self._build(builder, block.lower(), name))
        builder.news += list(dict.fromkeys(filter(None, faults)))[:_FAULTS_TOLD]
        builder.unreadable += garbled
        if builder.actions == before and not ends_with(reply, DONE):
            self._spend_action(builder)
            if not ends_with(reply, WAIT):
                builder.unreadable += 1
                builder.news.append(prompts.NO_ACTION)
        spent = builder.actions >= self.max_actions
        builder.finished = ends_with(reply, DONE) or spent or builder.replies >= self.max_rounds
        if builder.finished and self.messages:
            self._tell_others(seat, prompts.PARTNER_FINISHED)

    def _build(self, builder: Builder, block: str, name: str) -> str | None:
        """Place one block, or return why not."""
        cell = cell_named(name)
        if block not in self.base.palette:
            return f"A build must begin with one of: {', '.join(self.base.palette)}."
        if cell is None or cell not in self.base:
            return "A build named no cell of the site. Write column and row together, as in C4."
        if not self.base.can_build(cell):
            return f"The {self.base[cell]} on {name.upper()} cannot be changed."
        built = builder.copy.edited({cell: block})
        if self.stock is not None and built.spent_since(self.base) > self.stock:
            return f"The stock ran out before {name.upper()}."
        builder.placed += block not in (GROUND, builder.copy[cell])
        builder.copy = built
        return None

    def _spend_action(self, builder: Builder) -> bool:
        allowed = builder.actions < self.max_actions
        builder.actions += allowed
        return allowed

    def _tell_others(self, seat: int, news: str) -> None:
        for other, builder in self.builders.items():
            if other != seat:
                builder.news.append(news)
