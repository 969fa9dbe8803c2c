"""A route that is one table of how close items are to each other."""

from dataclasses import dataclass

from recsieve_recall.known.history import VIEWS
from recsieve_recall.query import Query
from recsieve_recall.routes.route import Offer, Route
from recsieve_recall.tables.ragged import Ragged
from recsieve_recall.tables.tally import Tally, tally_columns


@dataclass(eq=False)
class BySimilarity(Route):
    columns = tally_columns(VIEWS[:2], ("similarity",))
    follows_items = True

    similar: Ragged  # each item's closest, with one weight

    def retrieve(self, query: Query) -> Offer:
        history = query.history
        return Offer.of(Tally(self.similar, history.seeds, history.views[:, :2].copy(), own=history.seeds))
