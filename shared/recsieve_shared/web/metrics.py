"""Prometheus metrics. Each name gives the series for its labels, and remembers it, since looking one up is slow."""

import os
from collections.abc import Callable, Sequence
from contextvars import ContextVar
from functools import cache
from time import perf_counter

from prometheus_client import REGISTRY, CollectorRegistry, Counter, Histogram, generate_latest, multiprocess

from recsieve_shared.schemas.writes import Event

_SECONDS = (0.0001, 0.00025, 0.0005, 0.001, 0.0015, 0.002, 0.003, 0.005, 0.01, 0.02, 0.05, 0.1, 0.25, 1, 5)
_NO_CLICK = ("impression", "dislike")


def _histogram(name: str, meaning: str, *labels: str) -> Callable[..., Histogram]:
    return cache(Histogram(f"recsieve_{name}", meaning, labels, buckets=_SECONDS).labels)


def _counter(name: str, meaning: str, *labels: str) -> Callable[..., Counter]:
    return cache(Counter(f"recsieve_{name}", meaning, labels).labels)


request_seconds = _histogram("request_seconds", "Time to answer a request", "endpoint", "status")
stage_seconds = _histogram("stage_seconds", "Time in one stage of the funnel", "stage")
answers = _counter("answers", "Lists and scores served", "model", "ranker")
route_items = _counter("route_items", "Items served that the route had offered", "route")
degraded = _counter("degraded", "Answers given without this part", "part")
events = _counter("events", "Events received", "outcome")
clicks = Counter("recsieve_clicks", "Events with a list's request_id, other than impressions and dislikes")
model_loads = _counter("model_loads", "Models that a worker loaded, or failed to", "outcome")


def count_answer(version: str, ranker: str | None, routes: list[str]) -> None:
    """`routes` names a route once for each item that it had offered."""
    answers(version, ranker or "none").inc()
    for route in set(routes):
        route_items(route).inc(routes.count(route))


def count_events(batch: Sequence[Event], accepted: int) -> None:
    """The store doesn't say which events were duplicates, so a batch's clicks count by the share that was new."""
    events("accepted").inc(accepted)
    events("duplicate").inc(len(batch) - accepted)
    if credited := sum(event.request_id is not None and event.event not in _NO_CLICK for event in batch):
        clicks.inc(credited * accepted / len(batch))


asked_laps: ContextVar[dict[str, float] | None] = ContextVar("asked_laps", default=None)
"""The seconds in each stage, of a request that asked for them."""


class Stopwatch:
    def __init__(self, *, keep: bool = False) -> None:
        """`laps` has the seconds in each stage, if they are to be kept or the request's header asked for them."""
        self.laps = asked_laps.get()
        if keep and self.laps is None:
            self.laps = {}
        self._last = perf_counter()

    def lap(self, stage: str) -> None:
        now = perf_counter()
        stage_seconds(stage).observe(now - self._last)
        if self.laps is not None:
            self.laps[stage] = self.laps.get(stage, 0) + now - self._last
        self._last = now


def everything() -> CollectorRegistry:
    """With several workers, the sum over all of them."""
    if "PROMETHEUS_MULTIPROC_DIR" not in os.environ:
        return REGISTRY
    registry = CollectorRegistry()
    multiprocess.MultiProcessCollector(registry)
    return registry


def exposition() -> bytes:
    return generate_latest(everything())
