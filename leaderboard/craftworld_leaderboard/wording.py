"""Wording that the site and the terminal share."""

# Entrants report these themselves.
FIGURES = {
    "parse_rate": "Parse rate",
    "tokens": "Tokens",
    "cost": "Cost",
    "training_steps": "Training steps",
}


def condition_text(communication: str) -> str:
    return {"full": "talking", "none": "muted"}.get(communication, communication)


def figure_text(name: str, value: float | None) -> str:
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
