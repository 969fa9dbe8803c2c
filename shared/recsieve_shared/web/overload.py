"""Under overload the excess is refused, so that the rest stay quick.

Lists are computed on the event loop, so a request waits for the others that the loop has found: in the turn in which
it came, and in those that go by while it waits for the store. That wait is measured in the thread's own CPU time,
since neither a slow store nor a pause of the whole machine is a reason to refuse work.
"""

import asyncio
from time import thread_time
from typing import NamedTuple

from recsieve_shared.web.refusal import Refusal

_ALWAYS_ADMITTED = 32  # ahead of a request, so that one slow one doesn't cost a few patient clients their answers
_MOST_WAITING = 1024  # for a store or for the rank service


class Arrival(NamedTuple):
    """How things stood when a turn of the loop began."""

    time: float
    admitted: int


class Overload:
    def __init__(self, max_wait: float) -> None:
        self._max_wait = max_wait
        self._admitted = 0
        self._turn: Arrival | None = None
        self._in_flight = 0

    def arrive(self) -> Arrival:
        if self._turn is None:
            self._turn = Arrival(thread_time(), self._admitted)
            asyncio.get_running_loop().call_soon(self._end_turn)
        return self._turn

    def admit(self, arrival: Arrival | None = None) -> None:
        """Call just before the work that holds the loop. Without `arrival`, the request has come just now."""
        time, admitted = arrival or self.arrive()
        if self._admitted - admitted >= _ALWAYS_ADMITTED and thread_time() - time > self._max_wait:
            raise _overloaded()
        self._admitted += 1

    def _end_turn(self) -> None:
        self._turn = None

    def __enter__(self) -> Arrival:
        """Around a request that waits for something outside the process."""
        if self._in_flight >= _MOST_WAITING:
            raise _overloaded()
        self._in_flight += 1
        return self.arrive()

    def __exit__(self, *_: object) -> None:
        self._in_flight -= 1


def _overloaded() -> Refusal:
    return Refusal(503, "the service is overloaded; try again, or add workers")
