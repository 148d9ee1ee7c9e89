"""Ties the processes of a local Ray to the life of the one that started them."""

import atexit
import shutil
import signal
import subprocess
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress

import psutil


@contextmanager
def reaping(folder: str, stop_signals: Iterable[int]) -> Iterator[None]:
    """Have what starts in this context ignore `stop_signals`, and end only with this process.

    A scheduler signals every process of a job at once, and Ray's would leave before the run is
    saved. Their temporary `folder` is removed with them.
    """
    mask = getattr(signal, "pthread_sigmask", lambda *_: None)  # Windows has none
    before = mask(getattr(signal, "SIG_BLOCK", 0), stop_signals)
    others = set(psutil.Process().children(recursive=True))
    try:
        yield
    finally:
        started = set(psutil.Process().children(recursive=True)) - others
        command = [sys.executable, "-P", __file__, folder, *(str(it.pid) for it in started)]
        reaper = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.DEVNULL)
        atexit.register(reaper.poll)  # which keeps the pipe open for as long as this one lives
        mask(getattr(signal, "SIG_SETMASK", 0), before)


def _reap(folder: str, pids: Iterable[str]) -> None:
    processes = []
    for pid in pids:
        with suppress(psutil.Error):
            processes.append(psutil.Process(int(pid)))  # this cannot be mistaken for a later one
    sys.stdin.read()  # until the pipe's other end is gone, however that came about
    for process in processes:
        with suppress(psutil.Error):
            for each in (*process.children(recursive=True), process):
                each.kill()
    shutil.rmtree(folder, ignore_errors=True)


if __name__ == "__main__":
    _reap(sys.argv[1], sys.argv[2:])
