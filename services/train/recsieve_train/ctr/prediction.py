"""Score the rows of a table with an artifact of `ctr train`."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
import polars as pl

from recsieve_rank.ranker import Ranker
from recsieve_shared.artifact import Artifact
from recsieve_shared.errors import InputError
from recsieve_shared.files import check_writable, replacing
from recsieve_shared.table import Cells, Input, TableEncoder
from recsieve_train.ctr.table import read_cells, read_chunks, with_decimal_mark
from recsieve_train.reading import Dialect
from recsieve_train.reading.names import listed


def predict_table(model: Path, table: Path, output: Path, dialect: Dialect, ranker_name: str | None = None) -> int:
    """Writes a `score` for each row, in order, as Parquet or as CSV by the name of `output`. Returns how many."""
    check_writable(output, model, table)
    artifact = Artifact(model)
    encoder = artifact.section("table", TableEncoder)
    rankers = {ranker.name: ranker for ranker in artifact.section("rankers", list[Ranker])}
    if not rankers or any(ranker.schema != encoder.schema for ranker in rankers.values()):
        raise InputError(f"{model}: the artifact is damaged: its rankers don't fit its table")
    if (ranker := rankers.get(ranker_name or next(iter(rankers)))) is None:
        raise InputError(f"--ranker {ranker_name}: {model} has only {', '.join(rankers)}")

    scores = [np.empty(0, np.float32)]
    scores += (ranker.score(encoder.encode(cells))[:, 0] for cells in _cells(table, encoder.inputs, dialect))
    frame = pl.DataFrame({"score": np.concatenate(scores)})
    with replacing(output) as file:
        if output.suffix.lower() == ".csv":
            frame.write_csv(file)
        else:
            frame.write_parquet(file)
    return frame.height


def _cells(table: Path, inputs: list[Input], dialect: Dialect) -> Iterator[Cells]:
    columns, forms = list(dict.fromkeys(each.column for each in inputs)), list[str]()
    # An empty row gets a score too, or every later score would stand beside the wrong row.
    for place, chunk in enumerate(read_chunks(table, replace(dialect, empty_rows=True), columns, forms.append)):
        if place == 0:
            if absent := [name for name in columns if name not in chunk.rows]:
                raise InputError(f"{table}: lacks {listed(absent)}, which the model reads; an empty column will do")
            numbers = [each.column for each in inputs if each.kind == "number"]
            dialect = with_decimal_mark(dialect, chunk, numbers, forms)
        yield read_cells(chunk, inputs, dialect)
