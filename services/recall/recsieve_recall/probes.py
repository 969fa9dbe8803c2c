"""A few requests with their answers, recorded by training, that a model must give again before it serves."""

from dataclasses import dataclass

import numpy as np

from recsieve_recall.funnel import Funnel, Ranked, Scorer

_USERS = 7
_TOLERANCE = 0.02  # processors round differently, and that can tip an item over a tree's threshold


@dataclass(frozen=True)
class Probe:
    user_id: str | None
    scores: dict[str, float]  # by item id


def record_probes(funnel: Funnel, ranker: Scorer) -> list[Probe]:
    """For a guest, and for users from the least to the most active."""
    by_activity = np.argsort(funnel.people.history.lengths, kind="stable")
    users = np.unique(by_activity[np.linspace(0, len(by_activity) - 1, _USERS).astype(int)])
    user_ids = [None, *(funnel.people.ids[user] for user in users.tolist())]
    return [Probe(user_id, dict(zip(*_ask(funnel, ranker, user_id), strict=True))) for user_id in user_ids]


def answers_probes(funnel: Funnel, ranker: Scorer, probes: list[Probe]) -> bool:
    """Asking also compiles the kernels and builds the indexes, so the first real request is as quick as any."""
    agreed: list[bool] = []
    for probe in probes:
        given = dict(zip(*_ask(funnel, ranker, probe.user_id), strict=True))
        agreed += [abs(given.get(item, -1) - score) <= _TOLERANCE * score for item, score in probe.scores.items()]
    return sum(agreed) >= 0.8 * len(agreed)


def _ask(funnel: Funnel, ranker: Scorer, user_id: str | None) -> Ranked:
    query = funnel.query(user_id, timestamp=0)
    return funnel.recommend(ranker, query, funnel.gate(query), 10)
