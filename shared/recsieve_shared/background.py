"""Slow work, such as loading a model, beside a loop that goes on serving."""

import asyncio
import os
import sys
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

Result = TypeVar("Result")

_RUN_SECONDS, _PAUSE_SECONDS = 0.0005, 0.002
_MOST_PAUSES = 300  # work that needs more is compiling kernels, and would take minutes


def _give_way() -> None:
    if sys.platform == "linux":  # elsewhere, this would slow the whole process
        os.nice(10)


_threads = ThreadPoolExecutor(thread_name_prefix="background", initializer=_give_way)


async def in_background(work: Callable[..., Result], *arguments: object) -> Result:
    """On a thread of low priority. One of the usual priority may take half of the loop's core."""
    return await asyncio.get_running_loop().run_in_executor(_threads, work, *arguments)


async def with_pauses(work: Callable[[], Result]) -> Result:
    """For work that can't be sliced. While a thread runs Python, requests take twice as long and begin to queue."""

    def paced() -> Result:
        pauses, due = 0, time.perf_counter() + _RUN_SECONDS

        def at_each_call(*_: object) -> None:
            nonlocal pauses, due
            if time.perf_counter() > due:
                time.sleep(_PAUSE_SECONDS)
                pauses, due = pauses + 1, time.perf_counter() + _RUN_SECONDS
                if pauses == _MOST_PAUSES:
                    sys.setprofile(None)

        sys.setprofile(at_each_call)
        try:
            return work()
        finally:
            sys.setprofile(None)

    return await in_background(paced)
