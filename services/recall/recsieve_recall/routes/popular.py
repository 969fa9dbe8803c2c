"""What everyone takes, over several spans of time, kept up live."""

from dataclasses import dataclass, field
from typing import Self

import numpy as np

from recsieve_recall.gate import Gate
from recsieve_recall.known.clock import DAY
from recsieve_recall.known.events import Events
from recsieve_recall.known.history import DAYS_SINCE_LAST
from recsieve_recall.known.people import People
from recsieve_recall.past import Past
from recsieve_recall.query import Query
from recsieve_recall.routes.route import ItemChange, Offer, Route
from recsieve_recall.tables.tally import NOTHING
from recsieve_recall.tables.top import top
from recsieve_shared.arrays import Doubles, Flags, Floats, Ints, grown
from recsieve_shared.kernel import kernel, prefetch, unchecked_kernel

# In the last count a user's vote is shared among their items, so it shows what newcomers take.
_COUNTS = ("6h", "1d", "4d", "16d", "64d", "ever", "newcomers")
_HALF_LIVES = np.array([0.25, 1, 4, 16, 64, np.inf, 8])  # days
_USERS, _RETURNS, _LAST_DAY = range(len(_COUNTS), len(_COUNTS) + 3)  # the columns after the counts
_DERIVED = (
    "rise_1d",
    "rise_4d",
    "rise_16d",
    "users",
    "returns",
    "idle_days",
    "age_days",
    "users_for_user",
    "age_for_user",
    "unmet",
)

_LEADERS = 1500
_BLOCK = 128  # items
_LEAST_HEAT = np.float32(1e-20)
_MOST_REMEMBERED_VOTES = 500_000


@dataclass(eq=False)
class Popular(Route):
    """A user has one vote per item, day and kind of event, so that no bot makes a trend.

    Counts are as of `day`. A later vote adds more than 1 in place of decaying all the others, which leaves
    each item's share of the total right.
    """

    columns = (*_COUNTS, *_DERIVED)

    table: Floats  # [items, counts + 3]
    totals: Doubles  # [counts]
    day: float
    heat: Floats  # [items], the mean share, as of when each item was last among the leaders or taken
    leaders: Ints  # the hottest items
    _voted: set[int] = field(default_factory=set, init=False)
    _leading_heat: Floats = field(init=False)

    def __post_init__(self) -> None:
        if self.table.shape != (*self.heat.shape, _LAST_DAY + 1) or self.totals.shape != (len(_COUNTS),):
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

        table = np.zeros((past.items, _LAST_DAY + 1), np.float32)
        table[:, _LAST_DAY] = days.min()
        heat, everything = np.empty(past.items, np.float32), np.arange(past.items, dtype=np.int32)
        route = cls(table, np.full(len(_COUNTS), 1e-9), 0.0, heat, everything)
        route._count(events[voting], days[voting], returning[voting], past.people)
        return route

    def retrieve(self, query: Query) -> Offer:
        def evidence(items: Ints) -> Floats:
            history = query.history
            return _evidence(
                items, self.table, self.totals, query.catalogue.born, query.now, history.seeds, history.habits
            )

        return Offer(self.leaders, self._leading_heat, evidence)

    def among(self, gate: Gate, most: int) -> Offer:
        """Enough of the hottest items that the gate offers, from the whole catalogue, for `most` to pass it."""
        items = _hottest(self.heat, gate.offered, most + len(gate.seen) + len(gate.excluded))
        return Offer.empty(len(self.columns))._replace(items=items, scores=self.heat[items])

    def warm(self) -> None:
        """Compile what the first live event would otherwise wait for."""
        none = np.empty(0, np.float32)
        _add(NOTHING, none, none, np.empty(0), np.empty(0, bool), self.table, self.totals)
        _reheat(NOTHING, self.table, self.totals, self.heat)

    def counts(self, span: str) -> Floats:
        return self.table[:, _COUNTS.index(span)].copy()

    def put_item(self, change: ItemChange) -> None:
        if (items := change.item + 1) > len(self.heat):
            self.table, self.heat = grown(self.table, items), np.maximum(grown(self.heat, items), _LEAST_HEAT)

    def observe(self, events: Events, days: Floats, people: People) -> None:
        if len(self._voted) > _MOST_REMEMBERED_VOTES:
            self._voted.clear()
        voting = np.zeros(len(events), bool)
        ballots = zip(events.pairs.tolist(), (events.times // DAY).tolist(), events.interest.tolist(), strict=True)
        for place, ballot in enumerate(map(hash, ballots)):
            voting[place] = ballot not in self._voted
            self._voted.add(ballot)
        if days.max() > self.day + 4:  # before the shortest half-life's counts outgrow a float
            decay = np.exp2((self.day - days.max()) / _HALF_LIVES)
            self.table[:, :_USERS] *= decay
            self.totals, self.day = self.totals * decay + 1e-9, float(days.max())
        events = events[voting]
        self._count(events, days[voting], people.activity.holds(events.users, events.items), people)

    def _count(self, events: Events, days: Floats, returning: Flags, people: People) -> None:
        casual = 1 / (1 + people.activity.lengths_of(events.users))
        _add(events.items, events.interest, days - np.float32(self.day), casual, returning, self.table, self.totals)
        np.maximum.at(self.table[:, _LAST_DAY], events.items, days)
        items = _reheat(np.sort(np.concatenate([self.leaders, events.items])), self.table, self.totals, self.heat)
        self.leaders = items[top(self.heat[items], _LEADERS)]
        self._leading_heat = self.heat[self.leaders]


@unchecked_kernel
def _hottest(heat: Floats, offered: Flags, most: int) -> Ints:
    """At least the `most` hottest offered items, in the catalogue's order. Those lie in the `most` hottest blocks."""
    bits, count = heat.view(np.int32), min(len(heat), len(offered))  # as integers, so that the loop vectorises
    peaks = np.zeros(-(-count // _BLOCK), np.int32)
    for block in range(len(peaks)):
        peak = np.int32(0)
        for item in range(np.uint64(block * _BLOCK), np.uint64(min((block + 1) * _BLOCK, count))):
            peak = max(peak, np.int32(bits[item] * np.int32(offered[item])))
        peaks[block] = peak
    best = top(peaks.view(np.float32), most)
    least = peaks[best[-1]] if len(best) and len(best) == most else 1

    items, found = np.empty(count + 1, np.int32), 0
    for block, peak in enumerate(peaks):
        for item in range(block * _BLOCK, min((block + 1) * _BLOCK, count) if peak >= least else 0):
            items[found] = item
            found += offered[item] & (bits[item] >= least)
    return items[:found]


@kernel
def _add(
    items: Ints, interest: Floats, days: Floats, casual: Doubles, returning: Flags, table: Floats, totals: Doubles
) -> None:
    for event, item in enumerate(items):
        for count, half_life in enumerate(_HALF_LIVES):
            vote = interest[event] * np.exp2(max(days[event] / half_life, -60))
            vote *= casual[event] if count == _USERS - 1 else 1
            table[item, count] += vote
            totals[count] += vote
        table[item, _RETURNS if returning[event] else _USERS] += 1


@kernel
def _reheat(items: Ints, table: Floats, totals: Doubles, heat: Floats) -> Ints:
    """`items` are sorted. Returns each of them once."""
    distinct, found = np.empty_like(items), 0
    for item in items:
        prefetch(table, item)
    for item in items:
        if not found or item != distinct[found - 1]:
            distinct[found], shares = item, 0.0
            found += 1
            for count in range(_USERS):
                shares += table[item, count] / totals[count]
            heat[item] = shares / _USERS + _LEAST_HEAT
    return distinct[:found]


@kernel
def _evidence(
    items: Ints, table: Floats, totals: Doubles, born: Floats, now: float, seeds: Ints, habits: Floats
) -> Floats:
    for item in items:
        prefetch(table, item)
        prefetch(table, item + 1)  # a row may straddle two cache lines
        prefetch(born, item)
    usual_users = usual_age = 0.0  # the geometric means over the user's items, ages as they were when taken
    for place, seed in enumerate(seeds):
        usual_users += np.log1p(table[seed, _USERS]) / len(seeds)
        usual_age += np.log1p(max(now - habits[place, DAYS_SINCE_LAST] - born[seed], 0)) / len(seeds)
    per_users, per_age = (np.exp(-usual_users), np.exp(-usual_age)) if len(seeds) else (0.0, 0.0)
    away = habits[0, DAYS_SINCE_LAST] if len(seeds) else 1e4

    evidence = np.empty((len(items), _USERS + 10), np.float32)
    for place, item in enumerate(items):
        known, shares, derived = table[item], evidence[place, :_USERS], evidence[place, _USERS:]
        for count in range(_USERS):
            shares[count] = known[count] / totals[count]
        for count in range(1, 4):
            derived[count - 1] = (shares[count] + 1e-4) / (shares[count + 1] + 1e-4)
        users, age = known[_USERS], max(now - born[item], 0)
        derived[3], derived[4] = users, known[_RETURNS] / (users + 3)
        derived[5], derived[6] = max(now - known[_LAST_DAY], 0) if users else age, age
        derived[7], derived[8] = (1 + users) * per_users, (1 + age) * per_age
        derived[9] = away / (away + age + 0.1)  # above a half if the item is newer than the user's last visit
    return evidence
