"""Slow work, such as loading a model, beside a loop that goes on serving."""

import asyncio
import os
import sys
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

Result = TypeVar("Result")


def _give_way() -> None:
    if sys.platform == "linux":  # elsewhere, this would slow the whole process
        os.nice(10)


_threads = ThreadPoolExecutor(thread_name_prefix="background", initializer=_give_way)


async def in_background(work: Callable[..., Result], *arguments: object) -> Result:
    """On a thread of low priority. One of the usual priority may take half of the loop's core."""
    return await asyncio.get_running_loop().run_in_executor(_threads, work, *arguments)
