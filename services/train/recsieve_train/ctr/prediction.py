"""Score the rows of a table with an artifact of `ctr train`."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import polars as pl

from recsieve_rank.ranker import Ranker
from recsieve_shared.artifact import Artifact
from recsieve_shared.errors import InputError
from recsieve_shared.files import check_writable, replacing
from recsieve_shared.table import TableEncoder
from recsieve_train.ctr.table import read_cells, read_chunks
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

    columns = list(dict.fromkeys(each.column for each in encoder.inputs))
    scores = [np.empty(0, np.float32)]
    # An empty row gets a score too, or every later score would stand beside the wrong row.
    for chunk in read_chunks(table, replace(dialect, empty_rows=True), columns):
        if len(scores) == 1 and (absent := [name for name in columns if name not in chunk.rows]):
            raise InputError(f"{table}: lacks {listed(absent)}, which the model reads; an empty column will do")
        scores.append(ranker.score(encoder.encode(read_cells(chunk, encoder.inputs, dialect)))[:, 0])
    frame = pl.DataFrame({"score": np.concatenate(scores)})
    with replacing(output) as file:
        if output.suffix.lower() == ".csv":
            frame.write_csv(file)
        else:
            frame.write_parquet(file)
    return frame.height
