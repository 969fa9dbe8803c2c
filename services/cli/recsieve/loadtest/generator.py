"""An open loop: each request is due at a fixed time whatever the answers do, and its delay counts from then."""

import asyncio
import gc
import os
import resource
import select
import selectors
from collections import deque
from collections.abc import Callable, Sequence
from time import monotonic, thread_time
from typing import NamedTuple

import numpy as np

from recsieve.loadtest.connection import Answer, Connection, Target
from recsieve.loadtest.record import Record

MOST_CONNECTIONS = 1000

_FIRST_CONNECTIONS = 8
_SPARE_FILES = 32
_BURST = 16  # a generator that is behind reads answers after sending this many
_TICK = 0.05  # seconds between looks for requests to give up on

Watch = Callable[[Record, int], None]  # hears once a second how many requests have come due


class Request(NamedTuple):
    wire: bytes
    writes: bool = False


def send(
    target: Target, requests: Sequence[Request], rate: float, seconds: float, timeout: float, watch: Watch | None = None
) -> Record:
    """Send the requests in turn, round and round. Returns once each is answered or given up on."""
    count = max(round(rate * seconds), 1)
    record = Record(rate, np.resize([request.writes for request in requests], count))
    generator = _Generator(target, [request.wire for request in requests], record, timeout, watch)
    gc.freeze()  # a collection that walked every module would pass for a stall of the service
    try:
        with asyncio.Runner(loop_factory=lambda: asyncio.SelectorEventLoop(_Punctual())) as runner:
            runner.run(generator.run())
    finally:
        gc.unfreeze()
    return record


class _Punctual(selectors.DefaultSelector):
    """epoll rounds a wait up to whole milliseconds, which is more than a list takes. `select` doesn't."""

    def select(self, timeout: float | None = None) -> list[tuple[selectors.SelectorKey, int]]:
        if timeout != 0:
            select.select([self], [], [], timeout)
        return super().select(0)


class _Generator:
    def __init__(self, target: Target, wires: list[bytes], record: Record, timeout: float, watch: Watch | None) -> None:
        self._target, self._wires, self._record, self._timeout, self._watch = target, wires, record, timeout, watch
        self._room = min(MOST_CONNECTIONS, resource.getrlimit(resource.RLIMIT_NOFILE)[0] - _SPARE_FILES)
        self._waiting: deque[int] = deque()  # requests that are due, and have no connection yet
        self._idle: deque[Connection] = deque()  # used in turn, so that every worker gets its share
        self._busy: dict[Connection, tuple[int, float]] = {}  # the request and when it left, oldest first
        self._opening: set[asyncio.Task] = set()
        self._start, self._come_due = 0.0, 0

    async def run(self) -> None:
        await asyncio.gather(*(self._open() for _ in range(_FIRST_CONNECTIONS)))
        self._start, cpu = monotonic(), thread_time()
        watching = asyncio.create_task(self._keep_watch())
        try:
            await self._pace()
            self._record.cpu_share = (thread_time() - cpu) / max(monotonic() - self._start, 1)
            await watching
        finally:
            for task in self._opening:
                task.cancel()
            for connection in (*self._idle, *self._busy):
                connection.transport.abort()

    async def _pace(self) -> None:
        record = self._record
        for request in range(len(record)):
            if (early := -self._since_due(request)) > 0 or request % _BURST == 0:
                await asyncio.sleep(early)
            late, self._come_due = self._since_due(request), request + 1
            record.late[request] = 1000 * late
            if late > self._timeout:
                record.fail(request, late, "never sent, as the generator was too far behind")
                continue
            self._waiting.append(request)
            self._dispatch()
            record.queued += len(self._waiting) > len(self._opening)

    def _dispatch(self) -> None:
        while self._waiting and self._idle:
            request, connection = self._waiting.popleft(), self._idle.popleft()
            self._busy[connection] = request, monotonic()
            connection.transport.write(self._wires[request % len(self._wires)])
        while len(self._opening) < min(len(self._waiting), self._room - len(self._busy)):
            task = asyncio.create_task(self._open())
            self._opening.add(task)
            task.add_done_callback(self._opened)

    async def _open(self) -> None:
        connection = Connection(self._answered, self._lost)
        try:
            async with asyncio.timeout(self._timeout):
                await self._target.connect(connection)
            self._idle.append(connection)
        except TimeoutError:
            pass  # the request that waits for it has run out of time too
        except OSError as error:
            if self._waiting:
                cause = os.strerror(error.errno) if isinstance(error, ConnectionError) and error.errno else error
                self._fail(self._waiting.popleft(), f"no connection: {cause}")

    def _opened(self, task: asyncio.Task) -> None:
        self._opening.remove(task)
        if not task.cancelled():
            self._dispatch()

    def _answered(self, connection: Connection, answer: Answer) -> None:
        request, _ = self._busy.pop(connection)
        self._record.answer(request, self._since_due(request), answer)
        if answer.keep_alive:
            self._idle.append(connection)
        else:
            connection.transport.close()
        self._dispatch()

    def _lost(self, connection: Connection) -> None:
        if connection in self._busy:
            self._fail(self._busy.pop(connection)[0], "the connection ended with no answer")
        elif connection in self._idle:
            self._idle.remove(connection)

    async def _keep_watch(self) -> None:
        told = 0
        while self._record.settled < len(self._record):
            await asyncio.sleep(_TICK)
            self._give_up()
            if self._watch and monotonic() - self._start >= told + 1:
                told += 1
                self._watch(self._record, self._come_due)

    def _give_up(self) -> None:
        """These count in the percentiles, or the longest stalls would be the ones to hide."""
        cause, too_old = f"no answer in {self._timeout:g} s", monotonic() - self._timeout
        while self._waiting and self._since_due(self._waiting[0]) > self._timeout:
            self._fail(self._waiting.popleft(), cause, timed=True)
        for connection in [connection for connection, (_, left) in self._busy.items() if left < too_old]:
            self._fail(self._busy.pop(connection)[0], cause, timed=True)
            connection.transport.abort()
        self._dispatch()

    def _fail(self, request: int, cause: str, *, timed: bool = False) -> None:
        self._record.fail(request, self._since_due(request), cause, timed=timed)

    def _since_due(self, request: int) -> float:
        return monotonic() - self._start - request / self._record.rate
