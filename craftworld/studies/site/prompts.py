"""What every builder is told, in either study."""

from craftworld.settings import MAX_MESSAGE
from craftworld.studies.site.grid import Site
from craftworld.studies.words import DONE, WAIT

COPY = "Your copy:"
PALETTE = "You may build: "
PARTNER_SAYS = "Your partner says:"
PARTNER_FINISHED = "Your partner has handed in its copy, and reads no more messages."
NO_MESSAGES = "There are no messages here, so yours went nowhere."
NO_ACTION = f"Your last reply held no action, and cost one. Use <build>wall C4</build> or {DONE}"
MESSAGES = (
    f"<message>TEXT</message> sends your partner up to {MAX_MESSAGE} characters for one action. "
    f"It arrives in the next round. {WAIT} lets a round pass, for one action."
)
_MEANINGS = (
    "Two landmarks are joined when an unbroken run of road, or of channel, touches a side of each. "
    "Runs go side to side, never diagonally. A bridge counts as both road and channel.\n"
    "A room is sealed by walls, boulders and exactly one door, with no gap even at a corner. The "
    "edge of the site seals nothing. Its cells, which include the enclosed thing's, hold nothing "
    "else but ground, road or bridge. The door has the room on one side and ground, road or bridge "
    "on the other."
)


def rules(site: Site, max_rounds: int, stock: int | None, messages: bool) -> str:
    """Return the rules of building on `site`. `max_rounds`, `stock` and `messages` are `Crew`'s."""
    lines = [
        "You are a builder, working in your own copy of a site. A cell is named by column and row, "
        "as in C4.",
        f"Symbols: {site.legend()}.",
        f"{PALETTE}{', '.join(site.palette)}. Those can also be built over, and building ground "
        "clears a cell. Nothing else can be changed.",
        _MEANINGS,
        "<build>wall C4 C5 D5</build> builds a wall on each of those cells, for one action a cell. "
        "A reply may hold many builds.",
    ]
    if messages:
        lines.append(MESSAGES)
    if stock is not None:
        lines.append(
            f"The whole site has a stock of {stock} blocks. Each cell that ends with a new block "
            "on it uses one, whoever built it."
        )
    lines.append(
        f"End a reply with {DONE} to hand in your copy. It is handed in anyway when your actions "
        f"run out, or after {max_rounds} replies."
    )
    return "\n".join(lines)


def view(copy: Site, actions: int, stock: int | None) -> str:
    """Return a builder's `copy`, with the `actions` and any `stock` that it has left."""
    left = "" if stock is None else f" Stock that you have not used: {stock}."
    return f"{COPY}\n{copy.picture()}\nActions left: {actions}.{left}"
