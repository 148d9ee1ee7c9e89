"""The replay window's layout: a header, the agents' cards, the map and the panels of words."""

from collections.abc import Sequence
from dataclasses import dataclass

from pygame import Rect, Surface

from craftworld.replay import Frame
from craftworld.text.wording import agent_name
from craftworld.viewer import theme
from craftworld.viewer.board import Standing
from craftworld.viewer.gauges import Gauge
from craftworld.viewer.screen.widgets import cards, header
from craftworld.viewer.screen.widgets.camera import OWN_VIEW, Camera
from craftworld.viewer.screen.widgets.map_view import MapView, Moment
from craftworld.viewer.screen.widgets.paint import GAP
from craftworld.viewer.screen.widgets.talk import Section, draw_log, draw_sections
from craftworld.viewer.screen.widgets.tasks import draw_board
from craftworld.viewer.story import ALL, MAIN, Story

_WIDTH_FOR_CARDS, _WIDTH_FOR_WORDS = 1060, 780  # a narrower picture does without them


@dataclass
class ViewOptions:
    """What the person who watches has chosen to see."""

    seat: int = 0  # the agent to follow
    zoom: int = theme.ZOOM
    own_view: bool = False  # fill the map with only what that agent sees
    sight: bool = False  # outline each agent's window on the map
    panels: bool = True
    filter: str = MAIN  # of the event list: see `Story.filters`
    log_scroll: int = 0
    thoughts_scroll: int = 0


class WatchLayout:
    """Places the map and the panels as `options` says, under a `subtitle` and any `goal`."""

    def __init__(self, options: ViewOptions, subtitle: str = "", goal: str = "") -> None:
        self.options, self.subtitle, self.goal = options, subtitle, goal
        self.log_rows: list[tuple[Rect, int]] = []
        self.log_hint = ""
        self.map = MapView(Camera())
        self.map_box = self.log_box = self.thoughts_box = Rect(0, 0, 0, 0)
        self.card_boxes: dict[int, Rect] = {}

    def draw_panels(
        self,
        target: Surface,
        box: Rect,
        frame: Frame,
        listed: Story,
        heading: str,
        thoughts: Sequence[Section] = (),
        gauges: Sequence[Gauge] = (),
        tasks: Sequence[Standing] = (),
    ) -> None:
        """Draw all but the map for `frame` in `box` on `target`, leaving `map_box` for `draw_map`.

        The event list shows the lines `listed`, under `heading`. `thoughts` fills the followed
        agent's panel, which is left out if there are none. `gauges` are as `draw_header` takes
        them, and `tasks` are a mission's.
        """
        options = self.options
        target.fill(theme.BACKGROUND, box)
        box = box.inflate(-2 * GAP, 0)
        header.draw_header(target, box, frame.agents[options.seat], self.subtitle, gauges)
        used = header.draw_goal(target, box, self.goal)
        box = Rect(box.left, box.top + used, box.width, box.height - used - GAP)
        self.log_rows = []
        self.card_boxes, self.log_box, self.thoughts_box = {}, Rect(0, 0, 0, 0), Rect(0, 0, 0, 0)

        if options.panels and target.width >= _WIDTH_FOR_CARDS:
            column = Rect(box.topleft, (cards.WIDTH, box.height))
            self.card_boxes = cards.draw_cards(target, column, frame.agents, options.seat)
            box = Rect(column.right + GAP, box.top, box.width - column.width - GAP, box.height)
        if options.panels and target.width >= _WIDTH_FOR_WORDS:
            width = max(target.width // (4 if self.card_boxes else 3), 290)
            column = Rect(box.right - width, box.top, width, box.height)
            self.log_box = draw_board(target, column, tasks, len(frame.agents))
            if thoughts:
                self._draw_thoughts(target, frame.step, thoughts)
            options.log_scroll, self.log_rows = draw_log(
                target,
                self.log_box,
                listed,
                frame.step,
                options.log_scroll,
                heading.upper(),
                self.log_hint,
                ahead=options.filter not in (MAIN, ALL),
            )
            box.width -= width + GAP
        self.map_box = box

    def draw_map(self, target: Surface, moment: Moment) -> None:
        """Draw `moment` in `map_box` on `target`."""
        options = self.options
        zoom = OWN_VIEW if options.own_view else options.zoom
        sight = options.sight and not options.own_view
        self.map.draw(target, self.map_box, moment, options.seat, zoom, sight)

    def _draw_thoughts(self, target: Surface, step: int, thoughts: Sequence[Section]) -> None:
        """Draw the followed agent's panel in the lower part of the event list's box."""
        options, whole = self.options, self.log_box.copy()
        self.log_box.height = whole.height * 45 // 100
        top = self.log_box.bottom + GAP
        self.thoughts_box = Rect(whole.left, top, whole.width, whole.bottom - top)
        heading = f"{agent_name(options.seat)} AT STEP {step}"
        options.thoughts_scroll = draw_sections(
            target, self.thoughts_box, heading, thoughts, options.thoughts_scroll
        )
