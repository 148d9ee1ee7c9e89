"""Writing pictures and videos of a replay. No display is needed."""

import contextlib
import io
import math
import subprocess
import tempfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path

import imageio_ffmpeg
import numpy as np
import pygame

from craftworld.errors import UserError
from craftworld.files import write_atomically
from craftworld.replay import Replay
from craftworld.viewer.screen.watch.layout import ViewOptions
from craftworld.viewer.screen.watch.renderer import ReplayRenderer

Advance = Callable[[], None]  # called for each picture

MOST_PICTURES = {".png": 2000, ".gif": 5000, ".mp4": 250_000}
_PALETTE_SAMPLES = 48
_ENDING_SECONDS = 2
_GIF = ["-lavfi", "paletteuse=dither=none:diff_mode=rectangle"]
_MP4 = ["-pix_fmt", "yuv420p", "-crf", "20", "-preset", "veryfast", "-movflags", "+faststart"]


class Exporter:
    """Writes pictures of `replay`, shown as `options` says, at `size` in pixels."""

    def __init__(self, replay: Replay, options: ViewOptions, size: tuple[int, int]) -> None:
        self._replay, self._options, self._size = replay, options, size

    def write_pngs(self, path: Path, steps: range, advance: Advance) -> list[Path]:
        """Write a PNG for each of `steps`, calling `advance` after each. Return the files.

        One step goes to `path`. Several have their numbers added to its name.
        """
        _check_count(path, len(steps))
        digits = len(str(steps[-1]))
        paths = [path.with_stem(f"{path.stem}-{step:0{digits}}") for step in steps]
        paths = paths if len(steps) > 1 else [path]
        for name, picture in zip(paths, self._pictures(steps, advance), strict=True):
            content = io.BytesIO()
            pygame.image.save(picture, content, "png")
            write_atomically(name, content.getvalue())
        return paths

    def write_video(
        self, path: Path, positions: Sequence[float], rate: int, advance: Advance
    ) -> None:
        """Write a GIF or an MP4 to `path`, at `rate` frames a second.

        It has a frame for each of `positions`, which are in steps. `advance` is called after each.
        """
        with tempfile.TemporaryDirectory() as folder:
            draft = Path(folder, f"video{path.suffix.lower()}")
            if draft.suffix == ".gif":
                # One palette for the whole video, so that what keeps still costs nothing.
                palette = Path(folder, "palette.png")
                stride = len(positions) // _PALETTE_SAMPLES + 1
                samples = self._pictures([*positions[::stride], positions[-1]])
                self._encode(samples, rate, ["-vf", "palettegen", "-update", "1", palette])
                options: list[str | Path] = ["-i", palette, *_GIF]
            else:
                options = ["-vf", "pad=ceil(iw/2)*2:ceil(ih/2)*2", *_MP4]
            self._encode(self._pictures(positions, advance), rate, [*options, draft])
            write_atomically(path, draft.read_bytes())

    def _pictures(
        self, positions: Iterable[float], advance: Advance = lambda: None
    ) -> Iterator[pygame.Surface]:
        renderer = ReplayRenderer(self._replay, self._options)
        canvas = pygame.Surface(self._size, depth=32)
        for position in positions:
            renderer.draw(canvas, canvas.get_rect(), position)
            yield canvas
            advance()

    def _encode(
        self, pictures: Iterable[pygame.Surface], rate: int, options: Sequence[str | Path]
    ) -> None:
        source = ["-f", "rawvideo", "-pix_fmt", "rgb24", "-s", "{}x{}".format(*self._size)]
        command = [imageio_ffmpeg.get_ffmpeg_exe(), "-v", "error", *source, "-r", str(rate)]
        with subprocess.Popen(
            [*command, "-i", "-", *options],
            stdin=subprocess.PIPE,
            stderr=subprocess.PIPE,
            bufsize=0,
        ) as ffmpeg:
            assert ffmpeg.stdin
            with contextlib.suppress(BrokenPipeError):  # its complaint says more
                for picture in pictures:
                    ffmpeg.stdin.write(pygame.image.tobytes(picture, "RGB"))
            complaint = ffmpeg.communicate()[1].decode(errors="replace").strip()
        if ffmpeg.returncode:
            raise UserError(f"ffmpeg could not make the video: {complaint.partition(chr(10))[0]}")


def video_positions(path: Path, steps: range, speed: float, rate: int, last: int) -> list[float]:
    """Return the position, in steps, at each frame of the video `path`.

    It shows `steps` at `speed` steps and `rate` frames a second. If they include the episode's
    `last` step it rests there, so that the ending can be read.
    """
    resting = _ENDING_SECONDS * rate if steps[-1] == last else 1
    _check_count(path, math.ceil((len(steps) - 1) * rate / speed) + resting)
    moving = np.arange(steps[0], steps[-1], speed / rate).round(6)
    return [*moving.tolist(), *[steps[-1]] * resting]


def _check_count(path: Path, count: int) -> None:
    if count > (most := MOST_PICTURES[path.suffix.lower()]):
        raise UserError(
            f"{path} would take {count:,} pictures, and the limit is {most:,}: choose fewer --steps"
        )
