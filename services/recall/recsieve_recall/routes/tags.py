"""Items whose tags, categories and title words match the user's history and stated tags."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from recsieve_recall.known.history import VIEWS
from recsieve_recall.learned.terms import KINDS, Terms
from recsieve_recall.past import Past
from recsieve_recall.query import Query
from recsieve_recall.routes.route import ItemChange, Offer, Route, Unfed
from recsieve_recall.tables.ragged import Ragged
from recsieve_recall.tables.strongest import strongest, summed
from recsieve_recall.tables.tally import NOTHING, Tally
from recsieve_recall.tables.top import top
from recsieve_shared.arrays import Ints

_MOST_HOLDERS, _MOST_NEWCOMERS = 150, 50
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
        appeal = (lately + 0.5 + np.exp2(past.catalogue.born / 7)) ** 0.25 * past.catalogue.showable
        items, places = terms.of_items.entries()
        weights = terms.of_items.weights[places].sum(axis=1) * appeal[items]
        index = summed(terms.of_items.values[places], items, weights, (len(terms.names), past.items))
        lengths, kept = strongest(index.indptr, index.data, _MOST_HOLDERS)
        return cls(terms, Ragged.of_lengths(lengths, index.indices[kept], index.data[kept, None]))

    def retrieve(self, query: Query) -> Offer:
        stated = self.terms.labels(query.tags) if query.tags else NOTHING
        taste = Tally(self.terms.of_items, query.history.seeds[:_SEEDS], query.history.views[:_SEEDS], own=stated)
        if len(stated):
            self._add_stated(taste, stated)
        interest = taste.sums.sum(axis=0)
        searched = top(interest, _SEARCHED_TERMS)
        found = Tally(self.holders, taste.items.take(searched), interest.take(searched)[:, None])
        return Offer(found.items, found.sums[0], lambda items: taste.match(self.terms.of_items, items))

    def put_item(self, change: ItemChange) -> None:
        """Only an item that is new to a term moves in its row, so putting a whole catalogue again changes nothing."""
        item, of_items = change.item, self.terms.of_items
        if not change.appeared and change.values.keys().isdisjoint(["title", *self.terms.sources]):
            return
        before = set(of_items[item].tolist())
        self.terms.put(item, change.catalogue.attributes)
        for term in before.difference(of_items[item].tolist()):
            self.holders.remove(term, item)
        for term, weights in zip(of_items[item].tolist(), of_items.weights[of_items.span(item)], strict=True):
            if change.catalogue.showable[item] and (change.appeared or term not in before):
                self._admit(term, item, weights.sum())

    def _admit(self, term: int, item: int, weight: float) -> None:
        """At the front, as strong as any. Past their own room, newcomers push out only earlier newcomers."""
        holders, span = self.holders[term], self.holders.span(term)
        weight = self.holders.weights[span].max(initial=weight)
        if len(holders) >= _MOST_HOLDERS + _MOST_NEWCOMERS:
            self.holders.remove(term, holders[_MOST_NEWCOMERS - 1])
        self.holders.put_first(term, item, weight, _MOST_HOLDERS + _MOST_NEWCOMERS)

    def _add_stated(self, taste: Tally, stated: Ints) -> None:
        """The user's stated tags count as one more item, taken just now. As the tally's own, they come first."""
        rarity = self.terms.rarity[taste.items[: len(set(stated.tolist()))], 0]
        taste.sums[: len(VIEWS), : len(rarity)] += rarity / np.linalg.norm(rarity)
