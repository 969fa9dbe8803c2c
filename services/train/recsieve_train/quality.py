"""Score lists by what their users went on to take."""

import time
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from recsieve_rank.ranker import Ranker
from recsieve_recall.funnel import Funnel, best_first
from recsieve_shared.arrays import Flags, Floats, Ints, in_sorted
from recsieve_shared.evaluation import Evaluation, Quality
from recsieve_train.baselines import Lister
from recsieve_train.cases import Case

K = 10

_SCORE_BANDS = np.geomspace(1e-4, 1, 17)[:-1]


@dataclass
class Scorecard:
    """How one recommender did, case by case."""

    name: str
    k: int
    lists: list[Ints] = field(default_factory=list)
    ndcg: list[float] = field(default_factory=list)
    recall: list[float] = field(default_factory=list)
    reach: list[float] = field(default_factory=list)  # the recall of all its candidates
    seconds: list[float] = field(default_factory=list)
    # For each band of scores: how many candidates had one, the sum of their scores, and how many were taken.
    bands: np.ndarray = field(default_factory=lambda: np.zeros((3, len(_SCORE_BANDS) + 1)))

    def add(self, case: Case, items: Ints, seconds: float, scores: Floats | None = None) -> None:
        """`items` are all the candidates, best first."""
        hit, wanted = in_sorted(case.wanted, items), len(case.wanted)
        self.lists.append(items[: self.k].copy())
        self.ndcg.append(ndcg(hit, wanted, self.k))
        self.recall.append(np.count_nonzero(hit[: self.k]) / wanted)
        self.reach.append(np.count_nonzero(hit) / wanted)
        self.seconds.append(seconds)
        if scores is not None:
            self._add_scores(scores, hit)

    def quality(self) -> Quality:
        return Quality(self.name, *mean_and_error(self.ndcg), float(np.mean(self.recall)))

    def _add_scores(self, scores: Floats, hit: Flags) -> None:
        bands = _SCORE_BANDS.searchsorted(scores)
        for sums, weights in zip(self.bands, (None, scores, hit), strict=True):
            sums += np.bincount(bands, weights, len(sums))


def score_cases(
    funnel: Funnel, rankers: Sequence[Ranker], listers: Mapping[str, Lister], cases: Iterable[Case], k: int, depth: int
) -> tuple[list[Scorecard], list[Scorecard]]:
    """Cards for the rankers, which share each case's candidates, and for the listers, which are asked to `depth`."""
    ranked, listed = [Scorecard(ranker.name, k) for ranker in rankers], [Scorecard(name, k) for name in listers]
    history = any(ranker.needs_history for ranker in rankers)
    for case in cases:
        start = time.perf_counter()
        candidates = funnel.recall(case.query, case.gate, k)
        rows = funnel.describe(case.query, candidates, history=history)
        recalling = time.perf_counter() - start
        for card, ranker in zip(ranked, rankers, strict=True):
            start = time.perf_counter()
            scores = ranker.score(rows)[0]
            order = best_first(scores)
            card.add(case, candidates.items[order], recalling + time.perf_counter() - start, scores[order])
        for card, lister in zip(listed, listers.values(), strict=True):
            start = time.perf_counter()
            items = lister(case.query, case.gate, depth)
            card.add(case, items, time.perf_counter() - start)
    return ranked, listed


def evaluate(
    funnel: Funnel, rankers: Sequence[Ranker], baselines: Mapping[str, Lister], cases: Iterable[Case], k: int = K
) -> Evaluation:
    ranked, listed = score_cases(funnel, rankers, baselines, cases, k, k)
    if not ranked[0].lists:
        return Evaluation(k, 0, [], [])
    return Evaluation(k, len(ranked[0].lists), [card.quality() for card in ranked], [card.quality() for card in listed])


def ndcg(hit: Flags, wanted: int, k: int) -> float:
    """`hit` marks the items of a list that are among the `wanted` ones."""
    gains = discounts(k)
    return float(gains[: len(hit)] @ hit[:k] / gains[:wanted].sum())


def discounts(places: int) -> np.ndarray:
    return 1 / np.log2(np.arange(2, places + 2))


def mean_and_error(values: Sequence[float] | np.ndarray) -> tuple[float, float]:
    """The mean and its standard error."""
    return float(np.mean(values)), float(np.std(values) / max(len(values) - 1, 1) ** 0.5)
