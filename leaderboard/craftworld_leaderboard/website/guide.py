"""What the site tells an entrant of each budget: whom it suits, its command, and what it costs."""

from typing import NamedTuple

from craftworld_leaderboard.protocol import Budget

MODEL = "openai/gpt-6-luna"  # the model that is priced


class Advice(NamedTuple):
    """One budget. Its figures are what `--dry-run` estimates for MODEL, with no ablation."""

    suits: str
    command: str  # for any TEAM, talking and muted
    model_command: str  # for a model, talking
    calls: int
    tokens: float
    dollars: int


GUIDE: dict[Budget, Advice] = {
    "signals": Advice(
        "Any entrant, be it a model, a policy or a script. Start here.",
        "missions TEAM --conditions none",
        "missions TEAM --no-messages",
        *(12_000, 50e6, 16),
    ),
    "missions": Advice(
        "Language models, which can plan together in words.",
        "",
        "missions TEAM",
        *(12_000, 56e6, 17),
    ),
    "full": Advice(
        "Trained policies and scripts. It is long, and so costly for a model.",
        "ablate TEAM --difficulty hard",
        "eval TEAM --difficulty hard",
        *(600_000, 3.5e9, 930),
    ),
    "sprint": Advice(
        "Strong models, to play the open world at a tenth of the full game's cost.",
        "ablate TEAM --difficulty hard --max-steps 1000",
        "eval TEAM --difficulty hard --max-steps 1000",
        *(60_000, 346e6, 93),
    ),
    "drills": Advice(
        "A new method or model, to see which kinds of teamwork it lacks.",
        "drills TEAM --conditions none",
        "drills TEAM",
        *(14_400, 56e6, 19),
    ),
    "drills-0": Advice(
        "Small models, which may score nothing elsewhere.",
        "drills TEAM --drill-level 0 --conditions none",
        "drills TEAM --drill-level 0",
        *(7_200, 28e6, 9),
    ),
}
