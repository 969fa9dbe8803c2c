"""The rows of one or more files, each with the line that it came from."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import polars as pl

from recsieve_shared.errors import InputError
from recsieve_train.reading.batches import is_parquet
from recsieve_train.reading.delimited import LINE
from recsieve_train.reading.values import CellError, to_lists, to_text

FILE = "\0file"  # a row's place in `Sheet.files`


@dataclass(frozen=True)
class Sheet:
    files: Sequence[Path]
    rows: pl.DataFrame

    @property
    def columns(self) -> list[str]:
        return [name for name in self.rows.columns if name not in (LINE, FILE)]

    def where(self, row: int) -> str:
        path = self.files[self.rows[FILE][row] if len(self.files) > 1 else 0]
        return f"{path}, {'row' if is_parquet(path) else 'line'} {self.rows[LINE][row]}"

    @contextmanager
    def naming_lines(self) -> Iterator[None]:
        """Turn the complaint about a cell into one that says where the cell is."""
        try:
            yield
        except CellError as error:
            raise InputError(f"{self.where(error.row)}: {error.cause}") from error


def stack(frames: Sequence[pl.DataFrame]) -> pl.DataFrame:
    """One under another. A column whose types disagree becomes the wider number, else a list or text."""
    kinds: dict[str, set[pl.DataType]] = {}
    for frame in frames:
        for column in frame:
            kinds.setdefault(column.name, set()).add(column.dtype)

    def agreed(column: pl.Series) -> pl.Series:
        others = kinds[column.name] - {pl.Null()}
        if len(others) <= 1 or others == {pl.Int64(), pl.Float64()}:
            return column
        return to_lists(column) if any(kind in (pl.List, pl.Array) for kind in others) else to_text(column)

    return pl.concat([pl.DataFrame([agreed(column) for column in frame]) for frame in frames], how="diagonal_relaxed")
