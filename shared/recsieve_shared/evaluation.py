"""How good an artifact's lists were on held-out events, as training records it."""

from dataclasses import dataclass

_FEWEST_USERS = 30  # with fewer, a standard error says little


@dataclass(frozen=True)
class Quality:
    name: str
    ndcg: float
    error: float  # the standard error of `ndcg`, over users
    recall: float


@dataclass(frozen=True)
class Evaluation:
    k: int
    users: int
    rankers: list[Quality]  # the one that serves comes first; empty if there was too little data to hold any out
    baselines: list[Quality]

    @property
    def below_baseline(self) -> bool:
        """Whether a baseline beat the serving ranker by more than chance explains."""
        return self.users >= _FEWEST_USERS and any(
            baseline.ndcg - ranker.ndcg > 2 * (baseline.error**2 + ranker.error**2) ** 0.5
            for ranker in self.rankers[:1]
            for baseline in self.baselines
        )
