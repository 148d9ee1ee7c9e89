"""The watcher's layout: a header, the agents' cards, the map and the panels of words."""

from collections.abc import Sequence
from dataclasses import dataclass

from pygame import Rect, Surface

from craftworld.replay import Frame
from craftworld.text.wording import agent_name
from craftworld.viewer import theme
from craftworld.viewer.screen.widgets import cards, header
from craftworld.viewer.screen.widgets.camera import Camera
from craftworld.viewer.screen.widgets.map_view import MapView, Moment
from craftworld.viewer.screen.widgets.paint import GAP
from craftworld.viewer.screen.widgets.talk import Section, draw_log, draw_sections

_WIDTH_FOR_CARDS, _WIDTH_FOR_WORDS = 1060, 780  # a narrower picture does without them


@dataclass
class ViewOptions:
    """What the watcher has chosen to see."""

    seat: int = 0
    zoom: int = 3
    sight: bool = False  # outline each agent's window on the map
    panels: bool = True
    log_scroll: int = 0
    thoughts_scroll: int = 0


class WatchLayout:
    def __init__(self, options: ViewOptions, subtitle: str = "") -> None:
        self.options, self.subtitle = options, subtitle
        self.map = MapView(Camera())
        self.map_box = self.log_box = self.thoughts_box = Rect(0, 0, 0, 0)
        self.card_boxes: dict[int, Rect] = {}

    def draw_panels(
        self,
        target: Surface,
        box: Rect,
        frame: Frame,
        moment: Moment,
        thoughts: Sequence[Section] = (),
    ) -> None:
        """Draw what changes only from step to step, and leave `map_box` for `draw_map`."""
        options = self.options
        target.fill(theme.BACKGROUND, box)
        box = box.inflate(-2 * GAP, 0)
        header.draw_header(target, box, frame.agents[options.seat], self.subtitle)
        box = Rect(box.left, box.top + header.HEIGHT, box.width, box.height - header.HEIGHT - GAP)
        self.card_boxes, self.log_box, self.thoughts_box = {}, Rect(0, 0, 0, 0), Rect(0, 0, 0, 0)

        if options.panels and target.width >= _WIDTH_FOR_CARDS:
            column = Rect(box.topleft, (cards.WIDTH, box.height))
            self.card_boxes = cards.draw_cards(target, column, frame.agents, options.seat)
            box = Rect(column.right + GAP, box.top, box.width - column.width - GAP, box.height)
        if options.panels and target.width >= _WIDTH_FOR_WORDS:
            width = max(target.width // (4 if self.card_boxes else 3), 290)
            self._draw_words(
                target, Rect(box.right - width, box.top, width, box.height), moment, thoughts
            )
            box.width -= width + GAP
        self.map_box = box

    def draw_map(self, target: Surface, moment: Moment) -> None:
        self.map.draw(
            target, self.map_box, moment, self.options.seat, self.options.zoom, self.options.sight
        )

    def _draw_words(
        self, target: Surface, box: Rect, moment: Moment, thoughts: Sequence[Section]
    ) -> None:
        options, step = self.options, moment.scene.step
        self.log_box = box.copy()
        if thoughts:
            self.log_box.height = box.height * 45 // 100
            top = self.log_box.bottom + GAP
            self.thoughts_box = Rect(box.left, top, box.width, box.bottom - top)
            heading = f"{agent_name(options.seat)} AT STEP {step}"
            options.thoughts_scroll = draw_sections(
                target, self.thoughts_box, heading, thoughts, options.thoughts_scroll
            )
        options.log_scroll = draw_log(target, self.log_box, moment.story, step, options.log_scroll)
