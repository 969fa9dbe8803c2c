"""Labelled lists for the ranker, made of the routes' own candidates."""

from dataclasses import fields, replace

import numpy as np

from recsieve_recall.candidates import Candidates
from recsieve_recall.funnel import Funnel
from recsieve_shared.arrays import Floats, Ints, in_sorted
from recsieve_shared.rows import Examples, Rows
from recsieve_train.cases import Case
from recsieve_train.quality import K, discounts

_LIST_LENGTH = 44
_MOST_HITS = 20
_MOST_SHOWN = 6
_EVENNESS = 40  # a candidate at merged rank r is sampled in proportion to 1 / (this + r)


class Lists:
    """Collects cases as `Examples`. Each keeps its hits, and a weighted sample of the rest that favours the top."""

    def __init__(self) -> None:
        self.with_hit = 0
        self._random = np.random.default_rng(0)
        self._lists: list[Examples] = []

    def __len__(self) -> int:
        return len(self._lists)

    def add(self, funnel: Funnel, case: Case, candidates: Candidates, *, needs_hit: bool = True) -> None:
        hit = in_sorted(case.wanted, candidates.items)
        if not len(hit) or (needs_hit and not hit.any()):
            return
        certain, others = candidates.items[hit], candidates.items[~hit]
        if len(certain) > _MOST_HITS:
            certain = self._random.choice(certain, _MOST_HITS, replace=False)
        if len(case.shown):  # what was shown and passed over is a negative, whether or not a route brought it
            shown = self._random.permutation(case.shown[case.gate.admitted(case.shown)])[:_MOST_SHOWN]
            certain, others = np.union1d(certain, shown), others[~in_sorted(np.sort(shown), others)]
        sampled, stands_for = self._sample(len(others), _LIST_LENGTH - len(certain))
        real = len(certain) + len(sampled)

        items: Ints = np.full(_LIST_LENGTH, candidates.items[0], np.int32)
        items[:real] = np.concatenate([certain, others[sampled]])
        weights: Floats = np.zeros(_LIST_LENGTH, np.float32)
        weights[: len(certain)], weights[len(certain) : real] = 1, stands_for
        taken = in_sorted(case.wanted, items) & (weights > 0)
        labels = taken * np.float32(_gain(int(taken.sum()), len(case.wanted)))
        rows = funnel.describe(case.query, replace(candidates, items=items))
        self._lists.append(Examples(rows, labels[None], weights[None]))
        self.with_hit += bool(hit.any())

    def examples(self) -> Examples:
        rows = (np.concatenate([getattr(one.rows, part.name) for one in self._lists]) for part in fields(Rows))
        labels, weights = (
            np.concatenate([getattr(one, name) for one in self._lists]) for name in ("labels", "weights")
        )
        return Examples(Rows(*rows), labels, weights)

    def _sample(self, count: int, room: int) -> tuple[np.ndarray, np.ndarray]:
        """Systematic sampling: places, and one over the chance that each had."""
        if count <= room:
            return np.arange(count), np.ones(count)
        chances = 1 / (_EVENNESS + np.arange(count))
        chances = np.minimum(chances * (room / chances.sum()), 1)
        ends = chances.cumsum()
        places = ends.searchsorted(np.arange(self._random.random(), ends[-1], 1.0)[:room])
        return places, 1 / chances[places]


def _gain(hits: int, wanted: int) -> float:
    """What each hit is worth to NDCG: most where it is all that the user took."""
    return min(K / max(hits, 1), 1) / discounts(min(wanted, K)).sum()
