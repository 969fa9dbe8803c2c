"""CSV and its kin: find the separator and the header, then split the lines into cells of text."""

import csv
import io
import itertools
import re
from collections.abc import Callable, Iterator, Sequence, Set
from contextlib import suppress
from dataclasses import dataclass

import polars as pl

from recsieve_shared import limits
from recsieve_shared.columns import name_key
from recsieve_shared.errors import InputError
from recsieve_train.reading.sizes import check_width
from recsieve_train.reading.source import Dialect
from recsieve_train.reading.text import Text

LINE = "\0line"  # the column that says where a row came from, under a name that no file uses

Wanted = Sequence[Set[str]]  # for each column that the header should have, the keys of its spellings
Tell = Callable[[str], object]  # is told a file's form, in words

_SEPARATORS = {",": "commas", ";": "semicolons", "\t": "tabs", "|": "bars"}
_RECBOLE_TYPE = re.compile(r":(token|float)(_seq)?$")
_RATINGS = ("user_id", "item_id", "rating", "timestamp")
_GENRES = (
    "unknown", "Action", "Adventure", "Animation", "Children", "Comedy", "Crime", "Documentary", "Drama", "Fantasy",
    "Film-Noir", "Horror", "Musical", "Mystery", "Romance", "Sci-Fi", "Thriller", "War", "Western",
)  # fmt: skip
_MOVIELENS_HEADERS = {
    "u.data": _RATINGS,
    "u.item": ("item_id", "title", "release_date", "", "imdb_url", *_GENRES),
    "u.user": ("user_id", "age", "gender", "occupation", "zip_code"),
    "ratings.dat": _RATINGS,
    "movies.dat": ("item_id", "title", "tags"),
    "users.dat": ("user_id", "gender", "age", "occupation", "zip_code"),
}


@dataclass(frozen=True)
class _Layout:
    separator: str
    names: Sequence[str]  # an empty one is a column to leave out
    lines_above: int  # before the first row
    quoted: bool = True

    def __str__(self) -> str:
        header = f"the header on line {self.lines_above}" if self.lines_above else "no header"
        return f"separated by {_SEPARATORS.get(self.separator, self.separator)}, with {header}"


def read_delimited(text: Text, wanted: Wanted, dialect: Dialect, tell: Tell) -> Iterator[pl.DataFrame]:
    """Yields at least one batch. Cells are trimmed, and empty ones are null."""
    block = text.block()
    layout = _find_layout(text, block.split("\n", limits.LINES_ABOVE_HEADER + 1)[:-1], wanted, dialect.header)
    check_width(text.path, len(layout.names))
    tell(f"{text.encoding} text, {layout}")
    names = [_RECBOLE_TYPE.sub("", name) for name in layout.names]
    if twice := [name for place, name in enumerate(names) if name and name in names[:place]]:
        raise InputError(f"{text.path}, line {layout.lines_above}: two columns are named {twice[0]!r}; rename one")
    block = block.split("\n", layout.lines_above)[-1]
    while True:
        cells = _split_quickly(text, block, layout)
        rows = _name_cells(_split_carefully(text, block, layout) if cells is None else cells, layout, names)
        yield rows if dialect.empty_rows else rows.filter(pl.any_horizontal(False, pl.exclude(LINE).is_not_null()))
        if not (block := text.block()):
            return


def _find_layout(text: Text, lines: list[str], wanted: Wanted, header: Sequence[str]) -> _Layout:
    if not any(line.strip() for line in lines):
        raise InputError(f"{text.path}: is empty")
    # MovieLens has no header, and its "::" may stand beside any other separator in a title.
    if re.match(r"\d+::", lines[0]):
        names = header or _MOVIELENS_HEADERS.get(text.path.name.lower().removesuffix(".gz"), _RATINGS)
        return _Layout("::", names, 0, quoted=False)
    if not header and text.path.name.lower().startswith("u.") and lines[0][:1].isdigit():
        header = _MOVIELENS_HEADERS.get(text.path.name.lower().removesuffix(".gz"), ())
    if header:
        widths = {separator: len(_cells(lines[0], separator)) for separator in _SEPARATORS}
        separator = min(widths, key=lambda separator: abs(widths[separator] - len(header)))
        return _Layout(separator, header, 0)

    def likeness_to_a_header(layout: _Layout) -> tuple[int, bool, int]:
        keys = {name_key(_RECBOLE_TYPE.sub("", name)) for name in layout.names[: limits.FILE_COLUMNS]}
        found = sum(not keys.isdisjoint(spellings) for spellings in wanted)
        return found, 2 * layout.names.count("") < len(layout.names), len(layout.names)

    layouts = (
        _Layout(separator, _cells(line, separator), number, quoted=":token" not in line)
        for number, line in enumerate(lines, start=1)
        for separator in _SEPARATORS
        if line.strip()
    )
    return max(layouts, key=likeness_to_a_header)


def _cells(line: str, separator: str) -> list[str]:
    with suppress(csv.Error):
        return [cell.strip() for cell in next(csv.reader([line], delimiter=separator, skipinitialspace=True))]
    return []


def _split_quickly(text: Text, block: str, layout: _Layout) -> pl.DataFrame | None:
    """Only where each line is one whole row, which is nearly always."""
    lines, width = block.count("\n"), len(layout.names)
    separators, quoted = block.count(layout.separator), layout.quoted and '"' in block
    if not lines or separators < lines * (width - 1):
        return None
    if quoted and (block.count('"') % 2 or f'{layout.separator} "' in block):
        return None
    separator = layout.separator.replace("::", "\x1f")
    try:
        cells = pl.read_csv(
            block.replace(layout.separator, separator).encode(),
            has_header=False,
            separator=separator,
            quote_char='"' if layout.quoted else None,
            schema=_text_columns(width),
        )
    except pl.exceptions.PolarsError:
        return None
    # polars fills a short row with nulls, so each separator is accounted for: it parts two cells, or is in one.
    inside = sum(column.str.count_matches(separator, literal=True).sum() for column in cells) if quoted else 0
    if cells.height != lines or separators - inside != lines * (width - 1):
        return None
    return cells.with_row_index(LINE, text.lines_read - lines + 1)


def _split_carefully(text: Text, block: str, layout: _Layout) -> pl.DataFrame:
    """For cells that span lines, stray quotes and uneven rows. Reads on if the block ends inside a cell."""
    lines, width = io.StringIO(block).readlines(), len(layout.names)
    first_line = text.lines_read - len(lines) + 1
    named_width = max((place + 1 for place, name in enumerate(layout.names) if name), default=0)
    csv.field_size_limit(limits.LINE_CHARACTERS)
    reader = csv.reader(
        itertools.chain(lines, iter(text.line, "")), delimiter=layout.separator[0], skipinitialspace=True, strict=True
    )
    rows: list[list[object]] = []
    place = 0
    while place < len(lines):
        where = f"{text.path}, line {first_line + place}"
        try:
            cells = next(reader) if layout.quoted else lines[place].split(layout.separator)
        except csv.Error as error:
            if layout.separator == "," or reader.line_num > place + 1 or lines[place].count('"') % 2:
                raise InputError(
                    f'{where}: a quote is out of place or never closed; write one in a cell as ""'
                ) from error
            cells = lines[place].split(layout.separator)  # tab-separated text is often written without quoting
        if len(cells) >= width or any(map(str.strip, cells)):
            if len(cells) < named_width or any(map(str.strip, cells[width:])):
                advice = f"; quote a cell that holds {layout.separator!r}" if len(cells) > width else ""
                raise InputError(f"{where}: the table has {width} columns, but this row has {len(cells)}{advice}")
            rows.append([first_line + place, *cells[:named_width]])
        place = reader.line_num if layout.quoted else place + 1
    return pl.DataFrame(rows, schema={LINE: pl.UInt32, **_text_columns(named_width)}, orient="row")


def _text_columns(width: int) -> dict[str, type[pl.DataType]]:
    return {str(place): pl.String for place in range(width)}


def _name_cells(cells: pl.DataFrame, layout: _Layout, names: list[str]) -> pl.DataFrame:
    trimmed = {name: pl.col(str(place)).str.strip_chars() for place, name in enumerate(names) if name}
    rows = cells.select(LINE, *(cell.alias(name) for name, cell in trimmed.items()))
    rows = rows.with_columns(pl.when(pl.col(pl.String) != "").then(pl.col(pl.String)))
    if rows.width == 1:
        return rows.clear()
    header_again = pl.all_horizontal(pl.nth(place).eq_missing(name) for place, name in enumerate(trimmed, start=1))
    rows = rows.filter(~header_again)
    if layout.names == _MOVIELENS_HEADERS["u.item"]:
        genres = [pl.when(pl.col(genre) == "1").then(pl.lit(genre)) for genre in _GENRES[1:]]
        return rows.with_columns(tags=pl.concat_str(genres, separator="|", ignore_nulls=True)).drop(_GENRES)
    sequences = [name for name, typed in zip(names, layout.names, strict=True) if typed == f"{name}:token_seq"]
    return rows.with_columns(rows[name].str.split(" ") for name in sequences)
