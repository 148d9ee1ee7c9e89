"""`craftworld play`."""

import itertools
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from craftworld.cli.flags import settings_flags, team_flags, with_flags
from craftworld.cli.watch import Size, parse_size
from craftworld.errors import UserError
from craftworld.evaluation.players import Context, ExternalPlayer
from craftworld.evaluation.teams.team import Team
from craftworld.files import write_atomically
from craftworld.printable import escaped
from craftworld.settings import Settings
from craftworld.viewer.screen import require_pygame

HUMAN = "human"


@with_flags(settings=settings_flags, options=team_flags)
def play(
    settings: Settings,
    options: dict[str, Any],
    team: Annotated[
        str,
        Argument(metavar="TEAM", help="One name for all your teammates, or one for each."),
    ] = "scripted",
    seat: Annotated[int, Option(min=0, metavar="N", help="Your seat.")] = 0,
    seed: Annotated[
        int | None, Option(metavar="S", help="The world. Default: a new one each time.")
    ] = None,
    out: Annotated[
        Path | None, Option(metavar="FILE", help="The replay to write. Default: play-1.replay, ...")
    ] = None,
    pace: Annotated[
        float,
        Option(min=0, max=30, metavar="N", help="Steps a second; at 0 each step waits for you."),
    ] = 0,
    size: Size = "1280x800",
) -> None:
    """Take a seat by keyboard, beside any team, and keep the replay."""
    require_pygame()
    from craftworld.evaluation.play.episode import Episode
    from craftworld.replay.simulate import write_replay
    from craftworld.simulation.seeds import seed_after
    from craftworld.viewer.ending import record_ending
    from craftworld.viewer.screen.play.controls import Controls
    from craftworld.viewer.screen.window import Window
    from craftworld.viewer.session import Session

    seat, mates = _seating(team, seat, settings.num_agents)
    players = Team([*mates[:seat], ExternalPlayer(HUMAN), *mates[seat:]], Context(None, options))
    path = _replay_path(out)
    with Window("craftworld", parse_size(size)) as window:
        episode = Episode(players, settings, seed_after(None) if seed is None else seed)
        session = Session(episode, seat)
        try:
            Controls(session, pace).run(window)
        finally:  # a teammate's fault, or Ctrl+C, must not lose the game so far
            if (record := episode.record()).steps:
                write_replay(path, record)
                scores = ", ".join(f"{k.title()} {v:.1f}%" for k, v in record.score.items())
                result = f"{record.steps} steps: {scores}"
                if settings.drill or settings.mission:
                    result = record_ending(session.me, record).text
                print(escaped(f"{result}. Wrote {path}"))
            session.close()


def _seating(team: str, seat: int, seats: int) -> tuple[int, list[str]]:
    """Return the person's seat and the others' names. A list of all seats has one `human`."""
    if seat >= seats:
        raise UserError(f"bad --seat {seat}: the seats are 0 to {seats - 1}")
    names = [name.strip() for name in team.split(",")]
    if len(names) == seats and names.count(HUMAN) == 1:
        seat = names.index(HUMAN)
        del names[seat]
    elif len(names) == 1:
        names *= seats - 1
    if len(names) != seats - 1 or HUMAN in names:
        raise UserError(
            f"bad team {team!r}: give one name for all {seats - 1} teammates, or one for each"
        )
    return seat, names


def _replay_path(out: Path | None) -> Path:
    """Return a path that is free and can be written, before any play is spent on it."""
    numbered = (Path(f"play-{number}.replay") for number in itertools.count(1))
    path = out or next(it for it in numbered if not it.exists())
    if path.exists():
        raise UserError(f"{path} exists: give --out the name of a new file")
    write_atomically(path, b"")
    path.unlink()
    return path
