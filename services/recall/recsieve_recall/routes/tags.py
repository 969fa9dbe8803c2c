"""Items whose tags, categories and title words match the user's history and stated tags."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from recsieve_recall.catalogue import Catalogue
from recsieve_recall.history import VIEWS
from recsieve_recall.past import Past
from recsieve_recall.query import Query
from recsieve_recall.ragged import Ragged
from recsieve_recall.routes.route import Offer, Route, Unfed
from recsieve_recall.strongest import strongest, summed
from recsieve_recall.tally import Tally
from recsieve_recall.terms import KINDS, Terms
from recsieve_recall.top import top
from recsieve_shared.arrays import Ints

_MOST_HOLDERS = 150
_SEARCHED_TERMS = 16
_SEEDS = 60


@dataclass(eq=False)
class Tags(Route):
    columns = tuple(f"{kind}_{view}" for kind in KINDS for view in VIEWS)
    follows_items = True

    terms: Terms
    holders: Ragged  # the inverted index: each term's items, the most typical and popular first

    @classmethod
    def fit(cls, past: Past) -> Self:
        terms = Terms.fit(past.catalogue.attributes, past.items)
        if not len(terms.names):
            raise Unfed("needs an items table with tags, titles or categories")
        lately = np.bincount(past.liked.items, np.exp2(past.days / 30), past.items)
        appeal = (lately + 0.5 + np.exp2(past.catalogue.born / 7)) ** 0.25 * past.catalogue.offered
        items, places = terms.of_items.entries()
        weights = terms.of_items.weights[places].sum(axis=1) * appeal[items]
        index = summed(terms.of_items.values[places], items, weights, (len(terms.names), past.items))
        lengths, kept = strongest(index.indptr, index.data, _MOST_HOLDERS)
        return cls(terms, Ragged.of_lengths(lengths, index.indices[kept], index.data[kept, None]))

    def retrieve(self, query: Query) -> Offer:
        stated = self.terms.labels(query.people.attributes.get(query.user, "tags") or [])
        taste = Tally(self.terms.of_items, query.history.seeds[:_SEEDS], query.history.views[:_SEEDS], own=stated)
        if len(stated):
            self._add_stated(taste, stated)
        interest = taste.sums.sum(axis=0)
        searched = top(interest, _SEARCHED_TERMS)
        found = Tally(self.holders, taste.items[searched], interest[searched, None])
        return Offer(found.items, found.sums[0], lambda items: taste.match(self.terms.of_items, items))

    def put_item(self, item: int, values: Mapping[str, Any], catalogue: Catalogue) -> None:
        if values.keys().isdisjoint(["title", *self.terms.sources]):
            return
        for term in self.terms.of_items[item].tolist():
            self.holders.remove(term, item)
        self.terms.put(item, catalogue.attributes)
        span = self.terms.of_items.span(item)
        for term, weights in zip(
            self.terms.of_items.values[span].tolist(), self.terms.of_items.weights[span], strict=True
        ):
            strongest_holder = self.holders.weights[self.holders.span(term)].max(initial=weights.sum())
            self.holders.put_first(term, [item], [[strongest_holder]], _MOST_HOLDERS)

    def _add_stated(self, taste: Tally, stated: Ints) -> None:
        """The user's stated tags count as one more item, taken just now. As the tally's own, they come first."""
        rarity = self.terms.rarity[taste.items[: len(set(stated.tolist()))], 0]
        taste.sums[: len(VIEWS), : len(rarity)] += rarity / np.linalg.norm(rarity)
