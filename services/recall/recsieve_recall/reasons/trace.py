"""The time that each stage and route took, and how many items each let through."""

from collections import Counter
from time import perf_counter

import numpy as np

from recsieve_recall.live.passage import Passage, Round
from recsieve_shared.schemas.reasons import RouteTrace, StageTrace, Trace


def trace(passage: Passage, shown: list[list[str]]) -> Trace:
    """`shown` has the routes of each item on the page. Counts are of the first round of recall, and times of all."""
    first = passage.rounds[0]
    counts = Counter(route for routes in shown for route in routes)
    routes = [_route(passage, first, name, counts[name]) for name in first.candidates.offers]
    passage.watch.lap("explain")
    items = dict.fromkeys(("recall", "features", "rank"), len(first.candidates.items)) | {"page": len(shown)}
    laps = passage.watch.laps or {}
    stages = [StageTrace(name=name, ms=round(1000 * time, 3), items=items.get(name)) for name, time in laps.items()]
    return Trace(available=int(np.count_nonzero(passage.funnel.catalogue.showable)), stages=stages, routes=routes)


def _route(passage: Passage, scored: Round, name: str, shown: int) -> RouteTrace:
    """Asked again to be timed, since plain requests shouldn't pay for a clock around each route."""
    candidates, began = scored.candidates, perf_counter()
    if name not in candidates.failed:
        passage.funnel.routes[name].retrieve(scored.query)
    seconds = perf_counter() - began
    brought = candidates.picks[name].items if name in candidates.picks else candidates.items[:0]
    return RouteTrace(
        name=name,
        ms=round(1000 * seconds, 3),
        offered=int(np.count_nonzero(candidates.offers[name].scores > 0)),
        brought=len(brought),
        candidates=int(np.isin(brought, candidates.items).sum()),
        shown=shown,
    )
