"""What a ranker would lose without some of its numbers, estimated without training one."""

from collections.abc import Sequence

import numpy as np
from scipy.special import softmax

from recsieve_shared.rows import Examples

_NEWTON_STEPS = 8
_RIDGE = 3.0


def distinct_columns(examples: Examples, names: Sequence[str]) -> list[str]:
    """The numbers that are neither constant nor copies of an earlier one."""
    columns = np.ascontiguousarray(examples.rows.numbers.reshape(-1, len(names)).T)
    firsts: dict[bytes, str] = {}
    for name, column in zip(names, columns, strict=True):
        if column.min() < column.max():
            firsts.setdefault(column.tobytes(), name)
    return list(firsts.values()) or list(names[:1])


class Ablation:
    """A linear softmax over each list. Near its optimum the loss is quadratic, so one fit prices every omission."""

    def __init__(self, examples: Examples, names: Sequence[str], used: Sequence[str]) -> None:
        self._names, self._lists = np.array(used), len(examples.labels)
        numbers = _compressed(examples.rows.numbers[:, :, [names.index(name) for name in used]])
        targets = examples.labels / examples.labels.sum(axis=1, keepdims=True)
        offsets = np.log(examples.weights + 1e-20)
        wanted = np.einsum("lc,lck->k", targets, numbers)
        self._weights = np.zeros(len(used))
        for _ in range(_NEWTON_STEPS):
            chances = softmax(numbers @ self._weights.astype(np.float32) + offsets, axis=1)
            means = (chances[:, None] @ numbers)[:, 0]
            spread = ((numbers - means[:, None]) * np.sqrt(chances)[:, :, None]).reshape(-1, len(used))
            curvature = (spread.T @ spread) + _RIDGE * np.eye(len(used))
            move = np.linalg.solve(curvature, wanted - means.sum(axis=0) - _RIDGE * self._weights)
            length = np.sqrt(move @ curvature @ move / self._lists)  # far from the optimum, a full step overshoots
            self._weights += move / (1 + length)
        self._covariance = np.linalg.inv(curvature)

    def loss_without(self, prefix: str) -> float:
        """The rise in loss per list without the numbers so named, less what as many columns of noise would give."""
        group = np.char.startswith(self._names, prefix)
        weights = self._weights[group]
        rise = weights @ np.linalg.solve(self._covariance[np.ix_(group, group)], weights)
        return float(rise - group.sum() / 2) / 2 / self._lists

    def drop(self, prefix: str) -> None:
        """Go on without those numbers, letting the others make up for them."""
        group = np.char.startswith(self._names, prefix)
        rest, covariance = ~group, self._covariance
        transfer = covariance[np.ix_(rest, group)] @ np.linalg.inv(covariance[np.ix_(group, group)])
        self._names, self._weights = self._names[rest], self._weights[rest] - transfer @ self._weights[group]
        self._covariance = covariance[np.ix_(rest, rest)] - transfer @ covariance[np.ix_(group, rest)]


def _compressed(numbers: np.ndarray) -> np.ndarray:
    typical = [np.median(np.abs(column[column != 0])) if column.any() else 1 for column in numbers[:200].T]
    numbers = np.arcsinh(numbers / np.array(typical, np.float32))
    return numbers / (numbers.std(axis=(0, 1)) + 1e-6)
