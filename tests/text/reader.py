"""Reads an observation's text back into bytes, knowing only the public tables."""

import functools
import json
import re

import numpy as np

from craftworld import rules
from craftworld.rules.actions import Outcome
from craftworld.rules.constants import DAY_LENGTH, FACINGS, RUNES, VIEW_COLUMNS, VIEW_ROWS
from craftworld.rules.goods import TOOLS
from craftworld.rules.observation import OBSERVATION_SIZE, Bearing, Status, as_records
from craftworld.rules.tasks import Stage
from craftworld.rules.tiles import STATIONS
from craftworld.text.outcomes import outcome_text
from craftworld.text.scope import scope
from craftworld.text.wording import amount
from craftworld.turn import Message

PLACE = r"\((-?\d+),(-?\d+)\)(?: \d+[NS])?(?: \d+[EW])?(?: here)?"
AMOUNTS = {
    amount(good.name, count): (index, count)
    for index, good in enumerate(rules.GOODS)
    for count in range(1, good.most + 1)
}


def read(text):
    """Return the byte observation and the inbox that `text` describes."""
    observation = np.zeros(OBSERVATION_SIZE, np.uint8)
    reader = _Reader(text, as_records(observation)[()])
    reader.read_map()
    reader.read_self()
    reader.read_last_step()
    reader.read_teammates()
    reader.read_tasks()
    said = re.findall(r'^- agent_(\d) said (".*")$', text, re.MULTILINE)
    return observation, tuple(Message(int(seat), json.loads(words)) for seat, words in said)


class _Reader:
    def __init__(self, text, out):
        self.text = re.sub(r"(?m)^- agent_\d said .*\n", "", text)
        self.out = out
        heading = rf"Step (\d+)\. You are agent_(\d), a (\w+), at {PLACE} on (\w+), facing (\w+)"
        step, seat, role, x, y, self.ground, facing = re.match(heading, text).groups()
        self.step, self.seat, self.x, self.y = map(int, (step, seat, x, y))
        out.step, out.hour = self.step, self.step % DAY_LENGTH // 10
        out.seat, out.column, out.row = self.seat, self.x, self.y
        out.role, out.facing = rules.ROLES.index(role), FACINGS.index(facing)

    def line(self, label, separator=", "):
        found = _find(rf"(?m)^{label}: (.*)$", self.text, "")
        return [] if found in ("", "none", "empty") else found.split(separator)

    def items(self, label):
        return re.findall(r"- (.*)", _find(rf"(?m)^{label}:\n((?:- .*\n)*)", self.text, ""))

    def offset(self, x, y):
        return int(y) - self.y, int(x) - self.x

    def occupy(self, x, y, occupant, tile):
        south, east = self.offset(x, y)
        cell = south + VIEW_ROWS // 2, east + VIEW_COLUMNS // 2
        self.out.occupants[cell], self.out.tiles[cell] = rules.CREATURE[occupant], rules.TILE[tile]

    def read_map(self):
        key = dict(pair.split() for pair in self.line("Key", "; "))
        for row, marks in enumerate(re.findall(r"(?m)^y=-?\d+(.*)$", self.text)):
            self.out.tiles[row] = [
                rules.TILE.get(key[mark], 0) if mark in key else 0 for mark in marks.split()
            ]
        for creature in self.line("Creatures", "; "):
            name, x, y, tile = re.fullmatch(rf"(\w+) {PLACE} on (\w+)", creature).groups()
            self.occupy(x, y, name, tile)

    def read_self(self):
        out, text = self.out, self.text
        out.status = Status[_find(r"You are (ASLEEP|DOWN)", text, "UP")]
        self.occupy(self.x, self.y, _body(out.status), self.ground)
        out.floor, out.dark = int(_find(r"Floor (\d)", text)), "It is dark." in text
        out.kills_needed = int(_find(r"after (\d+) more kills", text))
        for name, count in re.findall(r"(\w+) (\d+)/\d+", *self.line("Vitals", "\n")):
            out.goods[rules.GOOD[name]] = int(count)
        for label in ("Pack", "Gear", "Traits"):
            for good, count in map(AMOUNTS.get, self.line(label, "; ")):
                out.goods[good] = count
        _read_dealings(" ".join(self.line("Your trade")), out)
        out.stations = sum(1 << STATIONS.index(name) for name in self.line("In reach"))
        out.legal = sum(1 << rules.ACTION[name] for name in self.line("Legal actions"))
        names = set(self.line("Team achievements"))
        if left := _find(r"(?m)^Team achievements: all down to floor \d, except: (.*)", text, ""):
            offered = scope(int(_find(r"all down to floor (\d)", text))).achievements
            names = {row.name for row in offered} - set(left.split(", "))
        earned = [row.name in names for row in rules.ACHIEVEMENTS]
        bits = np.packbits(earned, bitorder="little")
        out.achievements[: len(bits)] = bits

    def read_last_step(self):
        for line in self.line("Last action", "\n"):
            action, events = line.split(" -> ")
            self.out.action = rules.ACTION[action]
            self.out.hurt = int(_find(r"you took (\d+) damage", events))
            self.out.received = rules.GOOD[_find(r"gave you (\w+)", events, "health")]
            result = re.split(r"; you took|; a teammate gave", events)[0]
            phrase, _, gain = re.split(r" for (?:your )?1 ", result)[0].partition(", giving you ")
            outcome = _outcomes(rules.ACTION[action])[phrase]
            self.out.outcome, self.out.detail = (
                (Outcome.FUMBLED, 0) if gain == "nothing" else outcome
            )

    def read_teammates(self):
        lines = self.items("Teammates")
        for line in lines:
            seat, role, facts = re.fullmatch(r"agent_(\d), (\w+): (.*)", line).groups()
            mate = self.out.teammates[(int(seat) - self.seat - 1) % (len(lines) + 1)]
            mate.seat, mate.role = int(seat), rules.ROLES.index(role)
            mate.status = Status[_find(r"(ASLEEP|DOWN)", facts, "UP")]
            mate.signal = int(_find(rf"(?m)^- agent_{seat} signalled (\d+)", self.text))
            if away := _find(r"out of view (?:to the|on a floor) ([\w-]+)", facts, ""):
                mate.bearing = Bearing[away.upper().replace("-", "_")]
                continue
            x, y, tile = re.match(rf"{PLACE} on (\w+)", facts).groups()
            self.occupy(x, y, _body(mate.status), tile)
            mate.bearing, (mate.south, mate.east) = Bearing.IN_VIEW, self.offset(x, y)
            mate.facing = FACINGS.index(_find(r"facing (\w+)", facts))
            mate.health, mate.food = (
                int(_find(rf"{it} (\d+)", facts)) for it in ("health", "food")
            )
            for tool in TOOLS:
                held = [AMOUNTS[it][1] for it in facts.split(", ") if it in AMOUNTS and tool in it]
                mate[tool] = sum(held)
            _read_dealings(facts, mate)

    def read_tasks(self):
        secret = "".join(self.line("Only you see"))
        for task, line in zip(self.out.tasks, self.items("Tasks"), strict=False):
            where, facts = line.split(": ")
            places = [self.offset(*place) for place in re.findall(PLACE, where)]
            (task.south, task.east), (task.spot_south, task.spot_east) = places[0], places[-1]
            task.kind, task.agents = rules.TASK[where.split()[0]], int(_find(r"takes (\d)", facts))
            stage = _find(r"(\w+)", facts).upper()
            active = stage in ("OPEN", "ATTEMPT")
            task.stage = Stage.ACTIVE if active else Stage[stage]
            if end := int(_find(r"step (\d+)", facts)):
                task.timer = end - self.step + active
            task.progress = int(_find(r"(\d+)(?:% wounded| of \d+ right)", facts))
            task.goal = 100 if "wounded" in facts else int(_find(r"of (\d+) right", facts))
            task.tries = int(_find(r"(\d+) tries", facts))
            if "lane" in secret and places[-1] == (0, 0):
                first_lane = int(_find(r"are y=(\d+)", facts))
                self.out.secret = int(_find(r"y=(\d+)", secret)) - first_lane + 1
        if "rune" in secret:
            self.out.secret = RUNES.index(_find(r"rune_(\w+)", secret)) + 1


def _find(pattern, text, default="0"):
    found = re.search(pattern, text)
    return found[1] if found else default


def _body(status):
    return "downed_agent" if status == Status.DOWN else "agent"


def _read_dealings(text, trader):
    trader.request = rules.GOOD[_find(r"requests (\w+)", text, "health")]
    trader.offer = rules.GOOD[_find(r"offers (\w+)", text, "health")]


@functools.cache
def _outcomes(action):
    """The phrase book: each wording, and the first outcome and detail that give it."""
    book = {}
    for outcome in Outcome:
        for detail in range(len(rules.TILES)):
            try:
                book.setdefault(outcome_text(action, outcome, detail), (outcome, detail))
            except IndexError:
                break
    return book
