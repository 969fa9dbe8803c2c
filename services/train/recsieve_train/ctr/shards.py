"""One pass over a labelled table gives its encoder, and shuffled files of examples for the rankers."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import chain, pairwise
from pathlib import Path
from tempfile import TemporaryDirectory, TemporaryFile, gettempdir
from typing import Any

import numpy as np

from recsieve_shared.artifact import write_artifact
from recsieve_shared.errors import InputError
from recsieve_shared.progress import Progress
from recsieve_shared.rows import Examples
from recsieve_shared.table import Input, TableEncoder
from recsieve_train.ctr.counting import Counter
from recsieve_train.ctr.inputs import bin_edges, choose_inputs
from recsieve_train.ctr.spool import Spool
from recsieve_train.ctr.table import Labels, Table, as_request, find_column, read_cells, read_chunks, with_decimal_mark

_SHARD_CELLS = 4_000_000
_MOST_SHARD_ROWS = 250_000
_LARGE_TABLE_ROWS = 1_000_000
_PROBES = 8


@dataclass(frozen=True)
class Shards:
    encoder: TableEncoder
    rows: int
    positives: int
    probes: list[dict[str, Any]]  # the first rows, as a request would send them
    notes: list[str]
    train: list[Path]
    valid: list[Path]  # for early stopping and calibration
    test: list[Path]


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
    forms: list[str] = []
    chunks = read_chunks(table.path, table.dialect, [table.label], forms.append)
    if (first := next(chunks, None)) is None:
        raise InputError(f"{table.path}: has no rows")
    labels = Labels(find_column(first, table.label, "--label names"))
    unused = [labels.column, *(find_column(first, name, "--ignore names") for name in table.ignore)]
    text = [find_column(first, name, "--text names") for name in table.text]
    maybe_numbers = [name for name in first.columns if name not in (*unused, *text)]
    dialect = with_decimal_mark(table.dialect, first, maybe_numbers, forms)
    inputs, notes = choose_inputs(first, unused, text, dialect)
    if not inputs:
        raise InputError(f"{table.path}: has no column to learn from, beside the label and those ignored")

    with TemporaryFile(dir=folder) as file:
        spool, columns = Spool(file, inputs), dict[str, None]()
        for chunk in chain([first], chunks):
            spool.add(read_cells(chunk, inputs, dialect), labels.read(chunk))
            columns |= dict.fromkeys(chunk.columns)
        late = [name for name in columns if name not in first.columns]
        notes += [f"{name} isn't used: the first {first.rows.height:,} rows don't have it" for name in late]
        _check_classes(table, spool, least=10 if test_share else 2)
        progress("Reading", 1)

        shard_rows = min(_MOST_SHARD_ROWS, _SHARD_CELLS // sum(each.slots for each in inputs))
        train_starts = test_share + _valid_rows((1 - test_share) * len(spool)) / len(spool)
        encoder = _fit_encoder(spool, inputs, unused + late, train_starts, shard_rows)
        paths: dict[str, list[Path]] = {"test": [], "valid": [], "train": []}
        done = 0
        for part, (start, stop) in zip(paths, pairwise([0, test_share, train_starts, 1]), strict=True):
            for cells, hits in spool.slices(start, stop, shard_rows):
                weights = np.ones((len(hits), 1), np.float32)
                paths[part].append(path := folder / f"{part}-{len(paths[part])}.rsv")
                write_artifact(path, {"examples": Examples(encoder.encode(cells), hits[:, None] * weights, weights)})
                done += len(hits)
                progress("Encoding", done / len(spool))
    probes = as_request(first, inputs, dialect, _PROBES)
    return Shards(encoder, len(spool), spool.rows_by_label[1], probes, notes, **paths)


def _valid_rows(rows: float) -> float:
    """A tenth of a small table. A large one can spare a smaller share and still say when to stop."""
    return min(rows / 10, max(rows / 100, 10_000), 200_000)


def _fit_encoder(spool: Spool, inputs: list[Input], unused: list[str], start: float, sample_rows: int) -> TableEncoder:
    """From the training rows alone, so that held-out rows meet unknown values as later rows will."""
    counter = Counter()
    for keys in spool.keys_from(start):
        counter.add(keys)
    sample, _ = next(spool.slices(start, 1, sample_rows))
    edges = [bin_edges(numbers, len(spool)) for numbers in sample.numbers.T]
    return TableEncoder(inputs, unused, *counter.frequent(2 if len(spool) < _LARGE_TABLE_ROWS else 10), edges)


def _check_classes(table: Table, spool: Spool, least: int) -> None:
    for label, rows in enumerate(spool.rows_by_label):
        if not rows:
            raise InputError(f"{table.path}: {table.label} has only one class, {1 - label}; a model needs rows of both")
        if rows < least:
            raise InputError(f"{table.path}: {table.label} is {label} in only {rows} rows; each class needs {least}")
