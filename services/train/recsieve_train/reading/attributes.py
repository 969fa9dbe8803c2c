"""The type of a column that has no fixed meaning, judged by what it holds rather than by its file's format."""

from contextlib import suppress

import polars as pl

from recsieve_shared.columns import MISSING_WORDS
from recsieve_train.reading.sheet import Sheet
from recsieve_train.reading.source import Dialect
from recsieve_train.reading.times import are_dates, to_times
from recsieve_train.reading.values import (
    CURRENCY,
    CellError,
    is_printed_list,
    to_flags,
    to_lists,
    to_numbers,
    to_text,
)

_CODE = r"^(0[0-9]|\+[0-9]{7}|[0-9]{16})"  # zip codes, phone numbers and long ids, which a float would change
_UNIT = f"{CURRENCY}|%"
_AMOUNT = rf"^[-+(]?({_UNIT})?[-(\s]*\d[\d.,'\s]*\)?\s*({_UNIT})?[-)]?$"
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
    if are_dates(start) and are_dates(text):
        return to_times(text, dialect)
    printed = is_printed_list(start).all() and is_printed_list(text).all()
    if printed or text.str.contains(r"\S\|\S").sum() >= _LEAST_SHARE_WITH_BARS * text.count():
        return to_lists(text)
    return text


def stray_text(sheet: Sheet, values: pl.Series) -> list[str]:
    """A note on the first cell that keeps an attribute from being numbers, if most of the others are amounts."""
    if values.dtype != pl.String or values.drop_nulls().head(20).str.contains(_AMOUNT).sum() < 2:
        return []
    stray = ~values.str.contains(_AMOUNT) & ~values.str.to_lowercase().is_in(MISSING_WORDS)
    if stray.sum() > max(1, values.count() / 20):
        return []
    cause = "isn't a number"
    if not stray.any() and (units := values.str.extract(f"({_UNIT})")).count():
        stray, cause = units != units.drop_nulls().first(), "has another unit than the cells above"
    if not stray.any():
        return []
    row = stray.arg_true()[0]
    return [f"{sheet.where(row)}: {values[row][:60]!r} {cause}, so all of {values.name} is read as text"]


def _are_numbers(text: pl.Series) -> bool:
    try:
        to_numbers(text, "point")
    except CellError:
        return False
    return not text.str.contains(_CODE).any()


def _whole_if_possible(numbers: pl.Series) -> pl.Series:
    whole = (numbers == numbers.floor()) & (numbers.abs() < 2**53)
    return numbers.cast(pl.Int64) if whole.all() else numbers
