"""What the user's friends took, ever and lately."""

from dataclasses import dataclass
from typing import Self

from recsieve_recall.past import Past
from recsieve_recall.query import Query
from recsieve_recall.routes.route import Offer, Route, Unfed
from recsieve_recall.tables.tally import tally_columns


@dataclass(eq=False)
class Social(Route):
    """It stores nothing: friends and their activity change live, and belong to `People`."""

    columns = tally_columns(("friends",), ("ever", "lately"))

    @classmethod
    def fit(cls, past: Past) -> Self:
        if not len(past.people.friends.values):
            raise Unfed("needs a links table")
        return cls()

    def retrieve(self, query: Query) -> Offer:
        return Offer.of(query.people.votes(query.friends, query.closeness, query.history.seeds, query.now))
