"""The one loss that trees, networks and blends all minimise."""

import numpy as np
from scipy.special import expit

from recsieve_shared.arrays import Floats

# NDCG@10 divides a user's gains by the best that the user could get, so a list with many hits counts for little more
# than a list with one. Entry h is the total weight of a list with h hits.
_LIST_WEIGHT = np.concatenate([[0], np.arange(1, 11) / np.cumsum(1 / np.log2(np.arange(2, 12)))]).astype(np.float32)


class LogLoss:
    """For a table. All arrays are [L, C]."""

    def __init__(self, labels: Floats, weights: Floats) -> None:
        self._labels, self._weights = labels, weights
        self.mass = weights.sum(axis=1)

    def losses(self, logits: Floats) -> Floats:
        return (self._weights * (np.logaddexp(0, logits) - self._labels * logits)).sum(axis=1)

    def derivatives(self, logits: Floats) -> tuple[Floats, Floats]:
        chance = expit(logits)
        return self._weights * (chance - self._labels), self._weights * chance * (1 - chance)


class ListLoss:
    """Softmax over a list, in which a sampled candidate counts as all those that it stands for."""

    def __init__(self, labels: Floats, weights: Floats) -> None:
        hits = (labels > 0) & (weights > 0)
        count = hits.sum(axis=1)
        self.mass = _LIST_WEIGHT[count.clip(None, 10)]
        self._targets = hits * (self.mass / count.clip(1, None)).astype(np.float32)[:, None]
        self._offsets = np.where(weights > 0, np.log(weights.clip(1e-30, None)), np.float32(-1e4))

    def losses(self, logits: Floats) -> Floats:
        shifted = self._shifted(logits)
        return self.mass * np.log(np.exp(shifted).sum(axis=1)) - (self._targets * shifted).sum(axis=1)

    def derivatives(self, logits: Floats) -> tuple[Floats, Floats]:
        share = np.exp(self._shifted(logits))
        share /= share.sum(axis=1, keepdims=True)
        expected = self.mass[:, None] * share
        return expected - self._targets, expected * (1 - share)

    def _shifted(self, logits: Floats) -> Floats:
        shifted = logits + self._offsets
        return shifted - shifted.max(axis=1, keepdims=True)


Loss = LogLoss | ListLoss


def loss_for(labels: Floats, weights: Floats) -> Loss:
    return LogLoss(labels, weights) if labels.shape[1] == 1 else ListLoss(labels, weights)


def mean_loss(loss: Loss, logits: Floats) -> float:
    return float(loss.losses(logits).sum(dtype=np.float64) / loss.mass.sum(dtype=np.float64))
