"""What tends to come next after the last few items."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from recsieve_recall.known.history import VIEWS
from recsieve_recall.learned.stages import STAGE_COLUMNS, fit_stages, stages_on
from recsieve_recall.past import Past
from recsieve_recall.query import Query
from recsieve_recall.routes.route import Offer, Route, Unfed
from recsieve_recall.tables.columns import side_by_side
from recsieve_recall.tables.ragged import Ragged
from recsieve_recall.tables.strongest import strongest, summed
from recsieve_recall.tables.tally import Tally, tally_columns
from recsieve_shared.arrays import Floats, Ints

_STEPS = 6
_MOST_FOLLOWERS = 80
_SEEDS = 20


@dataclass(eq=False)
class NextInSequence(Route):
    columns = (*tally_columns(VIEWS[1:], ("next", "after", "before")), *STAGE_COLUMNS)
    follows_items = True

    followers: Ragged
    stages: Floats  # [items]

    @classmethod
    def fit(cls, past: Past) -> Self:
        users, places = past.taken.entries()
        items, shape = past.taken.values[places], (past.items, past.items)

        def apart(steps: int) -> Any:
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
        return cls(Ragged.of_lengths(lengths, others, counts * damping[:, None]), fit_stages(past))

    def retrieve(self, query: Query) -> Offer:
        history = query.history
        views = history.views[:_SEEDS, 1:].copy()
        tally = Tally(self.followers, history.seeds[:_SEEDS], views, own=history.seeds)

        def evidence(items: Ints) -> Floats:
            return side_by_side([tally.evidence(items), stages_on(self.stages, items, history.seeds)])

        return Offer(tally.items, tally.scores, evidence)
