"""Small hand-built worlds, so that a test reads like its rule."""

import inspect

import numpy as np

from craftworld import rules
from craftworld.engine.space import FIRST_PLOT, plot_at
from craftworld.engine.state import ELITE_SLOT
from craftworld.engine.worldgen.whole import make_every_floor
from craftworld.rules import ACTION, CREATURE, CREATURES, GOOD, TASK, TASKS, TILE, TILES
from craftworld.rules import constants as rule
from craftworld.rules.actions import Outcome
from craftworld.rules.creatures import Temper
from craftworld.rules.observation import Status, as_records
from craftworld.rules.tasks import Method, Stage
from craftworld.settings import Settings
from craftworld.simulation.game import Game

ORIGIN = FIRST_PLOT + rule.PLOT_SIDE  # a drawing's first nine rows and columns are one plot
_TILE_OF = {tile.glyph: index for index, tile in enumerate(TILES)}
_TASK_OF = {TILE[task.tile]: task for task in TASKS if task.tile}
_SPOTS = {TILE[task.spot] for task in TASKS if task.spot}


class Scene:
    """A floor of bedrock but for a drawing, with at most one task. No creature comes by itself.

    A digit is a seat, `.` is ground, a keyword such as `m="ghoul"` names a creature or a tile, and
    any other character is a tile's glyph. `under` lays a tile beneath a seat. An agent starts
    facing whatever is drawn beside it, or else east.
    """

    def __init__(self, drawing, *, floor=0, seed=0, under=None, quiet=True, **keywords):
        legend = {key: keywords.pop(key) for key in list(keywords) if len(key) == 1}
        self.lines = inspect.cleandoc(drawing).split()
        seats = sum(glyph.isdigit() for glyph in "".join(self.lines))
        self.settings = Settings.of(**{"difficulty": "none", "num_agents": seats, **keywords})
        self.game = Game(self.settings, seed)
        self.depth, self.quiet, self.task = floor, quiet, None
        self._drawn_creatures = []
        if floor:
            make_every_floor(self.game._worlds)
        self._erase()
        for row, line in enumerate(self.lines, ORIGIN):
            for column, glyph in enumerate(line, ORIGIN):
                self._draw(row, column, glyph, legend.get(glyph), under or {})
        self._find_task()
        for seat in range(seats):
            self._face_what_is_beside(self.agent(seat))
        self.game.refresh()

    def step(self, *actions, signals=None, messages=None):
        """Play a step in which seats with no action wait, and return every seat's outcome."""
        names = [*actions, *["wait"] * (self.settings.num_agents - len(actions))]
        self.game.step([ACTION[name] for name in names], signals, messages)
        if self.quiet:
            self._send_newcomers_away()
        return [Outcome(seen["outcome"]) for seen in as_records(self.game.observations)]

    def wait(self, steps):
        for _ in range(steps):
            self.step()

    def give(self, *seats, **goods):
        """Set the goods of the given seats, or of all."""
        for seat in seats or range(self.settings.num_agents):
            for name, amount in goods.items():
                self.agent(seat).goods[GOOD[name]] = amount
        self.game.refresh()
        return self

    def cast(self, *roles):
        for seat, role in enumerate(roles):
            self.agent(seat).role = rules.ROLES.index(role)
        self.game.refresh()
        return self

    def face(self, seat, facing):
        self.agent(seat).facing = rule.FACINGS.index(facing)
        self.game.refresh()
        return self

    def knock_down(self, seat):
        agent = self.agent(seat)
        agent.status = Status.DOWN
        self.floor.occupants[agent.row, agent.column] = CREATURE["downed_agent"]
        return self.give(seat, health=0)

    def set_clock(self, step):
        self.game.world.team.step = self.game.steps = step
        self.game.refresh()
        return self

    @property
    def floor(self):
        return self.game.world.floors[self.depth]

    @property
    def creature(self):
        return self.floor.creatures[self._drawn_creatures[0]]

    @property
    def stage(self):
        return Stage(self.task.stage)

    @property
    def earned(self):
        return set(self.game.achievements())

    def agent(self, seat):
        return self.game.world.agents[seat]

    def seen(self, seat=0):
        return as_records(self.game.observations)[seat]

    def held(self, good, seat=0):
        return int(self.seen(seat)["goods"][GOOD[good]])

    def pack(self, seat=0):
        """Return all that a seat has some of, vitals aside."""
        amounts = zip(rules.GOODS, self.seen(seat)["goods"].tolist(), strict=True)
        return {good.name: n for good, n in amounts if n and good.section != "vitals"}

    def legal(self, action, seat=0):
        return bool(self.game.masks[seat, ACTION[action]])

    def tile(self, row, column):
        return TILES[self.floor.tiles[ORIGIN + row, ORIGIN + column]].name

    def picture(self):
        """Draw the scene as it is now, with a space between rows."""
        area = np.s_[ORIGIN : ORIGIN + len(self.lines), ORIGIN : ORIGIN + len(self.lines[0])]
        cells = np.array([tile.glyph for tile in TILES])[self.floor.tiles[area]]
        for (row, column), kind in np.ndenumerate(self.floor.occupants[area]):
            if kind:
                cells[row, column] = CREATURES[kind].glyph
        for seat in range(self.settings.num_agents):
            if (agent := self.agent(seat)).floor == self.depth:
                cells[agent.row - ORIGIN, agent.column - ORIGIN] = str(seat)
        return " ".join(map("".join, cells))

    def _erase(self):
        self.game.world.floors[0].occupants[:] = 0
        self.floor.tiles[:] = TILE["bedrock"]
        for part in ("occupants", "light", "creatures", "tasks"):
            self.floor[part][:] = 0

    def _draw(self, row, column, glyph, name, under):
        tile = TILE[rules.FLOORS[self.depth].ground]
        if glyph.isdigit():
            agent = self.agent(int(glyph))
            agent.floor, agent.deepest, agent.row, agent.column = (
                self.depth,
                self.depth,
                row,
                column,
            )
            self.floor.occupants[row, column] = CREATURE["agent"]
            tile = TILE.get(under.get(int(glyph)), tile)
        elif name in CREATURE:
            self._add_creature(row, column, CREATURES[CREATURE[name]])
        elif glyph != ".":
            tile = TILE[name] if name else _TILE_OF[glyph]
        self.floor.tiles[row, column] = tile

    def _add_creature(self, row, column, kind):
        is_elite = kind.temper == Temper.ELITE
        slot = ELITE_SLOT if is_elite else max([ELITE_SLOT, *self._drawn_creatures]) + 1
        self._drawn_creatures.append(slot)
        creature = self.floor.creatures[slot]
        creature.kind = self.floor.occupants[row, column] = CREATURE[kind.name]
        creature.row, creature.column = row, column
        creature.health, creature.pause = kind.health, kind.pause
        if is_elite:
            self.floor.lair_row, self.floor.lair_column = row, column
            self._add_task(TASKS[TASK[kind.name]], (row, column), (row, column))
            self.task.goal = 100

    def _find_task(self):
        places = np.argwhere(np.isin(self.floor.tiles, list(_TASK_OF)))
        spots = np.argwhere(np.isin(self.floor.tiles, list(_SPOTS)))
        for place in map(tuple, places):
            self._add_task(_TASK_OF[self.floor.tiles[place]], place, next(iter(spots), place))

    def _add_task(self, kind, place, spot):
        plot = getattr(plot_at, "py_func", plot_at)(*place)
        assert self.task is None
        self.task = task = self.floor.tasks[plot]
        task.kind, task.agents = TASK[kind.name], 2
        (task.row, task.column), (task.spot_row, task.spot_column) = place, spot
        if kind.method in (Method.RUNES, Method.CROSSING):
            task.goal = rule.CODE_LENGTH.at(self.settings.alpha)
            task.tries = rule.TRIES.at(self.settings.alpha)

    def _face_what_is_beside(self, agent):
        def is_drawn_thing(facing):
            south, east = rule.STEPS[facing]
            cell = agent.row + south, agent.column + east
            tile, occupant = TILES[self.floor.tiles[cell]], CREATURES[self.floor.occupants[cell]]
            is_bare = tile.group == "ground" or tile.name == "bedrock"
            return not is_bare or occupant.temper != Temper.NONE

        east = rule.FACINGS.index("east")
        agent.facing = next(filter(is_drawn_thing, (east, *range(len(rule.FACINGS)))), east)

    def _send_newcomers_away(self):
        for slot, creature in enumerate(self.floor.creatures):
            if not creature.kind and slot in self._drawn_creatures[1:]:
                self._drawn_creatures.remove(slot)
            if creature.kind and slot not in self._drawn_creatures:
                self.floor.occupants[creature.row, creature.column] = creature.kind = 0
                self.game.refresh()
