"""What tends to come next after the last few items."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from recsieve_recall.history import VIEWS
from recsieve_recall.past import Past
from recsieve_recall.query import Query
from recsieve_recall.ragged import Ragged
from recsieve_recall.routes.route import Offer, Route, Unfed
from recsieve_recall.strongest import strongest, summed
from recsieve_recall.tally import Tally, tally_columns
from recsieve_shared.arrays import Floats, Ints
from recsieve_shared.kernel import kernel

_STEPS = 6
_MOST_FOLLOWERS = 80
_SEEDS = 20


@dataclass(eq=False)
class NextInSequence(Route):
    columns = (*tally_columns(VIEWS[1:], ("next", "after", "before")), "stage", "stages_on", "stages_on_last")
    follows_items = True

    followers: Ragged
    stages: Floats  # [items], how late an item tends to come: a sequel, a larger size, a newer model

    @classmethod
    def fit(cls, past: Past) -> Self:
        users, places = past.taken.entries()
        items, shape = past.taken.values[places], (past.items, past.items)

        def apart(steps: int):  # type: ignore[no-untyped-def]
            same = users[steps:] == users[:-steps]
            return summed(items[steps:][same], items[:-steps][same], np.full(same.sum(), 1 / steps, np.float32), shape)

        following = apart(1)
        if not past.ordered or not following.nnz:
            raise Unfed("needs each user's events in the order in which they happened")
        after = sum((apart(steps) for steps in range(2, _STEPS + 1)), following)
        near = (after + after.T / 2).tocsr()
        popularity = past.popularity.astype(np.float32)
        lengths, kept = strongest(near.indptr, near.data * popularity[near.indices] ** -0.25, _MOST_FOLLOWERS)
        seeds, others = np.arange(past.items).repeat(lengths), near.indices[kept]
        counts = np.column_stack([following[seeds, others], after[seeds, others], after[others, seeds]])
        damping = (popularity[seeds] + 2) ** -0.5 * popularity[others] ** -0.25
        return cls(Ragged.of_lengths(lengths, others, counts * damping[:, None]), _stages(past))

    def retrieve(self, query: Query) -> Offer:
        history = query.history
        views = history.views[:_SEEDS, 1:].copy()
        tally = Tally(self.followers, history.seeds[:_SEEDS], views, own=history.seeds)

        def evidence(items: Ints) -> Floats:
            return np.concatenate([tally.evidence(items), _stages_on(self.stages, items, history.seeds)], axis=1)

        return Offer(tally.items, tally.scores, evidence)


def _stages(past: Past) -> Floats:
    """Fits an item's place in a history, from 0 to 1, as the item's stage less the user's, by turns."""
    users, places = past.taken.entries()
    items, lengths = past.taken.values[places], past.taken.lengths
    lateness = (past.taken.spans[users, 1] - places - 0.5) / lengths[users]
    stages = np.zeros(past.items)
    for _ in range(8):
        starts = np.bincount(users, stages[items] - lateness, len(lengths)) / np.maximum(lengths, 1)
        stages = np.bincount(items, lateness + starts[users], past.items) / (past.popularity + 1)
    return stages.astype(np.float32)


@kernel
def _stages_on(stages: Floats, items: Ints, seeds: Ints) -> Floats:
    """Each item's stage, and how far that is past those of the user's last few items and of the very last."""
    lately = last = 0.0
    for place, seed in enumerate(seeds[:5]):
        stage = stages[seed] if seed < len(stages) else 0.0
        lately, last = lately + stage / min(len(seeds), 5), last if place else stage
    evidence = np.empty((len(items), 3), np.float32)
    for place, item in enumerate(items):
        stage = stages[item] if item < len(stages) else 0.0
        evidence[place, 0], evidence[place, 1], evidence[place, 2] = stage, stage - lately, stage - last
    return evidence
