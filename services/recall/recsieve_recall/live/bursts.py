"""What people are taking this very hour, and how much that says about the next event.

A ranker learns to predict weeks ahead, so it pays little heed to the last few events. On a news site they are the
best guide that there is, and in a film catalogue they are noise. Which of the two holds is learned from the live
events: each is first predicted by a mixture of bursts and settled popularity, and the mixture's weights follow the
parts that saw it coming (online EM). Scores move by as much as the bursts have earned, so with no events, or with
events that don't come in bursts, they stay the ranker's own.
"""

from collections.abc import Sequence

import numpy as np

from recsieve_recall.funnel import Funnel
from recsieve_recall.known.events import Event
from recsieve_recall.tables.top import top
from recsieve_shared.arrays import Doubles, Floats, Ints, grown
from recsieve_shared.kernel import kernel, prefetch

# Half-lives in events and in days. The first part is a settled trend, which the ranker knows of, and which goes on
# from training's counts. The bursts are all quicker than the ranker's quickest trend.
_HALF_LIVES = np.array([(np.inf, 4), (16, np.inf), (np.inf, 1 / 24), (np.inf, 1 / 6)])

_MEMORY = 50  # events, for the weights
_LEAST_WEIGHT = 0.005  # from which a part can come back
_BESTSELLERS = 10  # the mean share of so many leading items is the unit in which a burst is measured
_START = 100.0  # levels start this high, so that 0 can mean no events
_MOST_REMEMBERED_PAIRS = 500_000


class Bursts:
    """A level is the log₂ of a count in which each event weighs 2 to the power of the half-lives gone by before it."""

    def __init__(self, funnel: Funnel) -> None:
        settled = funnel.popular.counts("4d")
        total, taken = max(float(settled.sum()), 1.0), np.flatnonzero(settled > 1e-3)
        self._funnel = funnel
        self._bestseller = max(float(settled[top(settled, _BESTSELLERS)].sum()), 1.0) / total / _BESTSELLERS
        self._levels = np.zeros((len(settled), len(_HALF_LIVES)))
        self._totals = np.zeros(len(_HALF_LIVES))
        self._levels[taken, 0], self._totals[0] = _START + np.log2(settled[taken]), _START + np.log2(total)
        self._gone_by = np.full(len(_HALF_LIVES), _START)
        self._weights = np.eye(len(_HALF_LIVES))[0]
        self._day = 0.0
        self._counted: set[int] = set()
        self.observe([])  # compiles the kernels before a request needs them
        self.lifted(np.empty(0, np.int32), np.empty(0, np.float32))

    def observe(self, events: Sequence[Event]) -> None:
        """After the funnel has observed them. A user counts once for an item, so no one user makes a burst."""
        funnel = self._funnel
        firsts = [event for event in events if funnel.rules.meaning_of(event).interest and self._first(event)]
        items = funnel.catalogue.ids.numbers(event.item_id for event in firsts)
        new = ~funnel.people.seen.holds(funnel.people.ids.numbers(event.user_id for event in firsts), items)
        days = funnel.clock.day_of(np.array([event.timestamp for event in firsts], np.float64)[new])
        reached = np.maximum.accumulate([self._day, *days.tolist()])
        self._day = float(reached[-1])
        self._levels = grown(self._levels, len(funnel.catalogue.ids))
        _learn(items[new], np.diff(reached), self._levels, self._totals, self._gone_by, self._weights)

    def lifted(self, items: Ints, scores: Floats) -> Floats:
        """The probabilities, given the bursts."""
        return _lifted(items, scores, self._levels, self._totals, self._weights, self._bestseller)

    def _first(self, event: Event) -> bool:
        if len(self._counted) > _MOST_REMEMBERED_PAIRS:
            self._counted.clear()
        before = len(self._counted)
        self._counted.add(hash((event.user_id, event.item_id)))
        return len(self._counted) > before


@kernel
def _learn(items: Ints, gaps: Doubles, levels: Doubles, totals: Doubles, gone_by: Doubles, weights: Doubles) -> None:
    """`gaps` are the days between events."""
    claims = np.empty(len(weights))
    for event, item in enumerate(items):
        claimed = 0.0
        for part, weight in enumerate(weights):
            share = np.exp2(levels[item, part] - totals[part]) if levels[item, part] else 0.0
            claims[part] = max(weight, _LEAST_WEIGHT) * share
            claimed += claims[part]
            gone_by[part] += 1 / _HALF_LIVES[part, 0] + gaps[event] / _HALF_LIVES[part, 1]
            levels[item, part] = gone_by[part] + np.log2(1 + np.exp2(levels[item, part] - gone_by[part]))
            totals[part] = gone_by[part] + np.log2(1 + np.exp2(totals[part] - gone_by[part]))
        if claimed:
            for part, claim in enumerate(claims):
                weights[part] += (claim / claimed - weights[part]) / _MEMORY


@kernel
def _lifted(items: Ints, scores: Floats, levels: Doubles, totals: Doubles, weights: Doubles, unit: float) -> Floats:
    """An item's odds are multiplied by the settled weight, plus its weighted bursts over a bestseller's share."""
    lifted = scores.copy()
    if weights[0] == 1:
        return lifted
    for item in items:
        prefetch(levels, item)
    for place, item in enumerate(items):
        lift = max(weights[0], _LEAST_WEIGHT)
        if item < len(levels) and levels[item, 1]:
            for part in range(1, len(weights)):
                if levels[item, part] - totals[part] > -24:  # a smaller share isn't worth its exp2
                    lift += weights[part] * np.exp2(levels[item, part] - totals[part]) / unit
        lifted[place] = scores[place] * lift / (scores[place] * lift + (1 - scores[place]))
    return lifted
