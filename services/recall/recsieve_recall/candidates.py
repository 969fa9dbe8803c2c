"""The items that go to the ranker, and where each came from."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from recsieve_recall.gate import Gate
from recsieve_recall.merge import Picks, pick
from recsieve_recall.routes.popular import Popular
from recsieve_recall.routes.route import Offer
from recsieve_shared.arrays import Ints


@dataclass(frozen=True)
class Candidates:
    items: Ints  # distinct, the most promising first
    sources: Ints  # [items], a bit for each of `picks` that brought the item
    picks: dict[str, Picks]
    offers: dict[str, Offer]
    failed: list[str]  # routes that raised, and so offered nothing

    def routes(self, place: int) -> list[str]:
        sources = int(self.sources[place])
        return [name for bit, name in enumerate(self.picks) if sources >> bit & 1]

    def route_scores(self) -> list[dict[str, float]]:
        """For each candidate, the routes that brought it and what they scored it."""
        scores: dict[int, dict[str, float]] = {item: {} for item in self.items.tolist()}
        for name, picked in self.picks.items():
            for item, score in zip(picked.items.tolist(), picked.scores.tolist(), strict=True):
                if item in scores:
                    scores[item][name] = score
        return list(scores.values())

    def topped_up(self, popular: Popular, gate: Gate, size: int) -> Self:
        """With the most popular other items that may be shown, until there are `size`."""
        missing = size - len(self.items)
        if missing <= 0:
            return self
        gate = gate._replace(excluded=np.sort(np.concatenate([gate.excluded, self.items])))
        extra = pick(self.offers["popular"], gate, missing)
        if len(extra.items) < missing:  # a narrow filter, or a user who has seen nearly all
            items = np.flatnonzero(gate.offered).astype(np.int32)
            extra = pick(self.offers["popular"]._replace(items=items, scores=popular.heat[items]), gate, missing)

        picks, source = dict(self.picks), 0
        if "popular" in picks:
            items, scores = picks["popular"]
            picks["popular"] = Picks(np.concatenate([items, extra.items]), np.concatenate([scores, extra.scores]))
            source = 1 << list(picks).index("popular")
        sources = np.concatenate([self.sources, np.full(len(extra.items), source, np.int32)])
        return replace(self, items=np.concatenate([self.items, extra.items]), sources=sources, picks=picks)
