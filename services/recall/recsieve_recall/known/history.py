"""A user's events, digested into the items that routes start from."""

from dataclasses import dataclass

import numpy as np

from recsieve_recall.tables.lookup import cell_of, new_cells
from recsieve_shared.arrays import Flags, Floats, Ints
from recsieve_shared.kernel import kernel

VIEWS = ("all", "recent", "latest")
MOST_SEEDS = 200
_PAUSE = 1 / 24  # of this many days, ends a visit

# The columns of `History.habits`.
HABITS = ("events", "last_week", "last_season", "by_visit", "visits_since", "days_since_last", "days_since_first")
EVENTS, LAST_WEEK, LAST_SEASON, BY_VISIT, VISITS_SINCE, DAYS_SINCE_LAST, DAYS_SINCE_FIRST = range(len(HABITS))


@dataclass(frozen=True)
class History:
    """A user's distinct liked items, newest first."""

    items: Ints
    habits: Floats  # [items, HABITS]
    seeds: Ints  # the items that routes start from
    views: Floats  # [seeds, VIEWS]: how much each counts in the whole history, lately, and in the last few steps
    visits: int

    @classmethod
    def of(cls, items: Ints, events: Floats, now: float) -> "History":
        """From liked events, newest first, with the day and the interest of each."""
        distinct, habits, views, visits = _digest(items, events, now)
        return cls(distinct, habits, distinct[:MOST_SEEDS], views[:MOST_SEEDS], visits)

    def only(self, kept: Flags) -> "History":
        """The items that are flagged, each with the weight that it had."""
        seeds = kept[: len(self.seeds)]
        return History(self.items[kept], self.habits[kept], self.seeds[seeds], self.views[seeds], self.visits)


@kernel
def _digest(items: Ints, events: Floats, now: float) -> tuple[Ints, Floats, Floats, int]:
    cells, distinct, found = new_cells(len(items)), np.empty(len(items), np.int32), 0
    habits, views = np.zeros((len(items), DAYS_SINCE_FIRST + 1), np.float32), np.zeros((len(items), 3), np.float32)
    recent = latest = by_visit = 1.0
    age, week, season, visits = -1.0, 0.0, 0.0, 0
    for place, item in enumerate(items):
        if age != max(now - events[place, 0], 0.0):
            if max(now - events[place, 0], 0.0) > age + _PAUSE:
                visits, by_visit = visits + 1, max(by_visit * 0.8, 1e-6)
            age = max(now - events[place, 0], 0.0)
            week, season = np.exp2(-min(age / 7, 60)), np.exp2(-min(age / 60, 60))
        cell = cell_of(item, cells, distinct)
        if not cells[cell]:
            distinct[found] = item
            habits[found, DAYS_SINCE_LAST], habits[found, VISITS_SINCE] = age, visits
            views[found, 1], views[found, 2] = recent, latest
            found += 1
            cells[cell] = found
            recent = recent * 0.85 if recent > 1e-2 else 0.0
            latest = latest * 0.35 if latest > 1e-1 else 0.0
        slot, interest = cells[cell] - 1, events[place, 1]
        habits[slot, EVENTS] += interest
        habits[slot, LAST_WEEK] += interest * week
        habits[slot, LAST_SEASON] += interest * season
        habits[slot, BY_VISIT] += interest * by_visit
        habits[slot, DAYS_SINCE_FIRST] = age
    for slot in range(found):
        views[slot, 0] = strength = np.sqrt(habits[slot, EVENTS])
        views[slot, 1] *= strength
        views[slot, 2] *= strength
    return distinct[:found], habits[:found], views[:found], visits
