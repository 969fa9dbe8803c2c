"""Which mark a table uses for decimals. One column's 19,99 tells how to read another's 12.000."""

import polars as pl

from recsieve_train.reading.values import refuse

_CELLS_SEARCHED = 10_000
_NUMBER = r"^-?[0-9][0-9.,]*$"
_WITH_DECIMAL = {
    "point": r"^-?[0-9,]+\.([0-9]{1,2}|[0-9]{4,})$|^-?(0|[0-9]{4,})\.[0-9]{3}$",
    "comma": r"^-?[0-9.]+,([0-9]{1,2}|[0-9]{4,})$|^-?(0|[0-9]{4,}),[0-9]{3}$",
}
_THOUSANDS_BY_POINT = r"^-?[1-9][0-9]{0,2}\.[0-9]{3}$"


def decimal_mark(columns: list[pl.Series], *, has_semicolons: bool) -> str | None:
    """None if the columns don't say, or disagree. Each is then judged by itself."""
    starts = [column.head(_CELLS_SEARCHED) for column in columns if column.dtype == pl.String]
    numbers = [cells for cells in starts if 2 * cells.str.contains(_NUMBER).sum() > cells.count()]
    marks = [mark for mark, form in _WITH_DECIMAL.items() if any(cells.str.contains(form).any() for cells in numbers)]
    if has_semicolons and not marks:  # as spreadsheets save them where a comma marks decimals
        cause = "has a point that could mark thousands or decimals; add --decimal comma or --decimal point"
        for cells in numbers:
            refuse(cells, cells.str.contains(_THOUSANDS_BY_POINT), cause)
    return marks[0] if len(marks) == 1 else None
