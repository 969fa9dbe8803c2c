"""Measure what each route adds on events that it wasn't fitted on, and so choose the routes and their quotas."""

import time
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import islice

import numpy as np

from recsieve_recall.funnel import Funnel
from recsieve_recall.merge import RANK_OFFSET, Quota, pick
from recsieve_shared.arrays import in_sorted
from recsieve_train.ablation import Ablation, distinct_columns
from recsieve_train.cases import Case
from recsieve_train.examples import Lists
from recsieve_train.plan import Plan

# Some routes have a job that held-out events can't show.
_ALWAYS_ON = {
    "popular": "fills every list",
    "itemcf": "answers /v1/similar",
    "tags": "finds new items",
    "fresh": "finds new items",
}
_ENOUGH_LISTS = 2000
_MOST_CASES = 5000  # of one cut
_FEWEST_LISTS = 100  # with fewer, chance would decide, so every route stays on
_WORTHWHILE_GAIN = 0.004  # in the log likelihood of a list's hits
_WORTHWHILE_HITS = 0.02  # of all hits
_TIMED_CASES = 50


@dataclass(frozen=True)
class RouteReport:
    name: str
    verdict: str
    quota: int = 0
    hits: int | None = None
    only_hits: int | None = None  # hits that no other route had
    seconds: float | None = None  # per request


class Survey:
    """Asks every route as deeply as the candidates go, and notes where each put what users went on to take."""

    def __init__(self, routes: Sequence[str], candidates: int) -> None:
        self.plan = Plan({name: Quota(candidates, 1.0) for name in routes}, candidates)
        self.lists = Lists()
        self._routes = list(routes)
        self._votes: list[np.ndarray] = []  # per case, [hits, routes]: 1 / (RANK_OFFSET + rank), or 0
        self._offered = np.zeros(len(routes))  # the votes that each route gave, to hits or not
        self._seconds: dict[str, float] = {}
        self._numbers: tuple[str, ...] = ()

    @property
    def done(self) -> bool:
        return len(self.lists) >= _ENOUGH_LISTS

    def ask(self, funnel: Funnel, cases: Iterable[Case]) -> None:
        self._numbers = funnel.features.schema.item.numbers
        vote_at_rank = 1 / (RANK_OFFSET + np.arange(2 * self.plan.candidates))
        votes_up_to_rank = np.append(0, vote_at_rank.cumsum())
        timed: list[tuple[Case, np.ndarray]] = []
        for case in islice(cases, _MOST_CASES):
            candidates = funnel.recall(case.query, case.gate, 1)
            votes = np.zeros((len(case.wanted), len(self._routes)))
            for route, name in enumerate(self._routes):
                items = candidates.picks[name].items[: self.plan.candidates]
                ranks = in_sorted(case.wanted, items).nonzero()[0]
                votes[case.wanted.searchsorted(items[ranks]), route] = vote_at_rank[ranks]
                self._offered[route] += votes_up_to_rank[len(items)]
            self._votes.append(votes[votes.any(axis=1)])
            self.lists.add(funnel, case, candidates)
            if not self._seconds and len(timed) < _TIMED_CASES:
                timed.append((case, candidates.items))
            if self.done:
                break
        for name in self._routes if timed else ():
            start = time.perf_counter()
            for case, items in timed:
                offer = funnel.routes[name].retrieve(case.query)
                pick(offer, case.gate, self.plan.candidates // 2)
                offer.evidence(items)
            self._seconds[name] = (time.perf_counter() - start) / len(timed)

    def decide(self, *, choose: bool) -> tuple[Plan, list[RouteReport]]:
        """With `choose`, routes that add nothing are turned off. Otherwise only the quotas are fitted."""
        if len(self.lists) < _FEWEST_LISTS:
            verdict = "on: too few events to measure it"
            return self.plan, [RouteReport(name, verdict, self.plan.candidates) for name in self._routes]
        votes, examples = np.concatenate(self._votes), self.lists.examples()
        numbers = distinct_columns(examples, self._numbers)
        ablation = Ablation(examples, self._numbers, numbers)
        on = np.ones(len(self._routes), bool)

        def worth(route: int) -> float:
            """Above 1 for a route that earns its time, by its evidence or by hits of its own."""
            by_hits = _only_hits(votes, on, route) / len(votes) / _WORTHWHILE_HITS
            return max(ablation.loss_without(f"{self._routes[route]}.") / _WORTHWHILE_GAIN, by_hits)

        optional = [route for route, name in enumerate(self._routes) if choose and name not in _ALWAYS_ON]
        while optional and worth(weakest := min(optional, key=worth)) < 1:
            ablation.drop(f"{self._routes[weakest]}.")
            optional.remove(weakest)
            on[weakest] = False

        quotas = self._quotas(votes, on)
        reports = []
        for route, name in enumerate(self._routes):
            verdict = "on" if on[route] else "off: adds nothing"
            if choose and name in _ALWAYS_ON and worth(route) < 1:
                verdict = f"on: {_ALWAYS_ON[name]}"
            quota, hits = quotas[name].items if on[route] else 0, np.count_nonzero(votes[:, route])
            only_hits = _only_hits(votes, on, route)
            reports.append(RouteReport(name, verdict, quota, int(hits), only_hits, self._seconds[name]))
        off = tuple(f"{name}." for name in self._routes if name not in quotas)
        return Plan(quotas, self.plan.candidates, tuple(name for name in numbers if not name.startswith(off))), reports

    def _quotas(self, votes: np.ndarray, on: np.ndarray) -> dict[str, Quota]:
        """Takes the merged vote for the chance of a hit, and finds the likeliest weights by expectation-maximisation.

        Routes that find the same hits share the credit for them, and one that finds others keeps its own.
        """
        weights = on.astype(float)
        for _ in range(20):
            shares = votes * weights
            credit = (shares / (shares.sum(axis=1, keepdims=True) + 1e-12)).sum(axis=0)
            weights = on * (credit + 1) / (self._offered + self._offered.mean() / 100)
        weights = np.maximum(weights / weights.sum(), 0.02)
        most = self.plan.candidates
        depths = np.clip(3 * most * weights, most // 10 + 1, most)
        return {
            name: Quota(int(depths[route]), float(weights[route]))
            for route, name in enumerate(self._routes)
            if on[route]
        }


def _only_hits(votes: np.ndarray, on: np.ndarray, route: int) -> int:
    others = on & (np.arange(len(on)) != route)
    return int(np.count_nonzero((votes[:, route] > 0) & ~votes[:, others].any(axis=1)))
