"""The one loss that trees, networks and blends all minimise."""

import numpy as np
from scipy.special import expit

from recsieve_shared.arrays import Floats

_GAIN_TO_TARGET = np.float32(1.5)  # so that a typical list weighs about one example against the penalties


class LogLoss:
    """For a table. All arrays are [L, C]."""

    def __init__(self, labels: Floats, weights: Floats) -> None:
        self._labels, self._weights = labels > 0, weights
        self.mass = weights.sum(axis=1)

    def losses(self, logits: np.ndarray) -> np.ndarray:
        return (self._weights * (np.logaddexp(0, logits) - self._labels * logits)).sum(axis=1)

    def derivatives(self, logits: np.ndarray) -> tuple[Floats, Floats]:
        chance = expit(logits)
        return self._weights * (chance - self._labels), self._weights * chance * (1 - chance)


class ListLoss:
    """Softmax over a list, in which a sampled candidate counts as all those that it stands for.

    A hit's label is its gain, which is smaller in a list with many hits, so that heavy users don't dominate.
    """

    def __init__(self, labels: Floats, weights: Floats) -> None:
        self._targets = np.where(weights > 0, labels * _GAIN_TO_TARGET, 0)
        self.mass = self._targets.sum(axis=1)
        self._offsets = np.where(weights > 0, np.log(weights.clip(1e-30, None)), np.float32(-1e4))

    def losses(self, logits: np.ndarray) -> np.ndarray:
        shifted = self._shifted(logits)
        return self.mass * np.log(np.exp(shifted).sum(axis=1)) - (self._targets * shifted).sum(axis=1)

    def derivatives(self, logits: np.ndarray) -> tuple[Floats, Floats]:
        share = np.exp(self._shifted(logits))
        share /= share.sum(axis=1, keepdims=True)
        expected = self.mass[:, None] * share
        return expected - self._targets, expected * (1 - share)

    def _shifted(self, logits: np.ndarray) -> Floats:
        shifted = logits + self._offsets
        return shifted - shifted.max(axis=1, keepdims=True)


Loss = LogLoss | ListLoss


def loss_for(labels: Floats, weights: Floats) -> Loss:
    return LogLoss(labels, weights) if labels.shape[1] == 1 else ListLoss(labels, weights)


def mean_loss(loss: Loss, logits: np.ndarray) -> float:
    return float(loss.losses(logits).sum(dtype=np.float64) / loss.mass.sum(dtype=np.float64))
