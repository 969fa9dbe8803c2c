"""Whether the order of each user's rows means anything, in a file without times."""

import numpy as np

from recsieve_recall.known.events import Events
from recsieve_shared.arrays import Floats
from recsieve_shared.vocabulary import Vocabulary

_SAMPLE = 2000


def order_matters(events: Events, item_ids: Vocabulary) -> bool:
    """It does if users share more of their steps from item to item than they would with their rows shuffled.

    It doesn't if the rows are merely sorted by item id, as exports often are.
    """
    random = np.random.default_rng(0)
    events = events[np.sort(np.unique(events.pairs, return_index=True)[1])]
    as_given = np.argsort(events.users, kind="stable")
    shuffled = np.lexsort((random.random(len(events)), events.users))
    same_user = np.diff(events.users[as_given]) == 0
    if not same_user.any():
        return False

    def steps(order: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return events.items[order][:-1][same_user], events.items[order][1:][same_user]

    def sharing(order: np.ndarray) -> tuple[float, int]:
        """How concentrated the steps are, and how many of them were taken twice."""
        sources, targets = steps(order)
        counts = np.unique(sources.astype(np.int64) << 32 | targets, return_counts=True)[1]
        return float(counts @ np.log(counts)), int(np.count_nonzero(counts > 1))

    sample = random.permutation(np.column_stack(steps(as_given)))[:_SAMPLE].tolist()
    ids = [(item_ids[source], item_ids[target]) for source, target in sample]
    if all(a < b for a, b in ids) or all((len(a), a) < (len(b), b) for a, b in ids):
        return False
    by_chance, repeated = sharing(shuffled)
    return bool(sharing(as_given)[0] > by_chance + 8 * repeated**0.5)


def days_by_order(events: Events) -> Floats:
    """Without times, each user's last event counts as today's, and each one before it as two days older."""
    order, counts = np.argsort(events.users, kind="stable"), np.bincount(events.users)
    days = np.empty(len(events), np.float32)
    days[order] = 2 * (np.arange(1, len(events) + 1) - counts.cumsum()[events.users[order]])
    return days
