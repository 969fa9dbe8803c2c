"""Cells to instants in UTC. A time without a zone is taken to be in UTC."""

from contextlib import suppress

import polars as pl

from recsieve_shared.columns import MISSING_WORDS
from recsieve_train.reading.source import Dialect
from recsieve_train.reading.values import CellError, refuse, to_numbers, to_text, where

INSTANT = pl.Datetime("us", "UTC")

_USUAL_FORMATS = ["%Y-%m-%dT%H:%M:%S%.f%#z", "%Y-%m-%d %H:%M:%S%.f%#z", "%Y-%m-%dT%H:%M:%S%.f", "%Y-%m-%d %H:%M:%S%.f"]
_COMPACT_FORMATS = {8: "%Y%m%d", 12: "%Y%m%d%H%M", 14: "%Y%m%d%H%M%S"}
_MONTHS = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"]
_WRITTEN = r"""(?x)^(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,?\s+)?
    (?P<first>[0-9]{4}|[0-9]{1,2}|[a-z]{3,9}) (?P<mark>[-/.\s])\s* (?P<second>[0-9]{1,2}|[a-z]{3,9}) [-/.,\s]+
    (?P<third>[0-9]{4}|[0-9]{1,2})
    (?:[t,\s]+ (?P<hour>[0-9]{1,2}) : (?P<minute>[0-5][0-9]) (?::(?P<seconds>[0-6][0-9](?:[.,][0-9]+)?))?
        \s*(?P<half>[ap]m)? \s*(?:z|utc|gmt)? \s*(?:(?P<sign>[-+]) (?P<hours>[0-9]{1,2}) :? (?P<minutes>[0-9]{2})?)?
        (?:\s*utc)?
    )?$"""
_DAY = 86_400_000_000
_YEARS_1_TO_9999 = (-719_162 * _DAY, 2_932_897 * _DAY - 1)
_SPREADSHEET_1970, _SPREADSHEET_2100 = 25_569, 73_051
_CAUSE = "isn't a time; write ISO 8601 (2025-12-31T18:05:00Z), or seconds or milliseconds since 1970"


def to_times(cells: pl.Series, dialect: Dialect) -> pl.Series:
    if cells.dtype in (pl.Datetime, pl.Date):
        micros = (cells.cast(pl.Datetime("us")) if cells.dtype == pl.Date else cells).dt.epoch("us")
    elif cells.dtype.is_numeric():
        micros = _from_numbers(cells.fill_nan(None) if cells.dtype.is_float() else cells)
    else:
        micros = _from_text(to_text(cells), dialect)
    refuse(micros.alias(cells.name), ~micros.is_between(*_YEARS_1_TO_9999), "microseconds since 1970 is no real date")
    return micros.cast(INSTANT).alias(cells.name)


def are_dates(text: pl.Series) -> bool:
    """Every cell is a date with its year in full, so that sizes and version numbers aren't taken for one."""
    words = text.str.to_lowercase()
    if (words.str.contains(_WRITTEN) & words.str.contains("[12][0-9]{3}|^0000")).all():
        for order in ("dmy", "mdy"):
            with suppress(CellError):
                return to_times(text, Dialect(date_order=order)).count() > 0
    return False


def _from_text(text: pl.Series, dialect: Dialect) -> pl.Series:
    whole = text.cast(pl.Int64, strict=False)
    if whole.null_count() == text.null_count():
        return _from_numbers(whole)
    micros = whole.clear(len(text))
    left = where(text.str.contains("^[0-9]{4}-"), text)
    for pattern in _USUAL_FORMATS:
        if left.drop_nulls().head(100).str.to_datetime(pattern, time_zone="UTC", strict=False).count():
            times = left.str.to_datetime(pattern, time_unit="us", time_zone="UTC", strict=False, cache=False)
            micros, left = micros.fill_null(times.dt.epoch("us")), where(times.is_null(), left)
    if micros.null_count() > text.null_count():
        left = where(micros.is_null(), text).str.strip_chars()
        left = where(~left.str.to_lowercase().is_in(MISSING_WORDS) & ~left.str.starts_with("0000-00-00"), left)
        numeric = left.str.contains(r"^-?[0-9]+([.,][0-9]+)?([eE]\+?[0-9]+)?$")
        rounded = left.str.contains(r"^[0-9][.,][0-9]{1,5}E\+")
        refuse(text, rounded, "was rounded by a spreadsheet; export the column again with all its digits")
        numbers = to_numbers(where(numeric, left).str.replace(",", "."), "point")
        micros = micros.fill_null(_from_numbers(numbers)).fill_null(_from_written(where(~numeric, left), dialect))
        refuse(text, micros.is_null() & left.is_not_null(), _CAUSE)
    return micros


def _from_numbers(numbers: pl.Series) -> pl.Series:
    """The size of a number tells its unit: for dates from 1973 to 5138, no two units overlap."""
    wide = numbers.cast(pl.Float64)
    for digits, pattern in _COMPACT_FORMATS.items():
        if wide.count() and wide.is_between(19 * 10 ** (digits - 2), 21 * 10 ** (digits - 2)).all():
            dates = to_text(numbers).str.to_datetime(pattern, time_unit="us", strict=False)
            if dates.null_count() == numbers.null_count():
                return dates.dt.epoch("us")
    if wide.is_between(_SPREADSHEET_1970, _SPREADSHEET_2100).all():
        return ((wide - _SPREADSHEET_1970) * 86_400).round().cast(pl.Int64) * 1_000_000
    refuse(numbers, wide.abs() >= 9e18, _CAUSE)
    size, number = pl.lit(wide).abs(), pl.lit(numbers.cast(pl.Int64) if numbers.dtype.is_integer() else wide)
    micros = (
        pl.when(size < 1e11).then(number * 1_000_000)
        .when(size < 1e14).then(number * 1000)
        .when(size < 1e17).then(number)
        .otherwise(number // 1000)
    )  # fmt: skip
    return pl.select(micros.round().cast(pl.Int64)).to_series()


def _from_written(text: pl.Series, dialect: Dialect) -> pl.Series:
    """Dates in any order of their parts, as in 31.12.2025 18:05 or Dec 31, 2025 6:05 PM. Null where there is none."""
    distinct = text.drop_nulls().unique()
    parts = distinct.str.to_lowercase().str.extract_groups(_WRITTEN).struct.unnest()

    def number(part: str) -> pl.Expr:
        return pl.col(part).cast(pl.Int64, strict=False)

    def month(part: str) -> pl.Expr:
        return number(part).fill_null(pl.col(part).str.head(3).replace_strict(_MONTHS, range(1, 13), default=None))

    year_first = pl.col("first").str.contains("^[0-9]{4}")
    open_order = parts.select(~year_first & number("first").is_not_null() & number("second").is_not_null()).to_series()
    order = dialect.date_order or _date_order(text, distinct.filter(open_order), parts.filter(open_order))
    month_first = number("first").is_null() | (pl.lit(open_order) & (order == "mdy"))
    year = pl.when(year_first).then(number("first")).otherwise(number("third"))
    date = pl.format(
        "{}-{}-{}",
        pl.when(year >= 100).then(year).when(year >= 69).then(year + 1900).otherwise(year + 2000),
        pl.when(month_first).then(month("first")).otherwise(month("second")),
        pl.when(year_first).then(number("third")).when(month_first).then(number("second")).otherwise(number("first")),
    ).str.to_date("%Y-%m-%d", strict=False)
    hour = number("hour").fill_null(0)
    hour = (
        pl.when(pl.col("half").is_not_null())
        .then(hour % 12 + 12 * (pl.col("half") == "pm"))
        .when(hour <= 24)
        .then(hour)
    )
    zone = (60 * number("hours") + number("minutes").fill_null(0)) * pl.when(pl.col("sign") == "-").then(-1).otherwise(
        1
    )
    seconds = pl.col("seconds").str.replace(",", ".").cast(pl.Float64).fill_null(0)
    minutes = 60 * hour + number("minute").fill_null(0) - zone.fill_null(0)
    micros = date.cast(pl.Int64) * _DAY + minutes * 60_000_000 + (seconds * 1e6).round().cast(pl.Int64)
    return text.replace_strict(distinct, parts.select(micros).to_series(), default=None, return_dtype=pl.Int64)


def _date_order(text: pl.Series, dates: pl.Series, parts: pl.DataFrame) -> str:
    """Any date past the 12th settles it for the column. Whoever writes dots puts the day first."""
    first, second = parts["first"].cast(pl.Int64), parts["second"].cast(pl.Int64)
    if (first > 12).any() or (second > 12).any():
        return "dmy" if (first > 12).sum() >= (second > 12).sum() else "mdy"
    unsettled = dates.filter((first != second) & (parts["mark"] != "."))
    cause = "could have the day or the month first; add --date-order dmy or --date-order mdy"
    refuse(text, text.is_in(unsettled.implode()), cause)
    return "dmy"
