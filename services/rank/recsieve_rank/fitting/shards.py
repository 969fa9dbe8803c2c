"""Read examples from their files, holding a bounded number at a time."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from recsieve_rank.scoring.lists import as_matrix, select
from recsieve_shared.arrays import Ints, Longs
from recsieve_shared.artifact import Artifact
from recsieve_shared.rows import EMPTY, UNKNOWN, Examples, Rows, Side

HELD_OUT_LISTS = 200_000


def read(path: Path) -> Examples:
    return Artifact(path).section("examples", Examples)


def subset(examples: Examples, lists: slice | np.ndarray) -> Examples:
    return Examples(select(examples.rows, lists), examples.labels[lists], examples.weights[lists])


def together(parts: list[Examples]) -> Examples:
    """Empties `parts` as it goes, so that no list is held twice. Shorter lists are padded to the longest."""
    lists, candidates = sum(len(part.labels) for part in parts), max(part.labels.shape[1] for part in parts)
    whole = [np.zeros((lists, *array.shape[1:]), array.dtype) for array in _by_list(parts[0])]
    whole += [np.zeros((lists, candidates, *array.shape[2:]), array.dtype) for array in _by_candidate(parts[0])]
    start = 0
    while parts:
        part = parts.pop(0)
        for target, array in zip(whole, (*_by_list(part), *_by_candidate(part)), strict=True):
            target[start : start + len(array), : array.shape[1]] = array
        start += len(part.labels)
    *rows, labels, weights = whole
    return Examples(Rows(*rows), labels, weights)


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


def _by_list(examples: Examples) -> tuple[np.ndarray, ...]:
    return examples.rows.request_numbers, examples.rows.request_codes, examples.rows.history


def _by_candidate(examples: Examples) -> tuple[np.ndarray, ...]:
    return examples.rows.numbers, examples.rows.codes, examples.labels, examples.weights
