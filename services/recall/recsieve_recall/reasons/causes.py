"""What made one route offer each of some items."""

from functools import cache
from typing import NamedTuple

import numpy as np

from recsieve_recall.query import Query
from recsieve_recall.reasons.suspects import Lineup
from recsieve_recall.routes.route import Route
from recsieve_shared.arrays import Floats, Ints
from recsieve_shared.schemas.reasons import Cause

_MOST_CAUSES = 3  # of one kind
_LEAST_SHARE = 0.05  # for any cause but the strongest


class _Scores(NamedTuple):
    asked: Floats  # [items]; 0 for one that isn't offered
    total: float  # of the whole offer, which shows whether anything in it has changed


class Trial:
    """A suspect is a cause if the route reads it in this request, and if it would bring the item by itself.

    Neither test is enough alone. Scores are relative to a route's best, so leaving anything out moves them all; and
    an old item would bring its neighbours by itself, even in a route that reads only the newest.
    """

    def __init__(self, route: Route, items: Ints, query: Query, nobody: Query) -> None:
        """`items` are distinct, and `nobody` is the query with every suspect left out."""
        self._route, self._items = route, items
        self._places = np.zeros(items.max() + 2, np.int32)  # from 1; the last cell stands for all later items
        self._places[items] = np.arange(1, len(items) + 1)
        self._served, self._for_nobody = self._scores(query), self._scores(nobody)

    def causes(self, lineup: Lineup) -> list[list[Cause]]:
        """For each item, those of the lineup, the strongest first."""
        if self._scores(lineup.without).total == self._served.total:
            return [[] for _ in self._items]
        without = [self._scores(suspect.without) for suspect in lineup.suspects]
        read = np.array([scores.total != self._served.total for scores in without])
        left = np.array([scores.asked for scores in without]).T  # [items, suspects]
        shares = 1 - left / np.maximum(self._served.asked[:, None], 1e-30)

        @cache
        def alone(suspect: int) -> Floats:
            return self._scores(lineup.suspects[suspect].alone).asked - self._for_nobody.asked

        def causes_of(place: int) -> list[Cause]:
            found: list[Cause] = []
            for suspect in np.argsort(-shares[place], kind="stable").tolist():
                share = max(float(shares[place, suspect]), 0.0)
                if len(found) == _MOST_CAUSES or (found and share < _LEAST_SHARE):
                    break
                if read[suspect] and alone(suspect)[place] > 0:
                    found.append(Cause(kind=lineup.kind, value=lineup.suspects[suspect].value, share=round(share, 3)))
            return found

        return [causes_of(place) for place in range(len(self._items))]

    def _scores(self, query: Query) -> _Scores:
        offer, asked = self._route.retrieve(query), np.zeros(len(self._items) + 1, np.float32)
        asked[self._places.take(offer.items, mode="clip")] = offer.scores
        return _Scores(asked[1:].clip(0), float(offer.scores.sum(dtype=np.float64)))
