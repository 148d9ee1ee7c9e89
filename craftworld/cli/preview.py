"""What `--dry-run` shows: an LLM team's prompt, and what a run would cost."""

from craftworld.cli.output import print_json, stdout, table
from craftworld.errors import UserError
from craftworld.evaluation.teams import Team
from craftworld.printable import escaped
from craftworld.settings import Settings


def print_preview(team: Team, settings: Settings, seed: int, episodes: int, json: bool) -> None:
    from craftworld.evaluation.episode import seats_of
    from craftworld.simulation.game import Game

    players = team.seated(settings.num_agents)
    observations = Game(settings, seed).observations
    seats = seats_of(players, settings, seed, observations)
    previews = {}
    for player in dict.fromkeys(players):
        own = [seat for seat in seats if players[seat.index] is player]
        if preview := player.preview(own, episodes, observations[own[0].index]):
            previews[player.name] = preview
    if not previews:
        raise UserError(f"--dry-run previews LLM teams, and {team.name} has no prompt to show")
    if json:
        print_json(previews)
        return
    for name, preview in previews.items():
        print("\n".join(map(escaped, str(preview.get("prompt", "")).splitlines())))
        estimates = table(escaped(name), "")
        for key, value in preview.items():
            if key != "prompt":
                estimates.add_row(key.replace("_", " ").capitalize(), _estimate_text(value))
        stdout.print(estimates)


def _estimate_text(value: object) -> str:
    if isinstance(value, int | float):
        return f"{value:,}" if isinstance(value, int) else f"{value:,.4f}"
    return "unknown" if value is None else escaped(value)
