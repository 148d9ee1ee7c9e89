"""The map, with what a spectator needs to know written on it."""

import math
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import pygame
from pygame import Rect, Surface

from craftworld.rules import GOOD, GOODS, TASKS, TILE
from craftworld.rules.constants import RUNES, STEPS, VIEW_COLUMNS, VIEW_ROWS
from craftworld.rules.creatures import BOSS
from craftworld.rules.observation import Status
from craftworld.rules.tasks import Method, Stage
from craftworld.viewer import theme
from craftworld.viewer.art import CELL
from craftworld.viewer.atlas import MOST_CREW, atlas, seat_colour
from craftworld.viewer.board import Standing
from craftworld.viewer.knowers import sight_text
from craftworld.viewer.lines import Line
from craftworld.viewer.scene import Figure, Scene
from craftworld.viewer.screen.widgets.camera import OWN_VIEW, Camera
from craftworld.viewer.screen.widgets.labels import LabelPart, Labels, label, tag
from craftworld.viewer.screen.widgets.paint import bar, clipped, sprite
from craftworld.viewer.screen.widgets.tasks import draw_mark
from craftworld.viewer.screen.widgets.text import TextStyle, clamp
from craftworld.viewer.screen.widgets.world import WorldPainter, position
from craftworld.viewer.story import Story
from craftworld.viewer.words import spaced

_SPEECH = TextStyle(13, theme.DARK_INK)
_SECRET = TextStyle(12, theme.VIOLET, bold=True)
_ENDING = TextStyle(14, theme.DARK_INK, bold=True)
_BUBBLE_WIDTH, _BUBBLE_LINES = 200, 3
_BRIEF_BUBBLE = 130, 1
_MOST_TOASTS = 3


class Moment(NamedTuple):
    """All that the map needs to draw one instant."""

    scene: Scene
    before: Scene  # a step earlier, or the same again
    tween: float  # how far things have moved from `before`
    story: Story
    signals: Mapping[int, int]  # those that were heard, by sender
    standings: Sequence[Standing] = ()  # of a mission's tasks


class MapView:
    """Draws the part of a floor that `camera` chooses."""

    def __init__(self, camera: Camera) -> None:
        self.camera = camera
        self.cells: dict[int, Rect] = {}  # where each seat was last drawn
        self._painter = WorldPainter()

    def draw(
        self, target: Surface, box: Rect, moment: Moment, seat: int, zoom: int, sight: bool = False
    ) -> None:
        """Draw `moment` in `box` on `target`, following `seat`.

        `zoom` is as for `Camera.follow`. `sight` outlines each agent's view.
        """
        scene, before, tween, story, signals, standings = moment
        if before.floor != scene.floor:
            before = scene
        camera = self.camera
        camera.follow(box, zoom, scene, seat, scene.step - 1 + tween)
        picture = self._painter.paint(scene, before, tween, camera.source)
        resize = pygame.transform.scale if zoom else pygame.transform.smoothscale
        self.cells = {
            it.seat: camera.cell(*position(it, before, tween)) for it in scene.figures.values()
        }
        if not camera.box.contains(box):
            target.fill(theme.BACKGROUND, box)
        with clipped(target, box.clip(camera.box)) as frame:
            target.blit(resize(picture, camera.box.size), camera.box)
            if sight:
                self._outline_sight(target)
            shown = {seat: cell for seat, cell in self.cells.items() if cell.colliderect(frame)}
            labels = Labels(target, frame, list(shown.values()))
            _announce_ending(labels, frame, story.recent(scene.step, 1), shown != self.cells)
            _toast(labels, frame, story.recent(scene.step, theme.TOAST_STEPS))
            tasks = [(it, self._mark_task(target, labels, it)) for it in scene.tasks]
            for it in standings if scene.floor == 0 else ():
                cell = camera.cell(it.row, it.column)
                if not (it.finished and cell.collidedict(shown, True)):
                    labels.avoid(draw_mark(target, it, cell))
            for task, place in tasks:
                if place and (words := _task_words(task, scene)):
                    rank = "state" if task["stage"] in (Stage.ACTIVE, Stage.LOCKED) else "name"
                    picture = tag(words, theme.STAGE_COLOURS[task["stage"]], 11)
                    labels.add(rank, picture, place, theme.DARK_INK, below=True)
            for other, figure in scene.figures.items():
                if place := shown.get(other):
                    _mark_agent(target, labels, figure, place)
                else:
                    place = _point_to(labels, frame, figure, self.cells[other])
                if 0 < figure.secret <= len(RUNES):
                    _show_secret(labels, moment, figure, place)
            self._call_out(target, labels, moment, shown)
            talk = story.recent(scene.step, theme.BUBBLE_STEPS)
            if zoom == OWN_VIEW:
                talk = [it for it in talk if seat not in (*it.seats, *it.missed_by)]
            # What is heard from a knower now may be about the secret before this one.
            speakers = {seat: it for seat, it in shown.items() if not scene.figures[seat].secret}
            _speak(labels, talk, signals, speakers, seat)
            labels.finish()

    def _outline_sight(self, target: Surface) -> None:
        for seat, cell in self.cells.items():
            window = cell.scale_by(VIEW_COLUMNS, VIEW_ROWS)
            pygame.draw.rect(target, seat_colour(seat), window, 2, border_radius=4)

    def _mark_task(self, target: Surface, labels: Labels, task: Any) -> Rect | None:
        """Draw a task's badge and the line to its other end. Return its place, if in the frame."""
        rule, camera = TASKS[task["kind"]], self.camera
        cell = camera.cell(int(task["row"]), int(task["column"]))
        spot = camera.cell(int(task["spot_row"]), int(task["spot_column"]))
        if rule.spot and task["stage"] != Stage.SEALED:
            self._draw_dots(target, cell, spot, theme.STAGE_COLOURS[task["stage"]])
            labels.avoid(spot)
        if not cell.colliderect(target.get_clip()):
            return None
        if rule.name == BOSS:  # who is two cells tall
            cell = cell.union(cell.move(0, -cell.height))
        index = atlas().crews[task["stage"], min(task["agents"], MOST_CREW)]
        badge = sprite(index, math.ceil(camera.scale * 0.6))
        badge = badge.subsurface(badge.get_bounding_rect())
        place = badge.get_rect(midbottom=cell.midtop)
        if any(place.colliderect(it) for it in self.cells.values()):
            place.bottom = cell.bottom
        labels.avoid(target.blit(badge, place))
        labels.avoid(cell)
        return cell

    def _draw_dots(self, target: Surface, start: Rect, end: Rect, colour: theme.Colour) -> None:
        first, last = pygame.Vector2(start.center), pygame.Vector2(end.center)
        dots, size = round(3 * first.distance_to(last) / start.width), max(start.width // 10, 1)
        for dot in range(2, dots - 1):
            box = Rect(0, 0, size, size).move_to(center=first.lerp(last, dot / dots))
            if not box.collidedict(self.cells, True):
                target.fill(theme.DARK_INK, box.move(1, 1))
                target.fill(colour, box)

    def _call_out(
        self, target: Surface, labels: Labels, moment: Moment, shown: Mapping[int, Rect]
    ) -> None:
        """Show what last came of each agent's joint work, and ring those who took part."""
        scene, told = moment.scene, set[int]()
        active = scene.tasks[scene.tasks["stage"] == Stage.ACTIVE]
        for line in reversed(_not_outdated(moment.story.recent(scene.step, theme.CALLOUT_STEPS))):
            seats = [seat for seat in line.seats if seat in shown and seat not in told]
            if not seats or line.kind not in theme.CALLED_OUT:
                continue
            working = any(_gap(scene.figures[seats[0]], task) <= 1 for task in active)
            if working and line.kind == "failed" and line.step < scene.step:
                continue  # a later try got the task going
            told.update(seats)
            colour = theme.KIND_COLOURS[line.kind]
            if (age := scene.step - line.step + moment.tween) <= 2:
                for cell in map(shown.__getitem__, seats):
                    pygame.draw.circle(target, colour, cell.center, cell.width * (0.5 + age / 5), 3)
            style = TextStyle(13, theme.DARK_INK, bold=True)
            picture = label(((line.text,),), style, colour, theme.DARK_INK)
            labels.add("event", picture, shown[seats[0]], theme.DARK_INK, below=True)

    def mark_facing(self, target: Surface, box: Rect, figure: Figure) -> None:
        """Mark the cell that `figure` faces, on the map in `box` on `target`."""
        south, east = STEPS[figure.facing]
        cell = self.camera.cell(figure.row + south, figure.column + east)
        with clipped(target, box):
            target.blit(sprite(atlas().marks["facing"], int(self.camera.scale)), cell)


def _not_outdated(lines: Sequence[Line]) -> list[Line]:
    """Drop the failed tries at a task that has been finished since."""
    finished = {line.task: line.step for line in lines if line.kind == "finished"}
    return [it for it in lines if it.kind != "failed" or it.step > finished.get(it.task, -math.inf)]


def _task_words(task: Any, scene: Scene) -> list[LabelPart]:
    rule, stage = TASKS[task["kind"]], task["stage"]
    if stage == Stage.LOCKED:
        return [int(atlas().marks["padlock"]), str(task["timer"])]
    if stage == Stage.ACTIVE:
        done = f"{task['progress']}/{task['goal']} · " if rule.method != Method.HANDOVER else ""
        return [f"{done}{task['timer']} step{'s' * int(task['timer'] != 1)} left"]
    if all(_gap(it, task) > theme.NAMING_RANGE for it in scene.figures.values()):
        return []
    if stage == Stage.SEALED:
        return ["sealed"]
    if rule.method == Method.STRIKE:
        return [f"{spaced(rule.name)} {100 - int(task['progress'])}%"]
    cost = [part for good, n in rule.cost.items() for part in (f" {n}", _icon(GOOD[good]))]
    return [spaced(rule.name), *cost]


def _gap(figure: Figure, task: Any) -> int:
    return max(abs(figure.row - int(task["row"])), abs(figure.column - int(task["column"])))


def _mark_agent(target: Surface, labels: Labels, figure: Figure, cell: Rect) -> None:
    own = seat_colour(figure.seat)
    if cell.width < 2 * CELL:  # too small to find at a glance
        for colour, growth, width in ((theme.DARK_INK, 6, 4), (own, 5, 2)):
            pygame.draw.circle(target, colour, cell.center, cell.width / 2 + growth, width)
    share = figure.health / GOODS[GOOD["health"]].most
    if figure.status == Status.DOWN:
        labels.add("event", tag(["down"], theme.RED, rim=own), cell, own)
    elif share < 1:
        box = Rect(0, 0, cell.width * 3 // 4, 5).move_to(midtop=cell.midbottom)
        bar(target, box, share, theme.GREEN if share > 0.4 else theme.RED, theme.DARK_INK)
    if figure.hurt:
        labels.add("state", tag([f"−{figure.hurt}"], theme.RED, rim=own), cell, own)
    if figure.request:
        offer: list[LabelPart] = [", offers", *_named(figure.offer)] if figure.offer else []
        wish = tag(["wants", *_named(figure.request), *offer], own, 11, own)
        labels.add("state", wish, cell, own, below=True)


def _show_secret(labels: Labels, moment: Moment, figure: Figure, cell: Rect) -> None:
    is_lane = moment.scene.tiles[figure.row, figure.column] == TILE["lookout"]
    line = moment.story.latest_secret(figure.seat, moment.scene.step)
    text = line.text if line else sight_text(figure.secret, is_lane)  # a live move is yet to come
    rows: list[tuple[LabelPart, ...]] = [(it,) for it in clamp(text, _SECRET, _BUBBLE_WIDTH, 4)]
    if not is_lane:
        rows[0] = (int(atlas().runes[figure.secret]), " ", *rows[0])
    own = seat_colour(figure.seat)
    labels.add("secret", label(tuple(rows), _SECRET, theme.DARK_INK, own), cell, own)


def _speak(
    labels: Labels,
    lines: Sequence[Line],
    signals: Mapping[int, int],
    shown: Mapping[int, Rect],
    followed: int,
) -> None:
    said = {line.seats[0]: line.text for line in lines if line.kind == "message"}
    unheard = {line.seats[0] for line in lines if not line.text}
    crowded = sum(bool(said.get(seat)) for seat in shown) > theme.MOST_TALKERS
    for seat, cell in sorted(shown.items(), key=lambda it: it[0] != followed):
        room = _BRIEF_BUBBLE if crowded and seat != followed else (_BUBBLE_WIDTH, _BUBBLE_LINES)
        text = clamp(said.get(seat, ""), _SPEECH, *room)
        rows = text or ((f"signal {signals[seat]}",) if signals.get(seat) else ())
        own = seat_colour(seat)
        if rows:
            bubble = label(tuple((row,) for row in rows), _SPEECH, theme.PAPER, own)
            labels.add("message" if text else "signal", bubble, cell, own)
        elif seat in unheard:
            labels.add("signal", tag(["not heard"], theme.MUTED, 11, own), cell, own)


def _announce_ending(labels: Labels, frame: Rect, lines: Sequence[Line], pointers: bool) -> None:
    for line in lines:
        if line.kind in theme.ENDINGS:
            rows = tuple((row,) for row in clamp(line.text, _ENDING, frame.width - 40, 3))
            picture = label(rows, _ENDING, theme.KIND_COLOURS[line.kind], theme.DARK_INK)
            bottom = frame.bottom - (34 if pointers else 4)  # clear of any pointers to teammates
            labels.pin(picture, picture.get_rect(midbottom=(frame.centerx, bottom)))


def _toast(labels: Labels, frame: Rect, lines: Sequence[Line]) -> None:
    top = frame.top + 10
    for line in [it for it in lines if it.kind == "achievement"][-_MOST_TOASTS:]:
        picture = label(
            ((line.text,),), TextStyle(14, theme.GOLD, True), theme.DARK_INK, theme.GOLD
        )
        labels.pin(picture, picture.get_rect(topleft=(frame.left + 10, top)))
        top += picture.height + 4


def _point_to(labels: Labels, frame: Rect, figure: Figure, cell: Rect) -> Rect:
    """Show at the frame's edge which way a teammate lies, and return where."""
    angle = math.atan2(cell.centery - frame.centery, cell.centerx - frame.centerx)
    arrow = "→↘↓↙←↖↑↗"[round(angle / (math.pi / 4)) % 8]
    body = int(atlas().agents[figure.seat, figure.role, figure.status, figure.facing])
    picture = tag([body, arrow], seat_colour(figure.seat), 14)
    place = picture.get_rect(center=cell.center).clamp(frame.inflate(-8, -8))
    while place.collidelist([box for _, box in labels.placed]) >= 0:  # so as to hide no other
        place.x += 4 if cell.centerx < frame.centerx else -4
    labels.pin(picture, place)
    return place


def _named(good: int) -> list[LabelPart]:
    return [_icon(good), GOODS[good].name]


def _icon(good: int) -> int:
    return int(atlas().goods[good, 0])
