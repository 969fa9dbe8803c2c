"""The user's own items, by how often and how lately they were taken."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from recsieve_recall.known.history import BY_VISIT, DAYS_SINCE_FIRST, DAYS_SINCE_LAST, EVENTS, HABITS, LAST_SEASON
from recsieve_recall.past import Past
from recsieve_recall.query import Query
from recsieve_recall.routes.route import Offer, Route, Unfed
from recsieve_recall.tables.lookup import cell_of, new_cells
from recsieve_shared.arrays import Floats, Ints
from recsieve_shared.kernel import kernel

_HABITS = len(HABITS)


@dataclass(eq=False)
class Again(Route):
    columns = (*HABITS, "events_relative", "last_season_relative", "overdue", "per_visit")

    @classmethod
    def fit(cls, past: Past) -> Self:
        if not past.rules.repeats and past.rules.seen is None:
            raise Unfed("needs --repeats")
        return cls()

    def retrieve(self, query: Query) -> Offer:
        items, habits, visits = query.history.items, query.history.habits, query.history.visits
        return Offer(
            items, habits[:, LAST_SEASON] + habits[:, BY_VISIT], lambda asked: _evidence(asked, items, habits, visits)
        )


@kernel
def _evidence(asked: Ints, items: Ints, habits: Floats, visits: int) -> Floats:
    cells, most_events, most_lately = new_cells(len(items)), 1e-20, 1e-20
    for slot, item in enumerate(items):
        cells[cell_of(item, cells, items)] = slot + 1
        most_events, most_lately = max(most_events, habits[slot, EVENTS]), max(most_lately, habits[slot, LAST_SEASON])
    evidence = np.zeros((len(asked), _HABITS + 4), np.float32)
    for place, item in enumerate(asked):
        slot = cells[cell_of(item, cells, items)] - 1
        if slot >= 0:
            habit, row = habits[slot], evidence[place]
            for column in range(_HABITS):
                row[column] = habit[column]
            row[_HABITS], row[_HABITS + 1] = habit[EVENTS] / most_events, habit[LAST_SEASON] / most_lately
            row[_HABITS + 3] = habit[EVENTS] / (visits + 1)
            known_for = habit[DAYS_SINCE_FIRST] - habit[DAYS_SINCE_LAST]
            if known_for > 0.5:
                row[_HABITS + 2] = habit[DAYS_SINCE_LAST] * (habit[EVENTS] - 1) / known_for
    return evidence
