"""What the most similar users took."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from recsieve_recall.past import Past
from recsieve_recall.query import Query
from recsieve_recall.routes.route import Offer, Route, Unfed
from recsieve_recall.tables.ragged import Ragged
from recsieve_recall.tables.tally import Tally, tally_columns
from recsieve_recall.tables.top import top

_MOST_TAKERS = 250
_SIMILAR_USERS = 100


@dataclass(eq=False)
class UserCF(Route):
    columns = tally_columns(("similar", "closest"), ("ever", "lately"))

    takers: Ragged  # each item's users; a rare item and a light user weigh more

    @classmethod
    def fit(cls, past: Past) -> Self:
        if past.popularity.max(initial=0) < 2:
            raise Unfed("needs an item that two users took")
        takers = past.takers.head(_MOST_TAKERS)
        weights = past.popularity.repeat(takers.lengths) ** -0.25 * past.taken.lengths[takers.values] ** -0.5
        return cls(Ragged.of_lengths(takers.lengths, takers.values, weights[:, None]))

    def retrieve(self, query: Query) -> Offer:
        history = query.history
        users = Tally(self.takers, history.seeds, history.views[:, :1].copy(), own=np.array([query.user], np.int32))
        closest = top(users.scores[1:], _SIMILAR_USERS) + 1  # the first is the user
        similarity = users.scores[closest]
        views = np.array([similarity, similarity**4]).T.copy()
        return Offer.of(query.people.votes(users.items[closest], views, history.seeds, query.now))
