"""Lists that need no ranker, which a trained model has to beat."""

from collections.abc import Callable, Mapping

import numpy as np

from recsieve_recall.funnel import Funnel
from recsieve_recall.gate import Gate
from recsieve_recall.query import Query
from recsieve_recall.routes.route import Route
from recsieve_recall.tables.top import top
from recsieve_shared.arrays import Floats, Ints

Lister = Callable[[Query, Gate, int], Ints]  # a request's best items, at most so many


def baselines(funnel: Funnel, routes: Mapping[str, Route]) -> dict[str, Lister]:
    """`routes` were fitted on the same events as the funnel. Short lists are filled with the most popular items."""

    def by_count(counts: Floats) -> Lister:
        items = top(counts * funnel.catalogue.showable, 3000)
        return lambda query, gate, most: items[gate.best(items, counts[items], most)]

    popularity = by_count(funnel.popular.counts("ever"))

    def by_evidence(route: Route, column: str) -> Lister:
        def lister(query: Query, gate: Gate, most: int) -> Ints:
            offer = route.retrieve(query)
            scores = offer.evidence(offer.items)[:, route.columns.index(column)].copy()
            items = offer.items[gate.best(offer.items, scores, most)]
            if len(items) < most:
                filled = dict.fromkeys([*items.tolist(), *popularity(query, gate, most).tolist()])
                return np.array(list(filled)[:most], np.int32)
            return items

        return lister

    listers = {"popularity": popularity}
    if funnel.clock.ticks:
        listers["trending"] = by_count(funnel.popular.counts("4d"))
    if "itemcf" in routes:
        listers["ItemCF"] = by_evidence(routes["itemcf"], "cosine_all")
    if "again" in routes:
        listers["buy again"] = by_evidence(routes["again"], "events")
    return listers
