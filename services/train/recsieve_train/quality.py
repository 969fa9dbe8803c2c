"""Score lists by what users went on to take, beside the lists that need no training."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from recsieve_rank.ranker import Ranker
from recsieve_recall.funnel import Funnel, best_first
from recsieve_recall.gate import Gate
from recsieve_recall.query import Query
from recsieve_recall.routes.route import Offer
from recsieve_recall.top import top
from recsieve_shared.arrays import Ints
from recsieve_shared.evaluation import Evaluation, Quality
from recsieve_train.cases import Case, holds

K = 10

Lister = Callable[[Query, Gate, int], Ints]  # a request's best items


@dataclass(frozen=True)
class Outcomes:
    """One recommender's result for each case."""

    ndcg: np.ndarray
    recall: np.ndarray

    @classmethod
    def of(cls, lists: Iterable[Ints], wanted: Iterable[Ints], k: int) -> "Outcomes":
        gains, results = 1 / np.log2(np.arange(k) + 2), []
        for items, taken in zip(lists, wanted, strict=True):
            hit = holds(taken, items[:k])
            results.append((gains[: len(hit)] @ hit / gains[: len(taken)].sum(), hit.sum() / len(taken)))
        return cls(*np.array(results).reshape(-1, 2).T)

    def quality(self, name: str) -> Quality:
        return Quality(name, *mean_and_error(self.ndcg), float(self.recall.mean()))


def mean_and_error(values: np.ndarray) -> tuple[float, float]:
    return float(values.mean()), float(values.std() / max(len(values) - 1, 1) ** 0.5)


def evaluate(funnel: Funnel, rankers: Sequence[Ranker], cases: Iterable[Case], k: int = K) -> Evaluation:
    """Each case is recalled and described once, for all the rankers."""
    simple = baselines(funnel)
    lists: dict[str, list[Ints]] = {name: [] for name in [*(ranker.name for ranker in rankers), *simple]}
    wanted, history = [], any(ranker.needs_history for ranker in rankers)
    for case in cases:
        candidates = funnel.recall(case.query, case.gate, k)
        rows = funnel.describe(case.query, candidates, history=history)
        for ranker in rankers:
            lists[ranker.name].append(candidates.items[best_first(ranker.score(rows)[0])[:k]])
        for name, lister in simple.items():
            lists[name].append(lister(case.query, case.gate, k))
        wanted.append(case.wanted)
    if not wanted:
        return Evaluation(k, 0, [], [])
    found = [Outcomes.of(made, wanted, k).quality(name) for name, made in lists.items()]
    return Evaluation(k, len(wanted), found[: len(rankers)], found[len(rankers) :])


def baselines(funnel: Funnel) -> Mapping[str, Lister]:
    """Each is topped up with the most popular items."""

    def fixed(counts: np.ndarray) -> Lister:
        items = top(counts * funnel.catalogue.offered, 2000)
        offer = Offer.empty(0)._replace(items=items, scores=counts[items])
        return lambda query, gate, k: offer.items[gate.best(offer.items, offer.scores, k)]

    popularity = fixed(funnel.popular.counts("ever"))

    def by_column(route: str, column: str) -> Lister:
        place = funnel.routes[route].columns.index(column)

        def lister(query: Query, gate: Gate, k: int) -> Ints:
            offer = funnel.routes[route].retrieve(query)
            items = offer.items[gate.best(offer.items, offer.evidence(offer.items)[:, place].copy(), k)]
            return items if len(items) == k else np.array(list(dict.fromkeys([*items, *popularity(query, gate, k)])))

        return lister

    listers = {"popularity": popularity}
    if funnel.clock.ticks:
        listers["trending"] = fixed(funnel.popular.counts("4d"))
    if "itemcf" in funnel.routes:
        listers["ItemCF"] = by_column("itemcf", "cosine_all")
    if "again" in funnel.routes:
        listers["buy again"] = by_column("again", "events")
    return listers
