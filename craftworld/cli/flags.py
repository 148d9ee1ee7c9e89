"""Flags that several commands share."""

import functools
import inspect
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any

from typer import Option

from craftworld.cli.llm_flags import llm_flags
from craftworld.errors import UserError
from craftworld.settings import DRILL_NAMES, MISSION_NAMES, Settings

Json = Annotated[bool, Option("--json", help="Print one JSON object, and nothing else.")]
Out = Annotated[Path | None, Option(metavar="DIR", help="Keep results here. Run again to resume.")]
Resume = Annotated[
    bool, Option("--resume", help="Keep what --out holds, though the team cannot be checked.")
]
Label = Annotated[str | None, Option(metavar="NAME", help="The team's name in tables and plots.")]
Jobs = Annotated[
    int | None,
    Option(min=1, metavar="N", help="Episodes at once. Default: one a core, or 8 for LLMs."),
]
Episodes = Annotated[int, Option(metavar="N", help="How many episodes to play.")]
Seed = Annotated[
    int | None, Option(metavar="S", help="Episode i plays world S + i. Default: the protocol's.")
]

_DEFAULT = Settings.of()


def with_flags(**groups: Callable[..., Any]) -> Callable[[Callable[..., Any]], Callable[..., Any]]:
    """Replace each named parameter of a command with the flags of the function that makes it."""

    def decorate(command: Callable[..., Any]) -> Callable[..., Any]:
        flags = {name: inspect.signature(group).parameters for name, group in groups.items()}

        @functools.wraps(command)
        def with_groups(**given: Any) -> Any:
            made = {
                name: group(**{flag: given.pop(flag) for flag in flags[name]})
                for name, group in groups.items()
            }
            return command(**given, **made)

        parameters = [
            flag.replace(kind=flag.KEYWORD_ONLY)
            for name, own in inspect.signature(command).parameters.items()
            for flag in (flags[name].values() if name in flags else [own])
        ]
        with_groups.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
        with_groups.__annotations__ = {flag.name: flag.annotation for flag in parameters}
        return with_groups

    return decorate


def _setting(text: str, *names: str, metavar: str | None = None) -> Any:
    return Option(*names, help=text, metavar=metavar, rich_help_panel="Settings")


def unchecked_settings_flags(
    difficulty: Annotated[
        str | None,
        _setting(
            "none, easy, medium, hard, or a number from 0 to 1. "
            f"Default: hard in drills and missions, and otherwise {_DEFAULT.difficulty}.",
            metavar="LEVEL",
        ),
    ] = None,
    num_agents: Annotated[
        int | None,
        _setting("1 to 8. Default: a mission's, or the 3 that scores are for.", metavar="N"),
    ] = None,
    max_steps: Annotated[
        int, _setting("Steps after which an episode ends.", metavar="N")
    ] = _DEFAULT.max_steps,
    communication: Annotated[
        str, _setting("full, none, scrambled, noise, delay:N, drop:P or range:N.", metavar="MODE")
    ] = _DEFAULT.communication,
    signals: Annotated[
        int, _setting("Symbols on the channel, silence included.", metavar="N")
    ] = _DEFAULT.signals,
    shared_reward: Annotated[
        bool, _setting("Give every agent the team's reward.", "--shared-reward")
    ] = _DEFAULT.shared_reward,
    drill: Annotated[
        str | None, _setting(f"Play a drill: {', '.join(DRILL_NAMES)}.", metavar="NAME")
    ] = _DEFAULT.drill,
    drill_level: Annotated[
        int, _setting("0 to 9: how far from the task a drill starts.", metavar="N")
    ] = _DEFAULT.drill_level,
    mission: Annotated[
        str | None, _setting(f"Play a mission: {', '.join(MISSION_NAMES)}.", metavar="NAME")
    ] = _DEFAULT.mission,
    rules: Annotated[int, _setting("The rules version.", metavar="N")] = _DEFAULT.rules,
) -> dict[str, Any]:
    """Return the values of the settings' flags. One that is None is left for `Settings` to fill."""
    return {name: value for name, value in locals().items() if value is not None}


@with_flags(values=unchecked_settings_flags)
def settings_flags(values: dict[str, Any]) -> Settings:
    """Return the game's settings, given the `values` of their flags."""
    return Settings.of(**values)


@with_flags(llm=llm_flags)
def team_flags(
    llm: dict[str, Any],
    network: Annotated[
        list[str] | None,
        Option(metavar="FILE.py:CLASS", help="The code of a checkpoint's network, if it is yours."),
    ] = None,
    option: Annotated[
        list[str] | None,
        Option(metavar="KEY=VALUE", help="An option for a kind of team from another package."),
    ] = None,
) -> dict[str, Any]:
    """Return the options that the user gave, for `Context.options`."""
    given = llm | {"network": network}
    options = {
        key: value for key, value in given.items() if value is not None and value is not False
    }
    for pair in option or []:
        key, equals, value = pair.partition("=")
        if not key or not equals:
            raise UserError(f"bad --option {pair!r}: write it as KEY=VALUE")
        options[key.replace("-", "_")] = value
    return options
