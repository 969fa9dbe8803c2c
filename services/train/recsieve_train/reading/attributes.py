"""The type of a column that has no fixed meaning, judged by what it holds rather than by its file's format."""

import polars as pl

from recsieve_train.reading.source import Dialect
from recsieve_train.reading.times import looks_like_dates, to_times
from recsieve_train.reading.values import (
    AmbiguityError,
    CellError,
    is_printed_list,
    to_lists,
    to_numbers,
    to_text,
    where,
)

_CODE = r"^(0[0-9]|\+[0-9]{7}|[0-9]{16})"  # zip codes, phone numbers and long ids, which a float would change
_LEAST_SHARE_WITH_BARS = 0.1


def to_attribute(cells: pl.Series, dialect: Dialect) -> pl.Series:
    """String, Int64, Float64, Boolean, an instant or List(String)."""
    if cells.dtype in (pl.Datetime, pl.Date):
        return to_times(cells, dialect)
    if cells.dtype in (pl.List, pl.Array):
        return to_lists(cells)
    text = to_text(cells).str.strip_chars()
    text = where(text != "", text)
    try:
        if not text.str.contains(_CODE).any():
            numbers = to_numbers(cells if cells.dtype.is_numeric() else text, dialect.decimal)
            if numbers.count() or cells.dtype.is_numeric():
                whole = (numbers == numbers.floor()) & (numbers.abs() < 2**53)
                return numbers.cast(pl.Int64) if whole.all() else numbers
    except AmbiguityError:
        raise
    except CellError:
        pass
    if text.str.to_lowercase().is_in(["true", "false"]).all():
        return text.str.to_lowercase() == "true"
    if looks_like_dates(text.drop_nulls().head(10)) and looks_like_dates(text):
        return to_times(text, dialect)
    if is_printed_list(text).all() or text.str.contains(r"\S\|\S").sum() >= _LEAST_SHARE_WITH_BARS * text.count():
        return to_lists(text)
    return text
