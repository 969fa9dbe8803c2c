"""How a table's files were read, so that their owner can see whether that is what they meant."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Self

import polars as pl

from recsieve_train.reading.values import to_text

_UNITS = {"seconds": 1, "milliseconds": 1e3, "microseconds": 1e6, "nanoseconds": 1e9}


@dataclass(frozen=True)
class ColumnAccount:
    written: str  # its name in the file
    name: str
    kind: str
    filled: int
    example: str  # the first value as it was written, and as it was read if that differs

    @classmethod
    def of(cls, written: str, cells: pl.Series, values: pl.Series) -> Self:
        if not values.count():
            return cls(written, values.name, "empty, so left out", 0, "")
        row = int(values.is_not_null().arg_max() or 0)
        cell, value = (to_text(column[row : row + 1]).item() or "" for column in (cells, values))
        kind = _kind(values.dtype)
        if isinstance(moment := values[row], datetime):
            value = f"{moment:%Y-%m-%d %H:%M:%S} UTC"
            cell, kind = (value, kind) if cells.dtype.is_temporal() else (cell, f"time: {_time_form(cell, moment)}")
        example = cell[:40] if cell == value or cells.dtype.is_nested() else f"{cell[:40]} → {value[:40]}"
        return cls(written, values.name, kind, values.count(), example)


@dataclass(frozen=True)
class Account:
    table: str
    files: Sequence[Path]
    forms: Sequence[str]  # each distinct format, separator and header among the files
    rows: int
    columns: Sequence[ColumnAccount]
    unused: Sequence[str] = ()


def _kind(dtype: pl.DataType) -> str:
    if isinstance(dtype, pl.Array):
        return f"{dtype.size} numbers"
    kinds = {pl.Datetime: "time", pl.Boolean: "true or false", pl.List: "list", pl.String: "text"}
    return next((name for kind, name in kinds.items() if dtype == kind), "number")


def _time_form(cell: str, moment: datetime) -> str:
    """Told from what one cell became."""
    if re.fullmatch(r"-?[0-9]+([.,][0-9]+)?([eE]\+?[0-9]+)?", cell):
        number = float(cell.replace(",", "."))
        for unit, per_second in _UNITS.items():
            if abs(number / per_second - moment.timestamp()) < 1:
                return f"{unit} since 1970"
        return "year, month, day" if len(cell) >= 8 and cell.isdigit() else "a spreadsheet's days"
    zoned = re.search(r"(?i):[0-9.,]+\s*([ap]m\s*)?(z|utc|gmt|[-+][0-9])", cell)
    return "a date with its zone" if zoned else "a date, taken as UTC"
