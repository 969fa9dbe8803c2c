"""The items that go to the ranker, and where each came from."""

from dataclasses import dataclass

import numpy as np

from recsieve_recall.merge import Picks
from recsieve_recall.routes.route import Offer
from recsieve_recall.tables.lookup import absent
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

    def topped_up(self, reserve: Picks, size: int) -> "Candidates":
        """With the first popular items of `reserve` that it doesn't have yet, until there are `size`."""
        places = absent(reserve.items, self.items)[: max(size - len(self.items), 0)]
        extra = Picks(reserve.items[places], reserve.scores[places])
        picks, source = dict(self.picks), 0
        if "popular" in picks:
            items, scores = picks["popular"]
            picks["popular"] = Picks(np.concatenate([items, extra.items]), np.concatenate([scores, extra.scores]))
            source = 1 << list(picks).index("popular")
        sources = np.concatenate([self.sources, np.full(len(extra.items), source, np.int32)])
        return Candidates(np.concatenate([self.items, extra.items]), sources, picks, self.offers, self.failed)
