"""What everyone takes, over several spans of time, kept up live."""

from dataclasses import dataclass, field
from typing import Self

import numpy as np

from recsieve_recall.clock import DAY
from recsieve_recall.events import Events
from recsieve_recall.past import Past
from recsieve_recall.query import Query
from recsieve_recall.routes.route import Offer, Route
from recsieve_recall.top import top
from recsieve_shared.arrays import Doubles, Floats, Ints, grown
from recsieve_shared.kernel import kernel

_HALF_LIVES = np.array([0.25, 1, 4, 16, 64, np.inf])  # days
_SPANS = ("6h", "1d", "4d", "16d", "64d", "ever")
_COUNTS = len(_SPANS)
_USERS, _NEWCOMERS, _RETURNS, _LAST_DAY = range(_COUNTS, _COUNTS + 4)  # the columns after the counts

_LEADERS = 1500
_MOST_REMEMBERED_VOTES = 500_000


@dataclass(eq=False)
class Popular(Route):
    """A user has one vote per item, day and kind of event, so that no bot makes a trend.

    Counts are as of `day`. A later vote adds more than 1 in place of decaying all the others, which leaves
    each item's share of the total right.
    """

    columns = (*_SPANS, "rise_1d", "rise_4d", "rise_16d", "users", "newcomers", "returns", "idle_days", "age_days")

    table: Floats  # [items, counts + 4]
    totals: Doubles  # [counts]
    day: float
    heat: Floats  # [items], the mean share, as of each item's last event; always positive
    leaders: Ints  # the hottest items
    _voted: set[int] = field(default_factory=set, init=False)

    @classmethod
    def fit(cls, past: Past) -> Self:
        liked = past.liked
        order = np.lexsort((liked.interest, liked.times // DAY, liked.pairs))
        ballots = np.column_stack([liked.times // DAY, liked.interest])[order]
        returning = np.diff(liked.pairs[order], prepend=-1) == 0
        voting = ~returning | np.diff(ballots, axis=0, prepend=-1).any(axis=1)
        items, days, votes = liked.items[order], past.days[order], liked.interest[order] * voting

        table = np.zeros((past.items, _COUNTS + 4), np.float32)
        for span, half_life in enumerate(_HALF_LIVES):
            table[:, span] = np.bincount(items, votes * np.exp2(days / half_life), past.items)
        table[:, _USERS] = users = np.bincount(items, ~returning, past.items)
        table[:, _RETURNS] = np.bincount(items, returning & voting, past.items) / (users + 3)
        casual = np.bincount(items, votes * np.exp2(days / 8) / past.taken.lengths[liked.users[order]], past.items)
        table[:, _NEWCOMERS] = casual / max(casual.sum(), 1e-9)
        table[:, _LAST_DAY] = past.catalogue.born
        table[liked.items, _LAST_DAY] = past.days

        totals = table[:, :_COUNTS].sum(axis=0, dtype=np.float64) + 1e-9
        route = cls(table, totals, 0.0, np.empty(past.items, np.float32), np.empty(0, np.int32))
        route._promote(np.arange(past.items, dtype=np.int32))
        return route

    def retrieve(self, query: Query) -> Offer:
        def evidence(items: Ints) -> Floats:
            return _evidence(items, self.table, self.totals, query.catalogue.born, query.now)

        return Offer(self.leaders, self.heat[self.leaders], evidence)

    def counts(self, span: str) -> Floats:
        return self.table[:, _SPANS.index(span)].copy()

    def reserve(self, items: int) -> None:
        """Make room for new items."""
        if items > len(self.heat):
            self.table, self.heat = grown(self.table, items), np.maximum(grown(self.heat, items), np.float32(1e-20))

    def observe(self, events: Events, days: Floats) -> None:
        if len(self._voted) > _MOST_REMEMBERED_VOTES:
            self._voted.clear()
        voting = np.zeros(len(events), bool)
        ballots = zip(events.pairs.tolist(), (events.times // DAY).tolist(), events.interest.tolist(), strict=True)
        for place, ballot in enumerate(ballots):
            voting[place] = hash(ballot) not in self._voted
            self._voted.add(hash(ballot))
        items, days = events.items[voting], days[voting]
        if not len(items):
            return
        if days.max() > self.day + 4:  # before the shortest half-life's counts outgrow a float
            decay = np.exp2((self.day - days.max()) / _HALF_LIVES)
            self.table[:, :_COUNTS] *= decay
            self.totals, self.day = self.totals * decay + 1e-9, float(days.max())
        votes = events.interest[voting, None] * np.exp2((days[:, None] - self.day) / _HALF_LIVES)
        np.add.at(self.table[:, : _USERS + 1], items, np.column_stack([votes, np.ones(len(items))]).astype(np.float32))
        np.maximum.at(self.table[:, _LAST_DAY], items, days)
        self.totals += votes.sum(axis=0)
        self._promote(np.union1d(self.leaders, items))

    def _promote(self, items: Ints) -> None:
        self.heat[items] = (self.table[items, :_COUNTS] / self.totals).mean(axis=1) + 1e-20
        self.leaders = items[top(self.heat[items], _LEADERS)]


@kernel
def _evidence(items: Ints, table: Floats, totals: Doubles, born: Floats, now: float) -> Floats:
    evidence = np.empty((len(items), _COUNTS + 8), np.float32)
    for place, item in enumerate(items):
        known, row = table[item], evidence[place]
        for span in range(_COUNTS):
            row[span] = known[span] / totals[span]
        for span in range(1, 4):
            row[_COUNTS + span - 1] = (row[span] + 1e-4) / (row[span + 1] + 1e-4)
        row[_COUNTS + 3], row[_COUNTS + 4], row[_COUNTS + 5] = known[_USERS], known[_NEWCOMERS], known[_RETURNS]
        row[_COUNTS + 6] = max(now - (known[_LAST_DAY] if known[_USERS] else born[item]), 0)
        row[_COUNTS + 7] = max(now - born[item], 0)
    return evidence
