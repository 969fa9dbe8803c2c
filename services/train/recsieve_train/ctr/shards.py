"""One pass over a labelled table gives its encoder, and shuffled files of examples for the rankers."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import chain, pairwise
from pathlib import Path
from tempfile import TemporaryDirectory, gettempdir
from typing import Any

import numpy as np

from recsieve_shared.artifact import write_artifact
from recsieve_shared.errors import InputError
from recsieve_shared.progress import Progress
from recsieve_shared.rows import Examples
from recsieve_shared.table import TableEncoder
from recsieve_train.ctr.counting import Counter
from recsieve_train.ctr.inputs import bin_edges, choose_inputs
from recsieve_train.ctr.spool import Spool
from recsieve_train.ctr.table import CHUNK_CELLS, Labels, Table, as_request, find_column, read_cells, read_chunks
from recsieve_train.reading.attributes import stray_text
from recsieve_train.reading.delimited import LINE
from recsieve_train.reading.sheet import FILE, Sheet

_VALID_SHARE = 0.1
_MOST_VALID_ROWS = 200_000
_LARGE_TABLE_ROWS = 1_000_000
_PROBES = 8


@dataclass(frozen=True)
class Shards:
    encoder: TableEncoder
    train: list[Path]
    valid: list[Path]  # for early stopping and calibration
    test: list[Path]
    rows: int
    positives: int
    probes: list[dict[str, Any]]  # the first rows, as a request would send them
    notes: list[str]


@contextmanager
def sharded(table: Table, test_share: float, progress: Progress) -> Iterator[Shards]:
    """The files last as long as the block."""
    with TemporaryDirectory(prefix="recsieve-") as scratch:
        try:
            shards = _write_shards(table, Path(scratch), test_share, progress)
        except OSError as error:
            raise InputError(f"{gettempdir()}: {error.strerror}; set TMPDIR to a folder with more room") from error
        yield shards


def _write_shards(table: Table, folder: Path, test_share: float, progress: Progress) -> Shards:
    progress("Reading", 0)
    chunks = read_chunks(table.path, table.dialect, [table.label])
    if (first := next(chunks, None)) is None:
        raise InputError(f"{table.path}: has no rows")
    label = find_column(first, table.label, "--label names")
    unused = list(dict.fromkeys([label, *(find_column(first, name, "--ignore names") for name in table.ignore)]))
    text = [find_column(first, name, "--text names") for name in table.text]
    with first.naming_lines():
        inputs = choose_inputs(first.rows.select(_others(first, unused)), text, table.dialect)
    if not inputs:
        raise InputError(f"{table.path}: has no column to learn from, beside the label and those ignored")
    notes = [
        f"{each.column} is read as text, because of {first.rows[each.column][row][:60]!r} at {first.where(row)}"
        for each in inputs
        if each.kind == "text" and each.column not in text and (row := stray_text(first.rows[each.column])) is not None
    ]

    probes = as_request(first, inputs, table.dialect, _PROBES)

    with (folder / "spool").open("w+b") as file:
        spool = Spool(
            file, sum(each.slots for each in inputs if each.is_text), sum(not each.is_text for each in inputs)
        )
        labels, counter, late = Labels(label), Counter(), dict[str, None]()
        for chunk in chain([first], chunks):
            cells = read_cells(chunk, inputs, table.dialect)
            counter.add(spool.add(cells, labels.read(chunk), _held_out(test_share)).keys)
            late |= dict.fromkeys(_others(chunk, [*first.rows.columns, *table.ignore]))
        progress("Reading", 1)
        notes += [f"{name} isn't used: the first {first.rows.height:,} rows don't have it" for name in late]
        _check_classes(table, spool, least=10 if test_share else 2)

        rows_at_once = 2 * CHUNK_CELLS // sum(each.slots + 1 for each in inputs)
        valid_ends = min(_held_out(test_share), test_share + _MOST_VALID_ROWS / len(spool))
        sample = spool.slice(valid_ends, min(1, valid_ends + rows_at_once / len(spool)))[0]
        known = counter.frequent(least=2 if len(spool) < _LARGE_TABLE_ROWS else 10)
        encoder = TableEncoder(inputs, unused, *known, [bin_edges(column, len(spool)) for column in sample.numbers.T])
        del counter, sample

        def write(name: str, start: float, stop: float) -> Iterator[Path]:
            count = math.ceil((stop - start) * len(spool) / rows_at_once)
            for number, (low, high) in enumerate(pairwise(np.linspace(start, stop, count + 1))):
                cells, hits = spool.slice(low, high)
                weights = np.ones((len(hits), 1), np.float32)
                examples = Examples(encoder.encode(cells), hits[:, None] * weights, weights)
                write_artifact(path := folder / f"{name}-{number}.rsv", {"examples": examples})
                progress("Encoding", high)
                yield path

        test = list(write("test", 0, test_share))
        valid = list(write("valid", test_share, valid_ends))
        train = list(write("train", valid_ends, 1))
    (folder / "spool").unlink()
    return Shards(encoder, train, valid, test, len(spool), spool.rows_by_label[1], probes, notes)


def _held_out(test_share: float) -> float:
    return test_share + _VALID_SHARE * (1 - test_share)


def _others(chunk: Sheet, names: list[str]) -> list[str]:
    return [column for column in chunk.rows.columns if column not in (LINE, FILE, *names)]


def _check_classes(table: Table, spool: Spool, least: int) -> None:
    for label, rows in enumerate(spool.rows_by_label):
        if not rows:
            raise InputError(f"{table.path}: {table.label} has only one class, {1 - label}; a model needs rows of both")
        if rows < least:
            raise InputError(f"{table.path}: {table.label} is {label} in only {rows} rows; each class needs {least}")
