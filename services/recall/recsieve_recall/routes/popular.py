"""What everyone takes, over several spans of time, kept up live."""

from dataclasses import dataclass, field
from typing import Self

import numpy as np

from recsieve_recall.gate import Gate
from recsieve_recall.known.clock import DAY
from recsieve_recall.known.events import Events
from recsieve_recall.known.people import People
from recsieve_recall.learned import trends
from recsieve_recall.past import Past
from recsieve_recall.query import Query
from recsieve_recall.routes.route import ItemChange, Offer, Route, no_evidence
from recsieve_recall.tables.tally import NOTHING
from recsieve_recall.tables.top import top, top_flagged
from recsieve_shared.arrays import Doubles, Flags, Floats, Ints, grown

_LEADERS = 1500
_MOST_REMEMBERED_VOTES = 500_000


@dataclass(eq=False)
class Popular(Route):
    """A user has one vote per item, day and kind of event, so that no bot makes a trend.

    Counts are as of `day`. A later vote adds more than 1 in place of decaying all the others, which leaves
    each item's share of the total right.
    """

    columns = trends.TREND_COLUMNS

    table: Floats  # as `trends` lays it out
    totals: Doubles  # [counts]
    day: float
    heat: Floats  # [items], the mean share, as of when each item was last among the leaders or taken
    leaders: Ints  # the hottest items
    _voted: set[int] = field(default_factory=set, init=False)
    _leading_heat: Floats = field(init=False)

    def __post_init__(self) -> None:
        if self.table.shape != (*self.heat.shape, trends.WIDTH) or self.totals.shape != (trends.COUNTS,):
            raise ValueError("the counts, their totals and the heat don't match")
        self._leading_heat = self.heat[self.leaders]

    @classmethod
    def fit(cls, past: Past) -> Self:
        order = np.lexsort((past.liked.interest, past.liked.times // DAY, past.liked.pairs))
        events, days = past.liked[order], past.days[order]
        returning = np.diff(events.pairs, prepend=-1) == 0
        voting = (
            ~returning | (np.diff(events.times // DAY, prepend=0) != 0) | (np.diff(events.interest, prepend=0) != 0)
        )

        table = np.zeros((past.items, trends.WIDTH), np.float32)
        table[:, trends.LAST_DAY] = days.min()
        heat, everything = np.empty(past.items, np.float32), np.arange(past.items, dtype=np.int32)
        route = cls(table, np.full(trends.COUNTS, 1e-9), 0.0, heat, everything)
        route._count(events[voting], days[voting], returning[voting], past.people)
        return route

    def retrieve(self, query: Query) -> Offer:
        def evidence(items: Ints) -> Floats:
            history = query.history
            return trends.trend_evidence(
                items, self.table, self.totals, query.catalogue.born, query.now, history.seeds, history.habits
            )

        return Offer(self.leaders, self._leading_heat, evidence)

    def hottest(self, gate: Gate, most: int) -> Offer:
        """Enough of the hottest items that may be shown, from the whole catalogue, for `most` to pass it."""
        items = top_flagged(self.heat, gate.showable, most + len(gate.seen) + len(gate.excluded))
        return Offer(items, self.heat[items], no_evidence(len(self.columns)))

    def warm(self) -> None:
        """Compile what the first live event would otherwise wait for."""
        none = np.empty(0, np.float32)
        trends.add_votes(NOTHING, none, none, np.empty(0), np.empty(0, bool), self.table, self.totals)
        trends.reheat(NOTHING, self.table, self.totals, self.heat)

    def counts(self, span: str) -> Floats:
        return self.table[:, trends.SPANS.index(span)].copy()

    def put_item(self, change: ItemChange) -> None:
        if (items := change.item + 1) > len(self.heat):
            self.table, self.heat = grown(self.table, items), np.maximum(grown(self.heat, items), trends.LEAST_HEAT)

    def observe(self, events: Events, days: Floats, people: People) -> None:
        if len(self._voted) > _MOST_REMEMBERED_VOTES:
            self._voted.clear()
        voting = np.zeros(len(events), bool)
        ballots = zip(events.pairs.tolist(), (events.times // DAY).tolist(), events.interest.tolist(), strict=True)
        for place, ballot in enumerate(map(hash, ballots)):
            voting[place] = ballot not in self._voted
            self._voted.add(ballot)
        if days.max() > self.day + 4:  # before the shortest half-life's counts outgrow a float
            decay = np.exp2((self.day - days.max()) / trends.HALF_LIVES)
            self.table[:, : trends.COUNTS] *= decay
            self.totals, self.day = self.totals * decay + 1e-9, float(days.max())
        events = events[voting]
        self._count(events, days[voting], people.activity.holds(events.users, events.items), people)

    def _count(self, events: Events, days: Floats, returning: Flags, people: People) -> None:
        casual = 1 / (1 + people.activity.lengths_of(events.users))
        trends.add_votes(
            events.items, events.interest, days - np.float32(self.day), casual, returning, self.table, self.totals
        )
        np.maximum.at(self.table[:, trends.LAST_DAY], events.items, days)
        items = trends.reheat(np.sort(np.concatenate([self.leaders, events.items])), self.table, self.totals, self.heat)
        self.leaders = items[top(self.heat[items], _LEADERS)]
        self._leading_heat = self.heat[self.leaders]
