"""Running coroutines from ordinary code."""

import asyncio
from collections.abc import Callable, Coroutine
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar

from craftworld.evaluation.teams.guards import refusing_exit

T = TypeVar("T")


class Loop:
    """An event loop. In a notebook, where one runs already, it gets a thread of its own."""

    def __init__(self) -> None:
        self._runner = asyncio.Runner()
        self._thread = ThreadPoolExecutor(1) if _loop_is_running() else None

    def run(self, coroutine: Coroutine[Any, Any, T]) -> T:
        """Run `coroutine` to its end, and return its result."""
        return self._call(self._runner.run, coroutine)

    def close(self) -> None:
        """End the loop, and its thread if it has one."""
        self._call(self._runner.close)
        if self._thread:
            self._thread.shutdown()

    def _call(self, function: Callable[..., T], *arguments: Any) -> T:
        # asyncio passes `sys.exit()` in an agent's own task to here, and not to what awaits it.
        with refusing_exit("an agent's task"):
            if self._thread:
                return self._thread.submit(function, *arguments).result()
            return function(*arguments)


def _loop_is_running() -> bool:
    try:
        asyncio.get_running_loop()
    except RuntimeError:
        return False
    return True
