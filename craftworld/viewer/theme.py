"""The colours and timings that the window and the browser's trace share."""

from craftworld.rules.constants import ANSWER_STEPS
from craftworld.rules.tasks import Stage

Colour = tuple[int, int, int]

BACKGROUND = (16, 15, 24)
PANEL = (28, 27, 41)
RAISED = (45, 44, 64)
INK = (232, 232, 242)
MUTED = (152, 152, 176)
PAPER = (252, 249, 240)
DARK_INK = (26, 20, 35)
GOLD = (255, 205, 84)
GREEN = (128, 222, 124)
RED = (255, 104, 112)
ORANGE = (255, 160, 92)
BLUE = (112, 184, 255)
VIOLET = (208, 160, 255)

KIND_COLOURS = {
    "achievement": GOLD,
    "finished": GREEN,
    "failed": ORANGE,
    "downed": RED,
    "revived": GREEN,
    "trade": VIOLET,
    "floor": BLUE,
    "secret": VIOLET,
    "message": INK,
    "signal": INK,
    # How an episode ended
    "won": GREEN,
    "lost": RED,
    "stopped": INK,
}
ENDINGS = ("won", "lost", "stopped")
# The kinds of line that the event list can be narrowed to
FILTERS = {
    "finished": "Joint successes",
    "failed": "Failed joint tries",
    "achievement": "Achievements",
    "trade": "Trades",
    "downed": "Agents down",
    "floor": "Changes of floor",
    "secret": "Secrets",
    "message": "Messages",
    "signal": "Signals",
}
REPEAT_STEPS = 20  # the event list folds a line into its twin, if that is at most this much older
# The events that a timeline marks, from its top lane down
TIMELINE = {
    "achievement": "achievement",
    "finished": "joint success",
    "failed": "failed joint try",
    "downed": "downed",
}
CALLED_OUT = ("finished", "failed", "trade", "revived")  # the events that the map shows
SCORE_COLOURS = {"base": BLUE, "coordination": GOLD, "total": GREEN}
VITAL_COLOURS = {"health": RED, "food": ORANGE, "drink": BLUE, "energy": GOLD, "mana": VIOLET}
STAGE_COLOURS = {Stage.READY: INK, Stage.LOCKED: RED, Stage.ACTIVE: GREEN, Stage.SEALED: MUTED}

# Steps for which the map shows each
BUBBLE_STEPS = 8
CALLOUT_STEPS = 6
TOAST_STEPS = 14
SECRET_STEPS = max(ANSWER_STEPS) + 1

SPEEDS = (1, 2, 4, 8, 16, 32, 64, 128, 256)  # steps a second
SPEED = 8
ZOOM = 3  # screen pixels to a pixel of art

# What the map's labels say, from the first to be placed to the last. The last are left out sooner.
LABEL_RANKS = ("secret", "event", "state", "message", "signal", "name")
LABEL_REACH = (7, 16, 30, 48, 72, 100)  # pixels from its subject at which a label is tried
# What counts against a place, in pixels of distance
LABEL_COSTS = {"covers": 25, "crosses": 60, "misleads": 80}
MOST_LABEL_COST = {"signal": 130, "name": 35}
MOST_TALKERS = 3  # with more messages than this on the map, only the followed agent's gets 3 lines

PHASE_STEPS = 3  # for each picture of water and flames
NAMING_RANGE = 4  # tiles from an agent within which the map names a task
