"""What people of the same age band, job or region take."""

from dataclasses import dataclass
from typing import Self

from recsieve_recall.learned.segments import SEGMENT_COLUMNS, Segments
from recsieve_recall.past import Past
from recsieve_recall.query import Query
from recsieve_recall.routes.route import Offer, Route, Unfed


@dataclass(eq=False)
class Profile(Route):
    columns = SEGMENT_COLUMNS

    segments: Segments

    @classmethod
    def fit(cls, past: Past) -> Self:
        if not past.traits.fields:
            raise Unfed("needs a users table with attributes that users share")
        codes = past.traits.codes(past.people.attributes, past.liked.users)
        return cls(Segments.fit(past, past.traits.fields, codes))

    def retrieve(self, query: Query) -> Offer:
        return Offer.of(self.segments.tally(query.traits))
