"""Items like the one just viewed, and what is popular in this place, on this device or at this hour."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from recsieve_recall.learned.neighbours import WALK
from recsieve_recall.learned.segments import SEGMENT_COLUMNS, Segments
from recsieve_recall.past import Past
from recsieve_recall.query import Query
from recsieve_recall.routes.route import Offer, Route, Unfed, combined
from recsieve_recall.tables.ragged import Ragged
from recsieve_recall.tables.tally import Tally, tally_columns

_MOST_ALIKE = 30
_ONCE = np.ones((1, 1), np.float32)


@dataclass(eq=False)
class InContext(Route):
    columns = (*tally_columns(("last",), ("alike",)), *SEGMENT_COLUMNS)
    follows_items = True

    alike: Ragged
    segments: Segments | None

    @classmethod
    def fit(cls, past: Past) -> Self:
        near, fields = past.neighbours.head(_MOST_ALIKE), past.context.fields
        if not fields and not len(near.values):
            raise Unfed("needs --context, or a user with two items")
        alike = Ragged(near.spans, near.values, near.weights[:, [WALK]].copy())
        return cls(alike, Segments.fit(past, fields, past.liked.context) if fields else None)

    def retrieve(self, query: Query) -> Offer:
        last = query.history.seeds[:1]
        alike = Offer.of(Tally(self.alike, last, _ONCE[: len(last)]))
        here = Offer.of(self.segments.tally(query.context)) if self.segments else Offer.empty(len(SEGMENT_COLUMNS))
        return combined(alike, here)
