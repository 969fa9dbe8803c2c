"""Cells to ids, text, numbers, flags, lists and vectors, with the same result from every format."""

import polars as pl

from recsieve_shared.columns import FLAG_WORDS, MISSING_WORDS
from recsieve_shared.errors import InputError

CURRENCY = r"[A-Z]{0,2}\p{Sc}|USD|EUR|GBP|CHF|JPY|CNY|INR|CAD|AUD|SEK|NOK|DKK|PLN|kr|zł|Kč|円|元"

_NO_TAG = ["", "(no genres listed)"]
_FULL_WIDTH = {chr(ord(sign) + 0xFEE0): sign for sign in "0123456789.,+-()$"}
_PLAIN_SIGNS = _FULL_WIDTH | {"\N{MINUS SIGN}": "-", "\N{RIGHT SINGLE QUOTATION MARK}": "'"}
_WITH_POINT = r"^[-+]?([0-9]*|[1-9][0-9]{0,2}(,[0-9]{3})+)(\.[0-9]*)?([eE][-+]?[0-9]+)?$"
_WITH_COMMA = r"^[-+]?([0-9]+|[1-9][0-9]{0,2}(\.[0-9]{3})+)(,[0-9]+)?([eE][-+]?[0-9]+)?$"


class CellError(InputError):
    """A cell can't be used. Whoever knows where the row came from adds that."""

    def __init__(self, row: int, cause: str) -> None:
        super().__init__(cause)
        self.row = row
        self.cause = cause


def refuse(cells: pl.Series, bad: pl.Series, cause: str) -> None:
    """Complain of the first cell where `bad` holds, if there is one."""
    if bad.any():
        row = bad.arg_true()[0]
        value = cells[row].to_list() if isinstance(cells[row], pl.Series) else cells[row]
        raise CellError(row, f"{cells.name} {str(value)[:60]!r} {cause}")


def where(condition: pl.Series, cells: pl.Series) -> pl.Series:
    """The cells for which `condition` holds, and null for the others."""
    return pl.select(pl.when(condition).then(cells)).to_series().alias(cells.name)


def to_text(cells: pl.Series) -> pl.Series:
    """Whole numbers have no point, and empty text is null."""
    if cells.dtype in (pl.List, pl.Array):
        cells = to_lists(cells).list.join("|")
    elif cells.dtype == pl.Struct:
        cells = where(cells.is_not_null(), cells.struct.json_encode())
    elif cells.dtype == pl.Binary:
        cells = cells.bin.encode("hex")
    elif cells.dtype == pl.Duration:
        cells = cells.dt.total_seconds()
    elif cells.dtype.is_float():
        whole = where(cells == cells.floor(), cells).cast(pl.Int64, strict=False)
        cells = whole.cast(pl.String).fill_null(cells.fill_nan(None).cast(pl.String))
    text = cells.cast(pl.String)
    return where(text != "", text) if (text == "").any() else text


def to_ids(cells: pl.Series) -> pl.Series:
    if cells.dtype.is_nested():
        refuse(cells, cells.is_not_null(), "isn't an id; an id is text or an integer")
    if cells.dtype.is_float():
        exact_below = 2**24 if cells.dtype == pl.Float32 else 2**53
        refuse(cells, cells.fill_nan(None).abs() >= exact_below, "was rounded by being stored as a float; store text")
    ids = to_text(cells)
    # pandas writes 17850.0 for each id of a column that has a gap, and 17850 in the other tables.
    if ids.str.ends_with(".0").all() and ids.str.contains(r"^[0-9]+\.0$").all():
        return ids.str.strip_suffix(".0")
    return ids


def to_numbers(cells: pl.Series, decimal: str | None) -> pl.Series:
    """Float64, finite or null."""
    if cells.dtype.is_numeric() and cells.dtype != pl.Float32:
        numbers = cells.cast(pl.Float64)
    else:
        text = to_text(cells)  # by way of text, a Float32 2.55 stays 2.55
        numbers = text.cast(pl.Float64, strict=False)
        if numbers.null_count() > text.null_count() or (decimal == "comma" and cells.dtype == pl.String):
            numbers = _written_numbers(text, decimal)
    return where(numbers.is_finite(), numbers)


def _written_numbers(text: pl.Series, decimal: str | None) -> pl.Series:
    """Numbers as spreadsheets write them: grouped, with a decimal comma, or as a word for a gap."""
    bare = _undecorated(text)
    bare = where(~bare.str.to_lowercase().is_in(MISSING_WORDS), bare)
    by_point = where(bare.str.contains(_WITH_POINT), bare.str.replace_all(",", "")).fill_null(bare)
    by_comma = where(bare.str.contains(_WITH_COMMA), bare.str.replace_all(".", "", literal=True).str.replace(",", "."))
    by_point, by_comma = by_point.cast(pl.Float64, strict=False), by_comma.cast(pl.Float64, strict=False)
    refuse(text, bare.is_not_null() & by_point.is_null() & by_comma.is_null(), "isn't a number")
    if decimal is None and (by_point.is_null() & by_comma.is_not_null()).any():
        decimal = "comma"
    if decimal is None and not (by_comma.is_null() & by_point.is_not_null()).any():
        cause = "has a comma that could mark thousands or decimals; add --decimal point or --decimal comma"
        refuse(text, bare.str.contains(",") & (by_point != by_comma), cause)
    return by_comma.fill_null(by_point) if decimal == "comma" else by_point.fill_null(by_comma)


def _undecorated(text: pl.Series) -> pl.Series:
    """In ASCII digits, without one currency, and with a minus for an accountant's brackets."""
    bare = text.str.replace_many(_PLAIN_SIGNS).str.strip_chars().str.replace_all(r"[\s']([0-9]{3})", "$1")
    if bare.str.extract(f"({CURRENCY})").drop_nulls().n_unique() == 1:
        bare = bare.str.replace(rf"^([-(]?)(?:{CURRENCY})\s*([-(.0-9])|([0-9)])\s*(?:{CURRENCY})(\)?)$", "$1$2$3$4")
    if not bare.str.contains(r"^\([0-9]{4}\)$").all():  # those are years
        bare = bare.str.replace(r"^\(([0-9.,]+)\)$|^([0-9.,]+)-$", "-$1$2")
    return bare


def to_flags(cells: pl.Series) -> pl.Series:
    words = to_text(cells).str.strip_chars().str.to_lowercase().str.strip_suffix(".0")
    flags = words.replace_strict(FLAG_WORDS, default=None, return_dtype=pl.Boolean)
    refuse(cells, flags.is_null() & ~words.is_in(MISSING_WORDS), "isn't true or false, yes or no, 1 or 0")
    return flags


def to_lists(cells: pl.Series) -> pl.Series:
    """From lists, from text joined by |, or from a list printed as text. An empty list is null."""
    if is_list_of_nested(cells):
        refuse(cells, cells.is_not_null(), "has lists or objects inside; give a flat list")
        cells = pl.Series(cells.name).clear(len(cells))
    if cells.dtype in (pl.List, pl.Array):
        lists = cells.cast(pl.List(pl.String))
    else:
        text = to_text(cells)
        lists = text.str.split("|")
        if (printed := is_printed_list(text)).any():
            lists = _printed_lists(where(printed, text)).fill_null(lists)
    lists = lists.list.eval(pl.element().str.strip_chars()).list.filter(~pl.element().is_in(_NO_TAG))
    return where(lists.list.len() > 0, lists)


def is_list_of_nested(cells: pl.Series) -> bool:
    return isinstance(cells.dtype, pl.List | pl.Array) and cells.dtype.inner.is_nested()


def is_printed_list(text: pl.Series) -> pl.Series:
    return text.str.contains(r"""(?s)^\[\s*(["'].*(["']|null)|[-+0-9.eE,\s]*)\s*\]$""")


def _printed_lists(text: pl.Series) -> pl.Series:
    """As JSON prints them, or else as Python does."""
    try:
        return text.str.json_decode(pl.List(pl.String))
    except pl.exceptions.PolarsError:
        entries = text.str.extract_all(r""""[^"]*"|'[^']*'|[^\s,\[\]"']+""")
        return entries.list.eval(pl.element().str.replace(r"""(?s)^["'](.*)["']$""", "$1"))


def to_vectors(cells: pl.Series) -> pl.Series:
    """Array(Float32, d), from lists or from numbers in text with anything usual between them."""
    lists = cells if cells.dtype in (pl.List, pl.Array) else to_text(cells).str.extract_all(r"[^\s,;|\[\]]+")
    if is_list_of_nested(lists):
        refuse(cells, cells.is_not_null(), "isn't a flat list of numbers")
    lists = lists.cast(pl.List(pl.Float32), strict=False)
    lists = where(lists.list.len() > 0, lists)
    if not (lengths := lists.list.len().drop_nulls()).len():
        return lists.clear(len(lists)).cast(pl.Null)
    refuse(cells, lists.list.len() != lengths[0], f"doesn't have {lengths[0]} numbers, as the first one does")
    finite = lists.list.eval(pl.element().is_finite().fill_null(False)).list.all()
    refuse(cells, ~finite, "holds something that isn't a finite number")
    return lists.list.to_array(lengths[0])
