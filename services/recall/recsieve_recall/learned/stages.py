"""How late in a history an item tends to come: a sequel, a larger size, a newer model."""

import numpy as np

from recsieve_recall.past import Past
from recsieve_shared.arrays import Floats, Ints
from recsieve_shared.kernel import kernel

STAGE_COLUMNS = ("stage", "stages_on", "stages_on_last")


def fit_stages(past: Past) -> Floats:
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
def stages_on(stages: Floats, items: Ints, seeds: Ints) -> Floats:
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
