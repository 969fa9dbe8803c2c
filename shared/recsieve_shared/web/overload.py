"""Under overload the excess is refused at once, so that the rest stay quick.

Lists are computed on the event loop, so the queue is the requests that one turn of the loop finds waiting.
Their wait is measured in the thread's own CPU time: a pause of the whole machine is no reason to refuse work.
"""

import asyncio
from time import thread_time

from recsieve_shared.web.refusal import Refusal

_ALWAYS_ADMITTED = 32  # in a turn, so that one slow request doesn't cost a few patient clients their answers
_MOST_WAITING = 1024  # for a store or for the rank service


class Overload:
    def __init__(self, max_wait: float) -> None:
        self._max_wait = max_wait
        self._admitted = 0
        self._turn_began = 0.0
        self._in_flight = 0

    def admit(self) -> None:
        """Call just before the work that holds the loop."""
        if not self._admitted:
            self._turn_began = thread_time()
            asyncio.get_running_loop().call_soon(self._end_turn)
        elif self._admitted >= _ALWAYS_ADMITTED and thread_time() - self._turn_began > self._max_wait:
            raise _overloaded()
        self._admitted += 1

    def _end_turn(self) -> None:
        self._admitted = 0

    def __enter__(self) -> None:
        """Around a request that waits for something outside the process."""
        if self._in_flight >= _MOST_WAITING:
            raise _overloaded()
        self._in_flight += 1

    def __exit__(self, *_: object) -> None:
        self._in_flight -= 1


def _overloaded() -> Refusal:
    return Refusal(503, "the service is overloaded; try again, or add workers")
