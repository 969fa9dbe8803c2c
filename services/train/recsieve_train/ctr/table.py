"""A table's rows, a chunk at a time, as cells and labels."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from recsieve_shared.arrays import Flags
from recsieve_shared.columns import FLAG_WORDS, name_key
from recsieve_shared.errors import InputError
from recsieve_shared.table import Cells, Input
from recsieve_shared.table.cells import Kind
from recsieve_train.reading import Dialect
from recsieve_train.reading.batches import read_batches
from recsieve_train.reading.decimals import decimal_mark
from recsieve_train.reading.delimited import Tell
from recsieve_train.reading.folders import parts
from recsieve_train.reading.names import listed
from recsieve_train.reading.sheet import FILE, Sheet, stack
from recsieve_train.reading.text import open_text
from recsieve_train.reading.times import to_times
from recsieve_train.reading.values import CellError, refuse, to_lists, to_numbers, to_text

CHUNK_CELLS = 2_000_000
CHUNK_BYTES = 128 << 20  # reached first only by a table of long texts

_CRITEO = ["label", *(f"I{number}" for number in range(1, 14)), *(f"C{number}" for number in range(1, 27))]


@dataclass(frozen=True)
class Table:
    """A labelled table, and what the user has said of its columns."""

    path: Path
    label: str
    ignore: Sequence[str] = ()
    text: Sequence[str] = ()  # columns to read as text, though they hold numbers
    dialect: Dialect = field(default_factory=Dialect)


def criteo_dialect(path: Path, dialect: Dialect) -> Dialect:
    """Tabs and no header. Criteo's test file has no label either."""
    with open_text(parts(path)[0], dialect.encoding) as text:
        width = text.line().count("\t") + 1
    if width not in (len(_CRITEO), len(_CRITEO) - 1):
        raise InputError(f"{path}, line 1: has {width} tab-separated cells, where Criteo's layout has 40")
    return replace(dialect, header=_CRITEO[-width:])


def read_chunks(path: Path, dialect: Dialect, wanted: Sequence[str], tell: Tell = lambda form: None) -> Iterator[Sheet]:
    """Chunks don't follow the batches of a format or the files of a folder, so each form gives the same model."""
    files = parts(path)
    held: list[pl.DataFrame] = []
    names = {name_key(name): name for name in wanted}
    for place, file in enumerate(files):
        for batch in read_batches(file, dialect, [{name_key(name)} for name in wanted], tell):
            held.append(_renamed(batch, names).with_columns(pl.lit(place, pl.UInt32).alias(FILE)))
            size = CHUNK_CELLS // held[0].width
            while sum(map(len, held)) >= size:
                rows = stack(held)
                yield Sheet(files, rows[:size])
                held = [rows[size:]]
            if sum(frame.estimated_size() for frame in held) > CHUNK_BYTES:
                yield Sheet(files, stack(held))
                held = []
    if sum(map(len, held)):
        yield Sheet(files, stack(held))


def with_decimal_mark(dialect: Dialect, first: Sheet, columns: Iterable[str], forms: Sequence[str]) -> Dialect:
    """Unless the user named it, the first chunk's `columns` decide it. `forms` is what `read_chunks` told."""
    if dialect.decimal:
        return dialect
    has_semicolons = any("semicolons" in form for form in forms)
    with first.naming_lines():
        mark = decimal_mark([first.rows[name] for name in columns], has_semicolons=has_semicolons)
    return replace(dialect, decimal=mark)


def _renamed(batch: pl.DataFrame, names: dict[str, str]) -> pl.DataFrame:
    """Each column takes the spelling that was met first."""
    renamed = dict.fromkeys(batch.columns, "")
    for column in batch.columns:
        name = names.setdefault(name_key(column), column)
        renamed[column] = column if name in renamed or name in renamed.values() else name
    return batch.rename(renamed)


def find_column(sheet: Sheet, name: str, flag: str) -> str:
    columns = sheet.columns
    found = [name] if name in columns else [column for column in columns if name_key(column) == name_key(name)]
    if not found:
        raise InputError(f"{sheet.files[0]}: has no column {name!r}, which {flag}; it has {listed(columns)}")
    return found[0]


def read_cells(sheet: Sheet, inputs: Sequence[Input], dialect: Dialect) -> Cells:
    height, values = sheet.rows.height, _values(sheet, inputs, dialect)
    texts = [column for column in values if column.dtype == pl.String]
    numbers = [column.to_numpy() for column in values if column.dtype != pl.String]
    joined = pl.concat([pl.Series(dtype=pl.String), *texts]).str.strip_chars()
    if not (utf8 := _end_to_end(joined)).isascii():
        joined = joined.str.normalize("NFC")  # An é may be one character or two, depending on what saved it.
        utf8 = _end_to_end(joined)
    lengths = joined.str.len_bytes().fill_null(0).to_numpy().astype(np.int64).reshape(len(texts), height)
    return Cells.of(inputs, utf8, lengths, np.array(numbers, np.float64).reshape(len(numbers), height))


def _end_to_end(texts: pl.Series) -> bytes:
    return texts.str.join("").cast(pl.Binary).item()


def as_request(sheet: Sheet, inputs: Sequence[Input], dialect: Dialect, rows: int) -> list[dict[str, Any]]:
    """The first rows, as JSON objects."""
    columns = {column.name: column.head(rows) for column in _values(sheet, inputs, dialect)}
    return pl.DataFrame(columns).to_dicts()


def _values(sheet: Sheet, inputs: Sequence[Input], dialect: Dialect) -> list[pl.Series]:
    """Text or floats for each input, with tags joined and times in seconds."""

    @cache
    def read(name: str, kind: Kind) -> pl.Series:
        cells = _column(sheet, name)
        if kind in ("text", "tags"):
            return to_text(to_lists(cells) if kind == "tags" else cells)
        return _numbers(cells, dialect) if kind == "number" else to_times(cells, dialect).dt.epoch("us") / 1e6

    with sheet.naming_lines():
        return [read(each.column, "time" if each.kind in ("hour", "weekday") else each.kind) for each in inputs]


def _column(sheet: Sheet, name: str) -> pl.Series:
    """One that this chunk lacks is missing in every row, as a key may be in JSON Lines."""
    return sheet.rows.get_column(name, default=pl.Series(name).clear(sheet.rows.height))


def _numbers(cells: pl.Series, dialect: Dialect) -> pl.Series:
    if cells.dtype == pl.Boolean:
        return cells.cast(pl.Float64)
    if cells.dtype == pl.String and cells.cast(pl.Float64, strict=False).null_count() > cells.null_count():
        digits = {word: str(int(flag)) for word, flag in FLAG_WORDS.items()}
        cells = cells.str.to_lowercase().replace_strict(digits, default=None).fill_null(cells)
    try:
        return to_numbers(cells, dialect.decimal)
    except CellError as error:
        raise CellError(
            error.row, f"{error.cause} (if the column holds codes, train with --text {cells.name})"
        ) from error


class Labels:
    """Reads the label column, and remembers enough to tell a third value from a second way to write "no"."""

    def __init__(self, column: str) -> None:
        self.column = column
        self._negative: str | None = None

    def read(self, sheet: Sheet) -> Flags:
        cells = _column(sheet, self.column)
        words = to_text(cells).str.strip_chars().str.to_lowercase().str.replace(r"[.,]0+$", "").str.strip_prefix("+")
        flags = words.replace_strict(FLAG_WORDS | {"-1": False}, default=None, return_dtype=pl.Boolean)
        negative = words.is_in(["0", "-1"])
        self._negative = self._negative or next(iter(words.filter(negative).head(1)), None)
        if words.has_nulls():
            raise InputError(f"{sheet.where(words.is_null().arg_true()[0])}: the label {self.column} is missing")
        with sheet.naming_lines():
            third = flags.is_null() | (negative & (words != (self._negative or "")))
            refuse(cells, third, "isn't a binary label; use 0 and 1, -1 and 1, true and false, or yes and no")
        return flags.to_numpy()
