"""The type of a column that has no fixed meaning, judged by what it holds rather than by its file's format."""

from contextlib import suppress

import polars as pl

from recsieve_shared.columns import MISSING_WORDS
from recsieve_train.reading.source import Dialect
from recsieve_train.reading.times import looks_like_dates, to_times
from recsieve_train.reading.values import (
    CellError,
    is_printed_list,
    to_flags,
    to_lists,
    to_numbers,
    to_text,
)

_CODE = r"^(0[0-9]|\+[0-9]{7}|[0-9]{16})"  # zip codes, phone numbers and long ids, which a float would change
_LEAST_LONG_ID = 10**15
_LEAST_SHARE_WITH_BARS = 0.1


def to_attribute(cells: pl.Series, dialect: Dialect) -> pl.Series:
    """String, Int64, Float64, Boolean, an instant or List(String)."""
    if cells.dtype in (pl.Datetime, pl.Date):
        return to_times(cells, dialect)
    if cells.dtype in (pl.List, pl.Array):
        return to_lists(cells)
    if cells.dtype.is_integer() or cells.dtype == pl.Float64:
        numbers = to_numbers(cells, None)
        if not (numbers.abs() >= _LEAST_LONG_ID).any():
            return _whole_if_possible(numbers)
    text = to_text(to_text(cells).str.strip_chars())
    # Most text shows what it isn't in its first few cells, which spares a search of them all.
    start = text.drop_nulls().head(20)
    if start.is_empty():
        return text
    if _are_numbers(start) and _are_numbers(text) and (numbers := to_numbers(text, dialect.decimal)).count():
        return _whole_if_possible(numbers)
    if start.str.to_lowercase().is_in(["true", "false"]).all():
        with suppress(CellError):
            return to_flags(text)
    if looks_like_dates(start) and looks_like_dates(text):
        return to_times(text, dialect)
    printed = is_printed_list(start).all() and is_printed_list(text).all()
    if printed or text.str.contains(r"\S\|\S").sum() >= _LEAST_SHARE_WITH_BARS * text.count():
        return to_lists(text)
    return text


def stray_text(cells: pl.Series) -> int | None:
    """The first row that keeps a column from being numbers, if nearly all the others are."""
    if cells.dtype != pl.String or cells.drop_nulls().head(20).cast(pl.Float64, strict=False).null_count() > 5:
        return None
    stray = cells.cast(pl.Float64, strict=False).is_null() & ~cells.str.to_lowercase().is_in(MISSING_WORDS)
    return stray.arg_true()[0] if 0 < stray.sum() <= max(1, cells.count() / 20) else None


def _are_numbers(text: pl.Series) -> bool:
    try:
        to_numbers(text, "point")
    except CellError:
        return False
    return not text.str.contains(_CODE).any()


def _whole_if_possible(numbers: pl.Series) -> pl.Series:
    whole = (numbers == numbers.floor()) & (numbers.abs() < 2**53)
    return numbers.cast(pl.Int64) if whole.all() else numbers
