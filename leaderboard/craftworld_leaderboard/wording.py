"""Wording that the site and the terminal share."""

from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from craftworld_leaderboard.submission import Submission


class Method(NamedTuple):
    """An algorithm of `craftworld train`."""

    short: str
    long: str
    meaning: str


METHODS = {
    "ippo": Method("IPPO", "independent PPO", "each agent learns from its own view"),
    "mappo": Method("MAPPO", "multi-agent PPO", "in training, its critic sees the whole team"),
    "hypermarl": Method("HyperMARL", "PPO with a hypernetwork", "each role has its own weights"),
    "pqn-vdn": Method(
        "PQN-VDN",
        "a parallelised Q-network with value decomposition",
        "it learns the sum of the agents' values",
    ),
}
# Entrants report these themselves.
FIGURES = {
    "parse_rate": "Parse rate",
    "tokens": "Tokens",
    "cost": "Cost",
    "training_steps": "Training steps",
}
MEANINGS = {
    "total": "Base and Coordination together.",
    "base": "What one agent could do alone.",
    "coordination": "What takes a team: the six families.",
    "score": "The share of all drills won.",
    "mission_score": "The share of both missions' tasks finished.",
    "trio": "Three agents have 200 steps.",
    "sextet": "Six agents have 100 steps.",
    "sync": "Work one tile on the same step.",
    "handover": "One starts a job, and another finishes it in time.",
    "construction": "Pool more goods than one agent can carry, and build.",
    "supply": "Trade, feed, equip and revive each other.",
    "combat": "Strike an armoured creature together.",
    "information": "Tell a teammate what only you can see.",
}
# The aids of `craftworld train`
AID_MEANINGS = {
    "drill": "it trained on one drill",
    "drills": "it trained on drills",
    "adaptive_levels": "drills began easy, and grew harder as it won",
    "shaping": "drills paid it for progress",
    "wrong_answer_penalty": "a wrong answer in a drill cost it reward",
    "speaker_loss": "a loss tied its signals to the secret that it saw",
    "listener_loss": "a loss taught it to predict a teammate's secret",
    "rally_share": "in some worlds its team was moved to tasks",
    "disguise_share": "its drills were made to look like the ordinary game",
    "team_bonus": "each of the team's points paid every agent",
    "task_bonus": "the ordinary game paid it for progress on tasks",
    "pack_bonus": "it was paid for gathering goods and gear",
    "closeness_bonus": "it was paid for staying near its teammates",
    "tour_bonus": "it was paid for exploring",
    "post_bonus": "it was paid for taking up its place at a task",
    "crew_bonus": "a task paid a bonus to the crew that finished it",
    "repeat_penalty": "achievements that the team already had paid it less",
}
TRACK_MEANINGS = {
    "llm": (
        "large language models, which play in text, all with the same prompt. A model's name "
        "is litellm's, in which openai/ may mean any server that has OpenAI's API"
    ),
    "marl": "policies trained by multi-agent reinforcement learning",
    "scripted": "players that follow written rules",
    "other": "runs that are ranked apart, such as those with a changed prompt or a mixed team",
}


def condition_text(communication: str) -> str:
    """Return the setting `communication` in a plain word, where there is one."""
    return {"full": "talking", "none": "muted", "no-messages": "signals alone"}.get(
        communication, communication
    )


def condition_meaning(communication: str) -> str:
    """Return a sentence on what the setting `communication` does to messages and signals."""
    mode, _, amount = communication.partition(":")
    meaning = {
        "full": "everything that an agent sends reaches its teammates on the next step",
        "none": "nothing that an agent sends arrives",
        "scrambled": "teammates hear when an agent speaks, but not what it says",
        "noise": "teammates can tell neither what an agent says nor when it speaks",
        "shuffled": "an agent hears what its teammates sent in another world",
        "no-messages": "agents send signals, and no text",
        "delay": f"all that an agent sends arrives {amount} steps late",
        "drop": f"what an agent sends in a step is lost with chance {amount}",
        "range": f"what an agent sends carries only {amount} tiles",
    }[mode]
    return f"{condition_text(communication).capitalize()}: {meaning}."


def model_text(model: str) -> str:
    """Return the name of a `model`, spelt out if it is one of METHODS."""
    return METHODS[model].long if model in METHODS else model


def count_text(count: int, noun: str) -> str:
    """Return `count` with its `noun`, which takes an s in the plural."""
    return f"{count:,} {noun}{'s' * (count != 1)}"


def measure_text(measure: str) -> str:
    """Return the heading for `measure`, which is a score, a family or a drill."""
    return "Drill score" if measure == "score" else measure.replace("_", " ").capitalize()


def figure_text(name: str, value: float | None) -> str:
    """Return `value` in short, as suits the figure `name` of FIGURES. None becomes a dash."""
    if value is None:
        return "–"
    if name == "parse_rate":
        return f"{value:.1%}"
    if name == "cost":
        return "<$0.01" if 0 < value < 0.005 else f"${value:,.2f}"
    for size, suffix in ((1e12, "T"), (1e9, "B"), (1e6, "M"), (1e3, "k")):
        if value >= size * 0.9995:
            return f"{value / size:.3g}{suffix}"
    return f"{value:.0f}"


def left_out_text(entry: "Submission") -> str:
    """Return a sentence on the text that did not fit in `entry`, or nothing if all of it did."""
    parts = [f"the {kind} of {len(labels)}" for kind, labels in entry.left_out if labels]
    if not parts:
        return ""
    return (
        f"To fit the size limit, {' and '.join(parts)} of its {entry.episodes} episodes were "
        "left out. Every action is kept, and no score changes."
    )
