"""A resizable window. Open it on the main thread, as macOS demands."""

import os
import sys
from collections.abc import Iterator
from typing import Self

import pygame
from pygame import Surface

from craftworld.errors import UserError
from craftworld.viewer.atlas import atlas
from craftworld.viewer.screen.widgets.paint import sprite

_FRAME_RATE = 60
_LEAST_WIDTH, _LEAST_HEIGHT = 800, 600  # a smaller window shows a picture of this size, shrunk
_DRIVER = "SDL_VIDEODRIVER"
_LINUX_DISPLAYS = {"x11": "DISPLAY", "wayland": "WAYLAND_DISPLAY"}


class NoDisplay(UserError):
    """There is no screen to open a window on."""

    pass


class Window:
    """A window called `title`, of `size` in pixels. Draw on `canvas`, then call `show`."""

    def __init__(self, title: str, size: tuple[int, int]) -> None:
        _start_display()
        desktop = pygame.display.get_desktop_sizes()[0]
        if pygame.display.get_driver() != "dummy":
            size = min(size[0], desktop[0]), min(size[1], desktop[1])
        self._window = pygame.Window(title, size, resizable=True)
        self._window.set_icon(sprite(atlas().agents[0, 0, 0, 1], 4))
        self._clock = pygame.Clock()
        self._held: set[int] = set()
        self.canvas = Surface((0, 0))
        self._fit()

    def events(self) -> Iterator[pygame.Event]:
        """Yield what has happened, with the mouse's place given on the canvas."""
        for event in self._without_stale_repeats(pygame.event.get()):
            if event.type == pygame.WINDOWCLOSE:
                event = pygame.Event(pygame.QUIT)
            elif event.type == pygame.MOUSEWHEEL:
                event.pos = pygame.mouse.get_pos()
            if hasattr(event, "pos"):
                shrink = self.canvas.width / self._window.size[0]
                event.pos = round(event.pos[0] * shrink), round(event.pos[1] * shrink)
            yield event
        self._fit()

    def show(self) -> None:
        """Put the canvas on the screen."""
        screen = self._window.get_surface()
        same = screen.size == self.canvas.size
        screen.blit(self.canvas if same else pygame.transform.smoothscale(self.canvas, screen.size))
        self._window.flip()

    def wait(self, rate: float = _FRAME_RATE) -> float:
        """Wait so as to keep to `rate` frames a second. Return the seconds since the last frame."""
        return self._clock.tick(rate) / 1000

    def close(self) -> None:
        """Take the window off the screen."""
        self._window.destroy()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *fault: object) -> None:
        self.close()

    def _without_stale_repeats(self, events: list[pygame.Event]) -> Iterator[pygame.Event]:
        """pygame repeats a key until it sees its release, so a slow frame makes one tap many."""
        spent = {event.key for event in events if event.type == pygame.KEYUP}
        for event in events:
            if event.type == pygame.KEYUP:
                self._held.discard(event.key)
            elif event.type == pygame.KEYDOWN:
                if event.key in self._held and event.key in spent:
                    continue
                self._held.add(event.key)
                spent.add(event.key)
            yield event

    def _fit(self) -> None:
        width, height = (max(side, 1) for side in self._window.size)
        growth = min(max(_LEAST_WIDTH / width, _LEAST_HEIGHT / height, 1), 4)
        size = max(round(width * growth), _LEAST_WIDTH), max(round(height * growth), _LEAST_HEIGHT)
        if size != self.canvas.size:
            self.canvas = Surface(size, depth=32)


def _start_display() -> None:
    # Unless told, SDL tries every driver: some print complaints, and some have no screen.
    choosing = sys.platform == "linux" and not os.environ.get(_DRIVER)
    if choosing:
        drivers = [driver for driver, name in _LINUX_DISPLAYS.items() if os.environ.get(name)]
        if not drivers:
            raise NoDisplay("there is no display to open a window on (DISPLAY is not set)")
        os.environ[_DRIVER] = ",".join(drivers)
    try:
        pygame.display.init()
    except pygame.error as error:
        raise NoDisplay(f"there is no display to open a window on ({error})") from None
    finally:
        if choosing:
            del os.environ[_DRIVER]
