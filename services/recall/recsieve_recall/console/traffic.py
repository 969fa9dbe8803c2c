"""The last day of traffic. A worker reads it off the metrics that requests already keep, so they pay nothing more."""

import asyncio
import time
from collections import deque
from itertools import pairwise
from typing import Annotated

from fastapi import Query

from recsieve_recall.console.readings import Reading
from recsieve_recall.console.schemas import Span, Traffic, TrafficQuery
from recsieve_shared.web.logs import Outage

_SPAN_SECONDS: dict[Span, int] = {"5m": 300, "1h": 3600, "24h": 86_400}
_STRETCHES = 120  # in a span


class TrafficLog:
    def __init__(self, workers: int) -> None:
        # Each worker reads every worker's counts, so more workers read less often.
        self._interval = max(min(_SPAN_SECONDS.values()) / _STRETCHES, workers / 2)
        self._latest = Reading.now()
        self._readings = {span: deque([self._latest], _STRETCHES + 1) for span in _SPAN_SECONDS}

    async def keep(self) -> None:
        outage = Outage("traffic log")
        while True:
            # By the wall clock, so that all workers agree, and a little late, since a sleep may end early.
            await asyncio.sleep(self._interval - time.time() % self._interval + 0.01)
            try:
                self.note(await asyncio.to_thread(Reading.now))
                outage.end()
            except Exception as error:
                outage.begin(error)

    def note(self, reading: Reading) -> None:
        """Each span keeps the first reading in each of its stretches."""
        self._latest = reading
        for span, readings in self._readings.items():
            stretch = _SPAN_SECONDS[span] / _STRETCHES
            if reading.time // stretch != readings[-1].time // stretch:
                readings.append(reading)

    async def traffic(self, query: Annotated[TrafficQuery, Query()]) -> Traffic:
        """Requests for lists and scores, over all workers of the `recsieve serve` that answers."""
        seconds, latest = _SPAN_SECONDS[query.span], self._latest
        earlier = (reading for reading in self._readings[query.span] if 0 < latest.time - reading.time < seconds + 1)
        readings = [*earlier, latest]
        return Traffic(
            seconds=seconds,
            stretches=[after.since(before) for before, after in pairwise(readings)],
            total=latest.since(readings[0]),
            stage_ms=latest.stage_ms_since(readings[0]),
            route_items=latest.route_items - readings[0].route_items,
        )
