"""Setting any text in a box: a font for each character, wrapping and shortening."""

import functools
import itertools
import re
import unicodedata
import warnings
from collections.abc import Iterator
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple

import pygame
import pygame.freetype

from craftworld.printable import one_line, printable
from craftworld.viewer.theme import INK, Colour

# The system's fonts that are tried for a character that DejaVu lacks
_FALLBACKS = (
    *("notosanscjksc", "notosanscjkjp", "notosanssc", "wenquanyimicrohei", "droidsansfallback"),
    *("microsoftyahei", "malgungothic", "nirmalaui", "segoeuisymbol", "segoeuiemoji"),
    *("pingfangsc", "applesdgothicneo", "arialunicodems", "notosanssymbols2", "symbola"),
)
_RIGHT_TO_LEFT = {"R": "Hebr", "AL": "Arab"}  # bidirectional class -> script
_PIECES = re.compile(r"\n|[^ \n]{1,200} *| +")


class TextStyle(NamedTuple):
    """A size in pixels, a colour and a weight."""

    size: int = 13
    colour: Colour = INK
    bold: bool = False

    @property
    def height(self) -> int:
        """The height of a line, in pixels."""
        return self.size * 4 // 3 + 1


@functools.lru_cache(maxsize=2048)
def render(line: str, style: TextStyle) -> pygame.Surface:
    """Return a picture of one printable `line` in `style`. It is always `style.height` tall."""
    runs = []
    for path, script, text in _runs(line, style.bold):
        font = _font(path, style.size, script)
        if font.size(text)[0]:
            runs.append((font.render(text, True, style.colour), font.get_ascent()))
    picture = pygame.Surface((sum(run.width for run, _ in runs), style.height), pygame.SRCALPHA)
    left = 0
    for run, ascent in runs:
        picture.blit(run, (left, style.size - ascent), special_flags=pygame.BLEND_RGBA_MAX)
        left += run.width
    return picture


def width(line: str, style: TextStyle) -> int:
    """Return about how many pixels wide `line` is in `style`."""
    return sum(_advance(char, style.size, style.bold) for char in line)


def wrap(text: str, style: TextStyle, most: int) -> Iterator[str]:
    """Yield `text` as printable lines at most `most` pixels wide in `style`, as they are read."""
    line, used = "", 0
    for match in _PIECES.finditer(_printable(text)):
        word = match[0]
        if word == "\n":
            yield line.rstrip()
            line, used = "", 0
            continue
        for piece in [word] if width(word.rstrip(), style) <= most else word:
            if line and used + width(piece.rstrip(), style) > most:
                yield line.rstrip()
                line, used = "", 0
            line, used = line + piece, used + width(piece, style)
    if line.strip():
        yield line.rstrip()


@functools.lru_cache(maxsize=1024)
def clamp(text: str, style: TextStyle, most: int, lines: int) -> tuple[str, ...]:
    """Return `text` as at most `lines` lines of `most` pixels in `style`, spaces folded."""
    kept = list(itertools.islice(wrap(one_line(text), style, most), lines + 1))
    if len(kept) > lines:
        kept[lines - 1 :] = [shorten(" ".join(kept[lines - 1 :]) + "…", style, most)]
    return tuple(kept)


@functools.lru_cache(maxsize=1024)
def shorten(text: str, style: TextStyle, most: int) -> str:
    """Return `text` as one line at most `most` pixels wide in `style`, ending in "…" if cut."""
    line = one_line(text)
    if width(line, style) <= most:
        return line
    ends = itertools.accumulate(width(char, style) for char in line)
    room = most - width("…", style)
    return line[: sum(1 for _ in itertools.takewhile(lambda end: end <= room, ends))] + "…"


_printable = functools.lru_cache(maxsize=64)(printable)


def _runs(line: str, bold: bool) -> list[tuple[Path, str, str]]:
    """Split a line where its font or direction changes, in the order in which it is drawn."""
    if line.isascii():
        return [(_dejavu(bold), "", line)]
    runs: list[tuple[Path, str, str]] = []
    for char in line:
        path, script = _path(char, bold), _RIGHT_TO_LEFT.get(unicodedata.bidirectional(char), "")
        follows = char == " " or unicodedata.combining(char)
        if runs and (follows or runs[-1][:2] == (path, script)):
            runs[-1] = (*runs[-1][:2], runs[-1][2] + char)
        else:
            runs.append((path, script, char))
    return runs[::-1] if runs[0][1] else runs


@functools.cache
def _advance(char: str, size: int, bold: bool) -> int:
    if unicodedata.combining(char):
        return 0
    return -(-_font(_path(char, bold), size).size(char * 4)[0] // 4)


@functools.cache
def _path(char: str, bold: bool) -> Path:
    if char.isascii() or _covers(_dejavu(bold), char):
        return _dejavu(bold)
    script = unicodedata.name(char, "?").split()[0].lower()
    for name in (f"notosans{script}", *_FALLBACKS):
        if (path := _system_font(name)) and _covers(path, char):
            return path
    return _dejavu(bold)  # which draws an empty box


@functools.cache
def _dejavu(bold: bool) -> Path:
    """Matplotlib ships this font, so text looks the same everywhere."""
    spec = find_spec("matplotlib")
    assert spec and spec.origin
    return Path(spec.origin).parent / f"mpl-data/fonts/ttf/DejaVuSans{'-Bold' * bold}.ttf"


@functools.cache
def _system_font(name: str) -> Path | None:
    with warnings.catch_warnings(action="ignore"):  # it warns of each font that is not there
        found = pygame.font.match_font(name)
    return Path(found) if found else None


def _covers(path: Path, char: str) -> bool:
    return _outlines(path).get_metrics(char) != [None]


@functools.cache
def _outlines(path: Path) -> pygame.freetype.Font:
    _start()
    return pygame.freetype.Font(path, 12)


@functools.cache
def _font(path: Path, size: int, right_to_left: str = "") -> pygame.Font:
    _start()
    font = pygame.Font(path, size)
    if right_to_left:
        font.set_script(right_to_left)
        font.set_direction(pygame.DIRECTION_RTL)
    return font


def _start() -> None:
    pygame.font.init()
    pygame.freetype.init()
    # Fonts do not outlive `pygame.quit()`, which other environments call as they close.
    pygame.register_quit(_font.cache_clear)
    pygame.register_quit(_outlines.cache_clear)
