"""Several routes' offers become one list of candidates."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Annotated, NamedTuple

import numpy as np
from pydantic import Field

from recsieve_recall.gate import Gate
from recsieve_recall.routes.route import Offer
from recsieve_recall.tables.lookup import cell_of, new_cells
from recsieve_recall.tables.tally import NOTHING
from recsieve_recall.tables.top import top
from recsieve_shared import limits
from recsieve_shared.arrays import Floats, Ints
from recsieve_shared.kernel import kernel

RANK_OFFSET = 10  # an item at rank r of a route's list gets the route's weight / (RANK_OFFSET + r)


@dataclass(frozen=True)
class Quota:
    items: Annotated[int, Field(ge=0, le=limits.CANDIDATES)]  # the most that the route may bring
    weight: float


class Picks(NamedTuple):
    """What one route brought, best first."""

    items: Ints
    scores: Floats

    def first(self, count: int) -> "Picks":
        return Picks(self.items[:count], self.scores[:count])


def pick(offer: Offer, gate: Gate, most: int) -> Picks:
    places = gate.best(offer.items, offer.scores, most)
    return Picks(offer.items.take(places), offer.scores.take(places))


def merge(picks: Mapping[str, Picks], quotas: Mapping[str, Quota], most: int) -> tuple[Ints, Ints]:
    """The best items by reciprocal rank, and for each a bit per route that brought it, in the order of `picks`."""
    lists = [NOTHING, *(picked.items for picked in picks.values())]
    ends = np.array([len(items) for items in lists], np.int32).cumsum(dtype=np.int32)
    return _merge(np.concatenate(lists), ends, np.array([quotas[name].weight for name in picks], np.float32), most)


@kernel
def _merge(items: Ints, ends: Ints, weights: Floats, most: int) -> tuple[Ints, Ints]:
    cells, distinct, found = new_cells(len(items)), np.empty(len(items), np.int32), 0
    votes, routes = np.zeros(len(items), np.float32), np.zeros(len(items), np.int32)
    for route, weight in enumerate(weights):
        for rank, item in enumerate(items[ends[route] : ends[route + 1]]):
            cell = cell_of(item, cells, distinct)
            if not cells[cell]:
                distinct[found] = item
                found += 1
                cells[cell] = found
            votes[cells[cell] - 1] += weight / (RANK_OFFSET + rank)
            routes[cells[cell] - 1] |= 1 << route
    best = top(votes[:found], most)
    best_items, best_routes = np.empty(len(best), np.int32), np.empty(len(best), np.int32)
    for place, slot in enumerate(best):
        best_items[place], best_routes[place] = distinct[slot], routes[slot]
    return best_items, best_routes
