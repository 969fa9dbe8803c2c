"""The rows of a request as cells."""

import math
import unicodedata
from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import suppress
from functools import lru_cache
from typing import Any, TypeVar

import numpy as np

from recsieve_shared.columns import FLAG_WORDS, MISSING_WORDS, name_key
from recsieve_shared.errors import InputError
from recsieve_shared.schemas.values import seconds
from recsieve_shared.table.cells import Cells, Input

Row = Mapping[str, Any]
Value = TypeVar("Value")


def json_cells(inputs: Sequence[Input], unused: Collection[str], rows: Sequence[Row]) -> Cells:
    """An absent column is a missing value. `unused` has the names of the table's other columns."""
    columns = {each.column for each in inputs}
    rows = [row if row.keys() >= columns else _renamed(row, place, columns, unused) for place, row in enumerate(rows)]
    texts: list[bytes] = []
    numbers: list[float] = []
    for each in inputs:
        if each.is_text:
            texts += _converted(rows, each.column, _tags if each.kind == "tags" else _text)
        else:
            numbers += _converted(rows, each.column, _number if each.kind == "number" else _seconds)
    text_inputs = sum(each.is_text for each in inputs)
    lengths = np.fromiter(map(len, texts), np.int64, len(texts)).reshape(text_inputs, len(rows))
    return Cells.of(inputs, b"".join(texts), lengths, np.array(numbers).reshape(len(inputs) - text_inputs, len(rows)))


def _renamed(row: Row, place: int, columns: set[str], unused: Collection[str]) -> Row:
    """A strange name beside an absent one is most likely a misspelling, which would silently change the score."""
    if not (strange := [name for name in row if name not in columns and name not in unused]):
        return row
    absent = {_known_key(column): column for column in sorted(columns) if column not in row}
    renamed = {absent.pop(name_key(name), name): row[name] for name in strange} | dict(row)
    known = {_known_key(name) for name in (*columns, *unused)}
    for name in strange:
        if absent and name_key(name) not in known:
            lacking = ", ".join(list(absent.values())[:5])
            raise InputError(f"rows.{place}.{name[:60]}: the model has no such column, and the row lacks {lacking}")
    return renamed


_known_key = lru_cache(maxsize=8192)(name_key)


def _converted(rows: Sequence[Row], column: str, convert: Callable[[Any], Value]) -> list[Value]:
    values: list[Value] = []
    try:
        for row in rows:
            values.append(convert(row.get(column)))
    except (ValueError, OverflowError) as error:
        raise InputError(f"rows.{len(values)}.{column}: {str(rows[len(values)][column])[:60]!r} {error}") from error
    return values


def _text(value: Any) -> bytes:
    if isinstance(value, str):
        return unicodedata.normalize("NFC", value.strip()).encode("utf-8", "surrogatepass")
    if value is None or value != value:
        return b""
    if not isinstance(value, int | float):
        raise ValueError("isn't text or a number")
    return str(value).lower().encode()


def _tags(value: Any) -> bytes:
    tags = value if isinstance(value, list) else value.split("|") if isinstance(value, str) else [value]
    return b"|".join(filter(None, map(_text, tags)))


def _number(value: Any) -> float:
    if value is None:
        return math.nan
    try:
        return float(value)
    except (TypeError, ValueError):
        word = str(value).strip().lower()
    if word not in FLAG_WORDS and word not in MISSING_WORDS:
        raise ValueError("isn't a number")
    return float(FLAG_WORDS.get(word, math.nan))


def _seconds(value: Any) -> float:
    with suppress(ValueError):
        if not math.isfinite(_number(value)):
            return math.nan
    try:
        return seconds(value.strip() if isinstance(value, str) else value)
    except ValueError:
        raise ValueError("isn't ISO 8601, or seconds or milliseconds since 1970") from None
