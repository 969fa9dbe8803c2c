"""Frames reach training as Parquet files, so that they are named, typed and checked exactly as files are."""

from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from recsieve.library.asking import PandasFrame, with_named_index
from recsieve_shared.errors import InputError

Table = str | PathLike[str] | pl.DataFrame | pl.LazyFrame | PandasFrame


class Spool:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._names: dict[Path, str] = {}

    def path_of(self, table: Any, name: str) -> Path:
        if isinstance(table, str | PathLike):
            return Path(table)
        if not isinstance(table, pl.DataFrame | pl.LazyFrame) and not hasattr(table, "iterrows"):
            raise InputError(f"{name}: is a {type(table).__name__}; give a path, or a polars or pandas frame")
        path = self._folder / f"{name}-{len(self._names)}.parquet"
        self._names[path] = f"the {name} frame"
        try:
            frame = table if isinstance(table, pl.DataFrame | pl.LazyFrame) else _from_pandas(table)
            frame.lazy().sink_parquet(path, compression="uncompressed")
        except (pl.exceptions.PolarsError, TypeError, ValueError) as error:
            raise InputError(f"the {name} frame: can't be read as a table: {error}") from error
        return path

    def without_paths(self, message: str) -> str:
        """The user has never seen these files."""
        for path, name in self._names.items():
            message = message.replace(str(path), name)
        return message


def _from_pandas(frame: Any) -> pl.DataFrame:
    """polars' own conversion needs pyarrow for text."""
    return pl.DataFrame([_series(str(name), column) for name, column in with_named_index(frame).items()])


def _series(name: str, column: Any) -> pl.Series:
    if getattr(column.dtype, "tz", None):
        column = column.dt.tz_convert(None)  # to UTC
    if isinstance(column.dtype, np.dtype) and column.dtype.kind in "biufM":
        values = column.to_numpy()
        return pl.Series(
            name, values.astype("datetime64[us]") if values.dtype.kind == "M" else values, nan_to_null=True
        )
    cells = column.to_numpy(object, na_value=None)
    return _of_objects(name, [cell.tolist() if isinstance(cell, np.ndarray) else cell for cell in cells])


def _of_objects(name: str, cells: list[Any]) -> pl.Series:
    """Cells that no one type holds whole, such as UUIDs or numbers among words, become text as a CSV would have it."""
    series = pl.Series(name, cells, strict=False)
    lost_cells = series.null_count() > sum(cell is None for cell in cells)
    lists_as_text = series.dtype == pl.String and not {list, tuple}.isdisjoint(map(type, cells))
    if series.dtype == pl.Object or lost_cells or lists_as_text:
        return pl.Series(name, [None if cell is None else _text(cell) for cell in cells], pl.String)
    return series


def _text(cell: Any) -> str:
    if isinstance(cell, set | frozenset):
        cell = sorted(cell, key=str)
    return "|".join(map(str, cell)) if isinstance(cell, list | tuple) else str(cell)
