"""Read examples from their files, holding a bounded number at a time."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from recsieve_rank.scoring.lists import as_matrix, join, select
from recsieve_shared.arrays import Ints, Longs
from recsieve_shared.artifact import Artifact
from recsieve_shared.rows import EMPTY, UNKNOWN, Examples, Side

HELD_OUT_LISTS = 200_000


def read(path: Path) -> Examples:
    return Artifact(path).section("examples", Examples)


def subset(examples: Examples, lists: slice | np.ndarray) -> Examples:
    return Examples(select(examples.rows, lists), examples.labels[lists], examples.weights[lists])


def together(parts: Sequence[Examples]) -> Examples:
    """Shorter lists are padded to the longest."""
    parts = [_padded(part, max(part.labels.shape[1] for part in parts)) for part in parts]
    labels, weights = np.concatenate([part.labels for part in parts]), np.concatenate([part.weights for part in parts])
    return Examples(join([part.rows for part in parts]), labels, weights)


def informative(examples: Examples) -> Examples:
    """Without the lists that have no hit, from which a softmax learns nothing."""
    useful = (examples.labels * examples.weights).sum(axis=1) > 0
    return examples if examples.labels.shape[1] == 1 or useful.all() else subset(examples, useful)


def sample(paths: Sequence[Path], lists: int) -> Examples:
    """All the lists if they are no more than `lists`, or else an equal share of each file."""
    share = min(1, lists / max(1, sum(len(read(path).labels) for path in paths)))
    random = np.random.default_rng(0)

    def drawn() -> Iterator[Examples]:
        for examples in map(read, paths):
            yield examples if share == 1 else subset(examples, random.random(len(examples.labels)) < share)

    return together(list(drawn()))


@dataclass
class Counts:
    """In how many rows each code of each field occurs."""

    side: Side
    by_field: list[Longs]

    @classmethod
    def none(cls, side: Side) -> "Counts":
        return cls(side, [np.zeros(field.size, np.int64) for field in side.fields])

    def add(self, codes: Ints) -> None:
        columns, start = as_matrix(codes).T, 0
        for field, counts in zip(self.side.fields, self.by_field, strict=True):
            values = columns[start : start + field.slots].ravel()
            values = values[values > EMPTY]
            counts += np.bincount(np.where(values < field.size, values, UNKNOWN), minlength=field.size)
            start += field.slots


def _padded(examples: Examples, candidates: int) -> Examples:
    def pad(array: np.ndarray) -> np.ndarray:
        missing = candidates - array.shape[1]
        return np.pad(array, [(0, 0), (0, missing), (0, 0)][: array.ndim]) if missing else array

    rows = replace(examples.rows, numbers=pad(examples.rows.numbers), codes=pad(examples.rows.codes))
    return Examples(rows, pad(examples.labels), pad(examples.weights))
