"""Bring heavy-tailed numbers of any scale to about zero mean and unit variance."""

from dataclasses import dataclass

import numpy as np

from recsieve_rank.scoring.lists import as_matrix
from recsieve_shared.arrays import Floats
from recsieve_shared.kernel import unchecked_kernel

_LIMIT = np.float32(8)  # in standard deviations; a value far outside the training data counts as this one
_ONE = np.float32(1)
_BITS_OF_ONE = np.int32(127 << 23)
_PER_BIT = np.float32(2.0**-23)


@dataclass(frozen=True)
class Scaler:
    """Each column becomes (sign(x) log2(1 + |x| * gain) - mean) * spread."""

    gain: Floats
    mean: Floats
    spread: Floats

    def __post_init__(self) -> None:
        if not self.gain.shape == self.mean.shape == self.spread.shape == (self.gain.size,):
            raise ValueError("the scaler's arrays differ in length")

    @classmethod
    def fit(cls, sample: Floats) -> "Scaler":
        """`sample` is [rows, numbers]. The logarithm sets in around each column's typical size."""
        sizes = (np.abs(column[column != 0]) for column in sample.T)
        typical = np.array([np.median(size) if size.size else 1 for size in sizes], np.float32)
        gain = 1 / typical.clip(1e-30, None)
        compressed = cls(gain, np.zeros_like(gain), np.full_like(gain, 1 / 32))(sample) * np.float32(32)
        deviation = compressed.std(axis=0, dtype=np.float64)
        spread = np.where(deviation > 1e-6, 1 / deviation.clip(0.1, None), 0)
        return cls(gain, compressed.mean(axis=0, dtype=np.float64).astype(np.float32), spread.astype(np.float32))

    def __call__(self, numbers: Floats) -> Floats:
        if numbers.shape[-1] != self.gain.size:
            raise ValueError(f"expected {self.gain.size} numbers, not {numbers.shape[-1]}")
        scaled = np.empty(numbers.shape, np.float32)
        if scaled.size:
            _scale(as_matrix(numbers), self.gain, self.mean, self.spread, as_matrix(scaled))
        return scaled


@unchecked_kernel
def _scale(numbers: Floats, gain: Floats, mean: Floats, spread: Floats, scaled: Floats) -> None:
    for row in range(numbers.shape[0]):
        for column in range(numbers.shape[1]):
            value = numbers[row, column]
            # A float's bits, read as an integer, are a piecewise linear log2: increasing, and nearly free.
            bits = np.float32(_ONE + abs(value) * gain[column]).view(np.int32)
            logarithm = np.float32(np.int32(bits - _BITS_OF_ONE)) * _PER_BIT
            standard = ((-logarithm if value < 0 else logarithm) - mean[column]) * spread[column]
            scaled[row, column] = min(max(standard, -_LIMIT), _LIMIT)
