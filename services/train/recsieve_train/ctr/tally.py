"""AUC and log loss of a stream of probabilities."""

import numpy as np

from recsieve_shared.arrays import Floats

_SCORE_BINS = 1 << 20  # AUC comes from counts per bin of the logit, so that it needs no row in memory
_LOGIT_LIMIT = 16


class Tally:
    def __init__(self) -> None:
        self.rows = 0
        self._loss = 0.0
        self._counts = np.zeros((2, _SCORE_BINS + 1))

    def add(self, scores: Floats, labels: Floats) -> None:
        chances = scores.astype(np.float64).clip(1e-7, 1 - 1e-7)
        self.rows += len(labels)
        self._loss -= float(np.log(np.where(labels > 0, chances, 1 - chances)).sum())
        logits = np.log(chances / (1 - chances)).clip(-_LOGIT_LIMIT, _LOGIT_LIMIT)
        bins = ((logits / _LOGIT_LIMIT + 1) / 2 * _SCORE_BINS).astype(np.int64)
        np.add.at(self._counts, (labels.astype(np.int64), bins), 1)

    def log_loss(self) -> float:
        return self._loss / self.rows

    def auc(self) -> float:
        """The chance that a positive row outscores a negative one. A tie counts half."""
        negatives, positives = self._counts
        beaten = np.cumsum(negatives) - negatives / 2
        return float(positives @ beaten / (positives.sum() * negatives.sum()))
