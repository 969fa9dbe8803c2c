"""A file's rows, a batch at a time, so that memory doesn't follow the file's size."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import orjson
import polars as pl

from recsieve_shared.errors import InputError
from recsieve_train.reading.delimited import LINE, Tell, Wanted, read_delimited
from recsieve_train.reading.sizes import check_footer, check_unpacking, check_width
from recsieve_train.reading.source import Dialect
from recsieve_train.reading.text import Text, open_text

_PARQUET_BATCH_CELLS = 2_000_000
_BYTES_PER_CELL = 16  # in memory, even where a row lacks the key
_POLARS_FAILURES = (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError)


def read_batches(
    path: Path, dialect: Dialect, wanted: Wanted, tell: Tell = lambda form: None
) -> Iterator[pl.DataFrame]:
    """Columns have the file's names, and `LINE` numbers the rows. Only Parquet has types beyond text and lists."""
    yield from map(with_plain_names, _read_any(path, dialect, wanted, tell))


def with_plain_names(rows: pl.DataFrame) -> pl.DataFrame:
    """polars would take `*` and `^a$` for patterns."""
    rows.columns = [f"({name})" if re.fullmatch(r"(?s)\*|\^.*\$", name) else name for name in rows.columns]
    return rows


def _read_any(path: Path, dialect: Dialect, wanted: Wanted, tell: Tell) -> Iterator[pl.DataFrame]:
    suffix = _format(path)
    if suffix in (".xlsx", ".xls", ".ods", ".zip", ".bz2", ".xz", ".zst"):
        raise InputError(f"{path}: {suffix} files aren't read; save the table as CSV, JSON Lines or Parquet")
    if is_parquet(path):
        tell("Parquet")
        yield from _read_parquet(path)
        return
    with open_text(path, dialect.encoding) as text:
        if suffix in (".jsonl", ".ndjson", ".json"):
            tell(f"JSON Lines in {text.encoding}")
            yield from _read_json_lines(text)
        else:
            yield from read_delimited(text, wanted, dialect, tell)


def is_parquet(path: Path) -> bool:
    return _format(path) in (".parquet", ".pq")


def _format(path: Path) -> str:
    return Path(path.name.lower().removesuffix(".gz")).suffix


@contextmanager
def reading_as(form: str, path: Path) -> Iterator[None]:
    try:
        yield
    except _POLARS_FAILURES as error:
        cause = str(error).partition("\n")[0][:200]
        raise InputError(f"{path}: can't be read as {form}: {cause}") from error


def _read_parquet(path: Path) -> Iterator[pl.DataFrame]:
    with reading_as("Parquet", path):
        table = pl.scan_parquet(path.absolute(), glob=False, hive_partitioning=False)
        width, height = len(table.collect_schema()), table.select(pl.len()).collect().item()
        check_width(path, width)
        check_footer(path)
        table, text_bytes = table.with_row_index(LINE, 1), 0
        batches = table.collect_batches(chunk_size=_PARQUET_BATCH_CELLS // (width + 1)) if height else [table.collect()]
        for batch in batches:
            # The footer counts a text once, however many rows repeat it. So does polars, until a cell is changed.
            text_bytes += sum(map(_text_bytes, batch))
            check_unpacking(path, path.stat().st_size, text_bytes)
            yield batch


def _text_bytes(cells: pl.Series) -> int:
    if cells.dtype in (pl.List, pl.Array):
        return _text_bytes(cells.explode())
    if cells.dtype == pl.Struct:
        return sum(map(_text_bytes, cells.struct.unnest()))
    if cells.dtype in (pl.Categorical, pl.Enum):
        return int(cells.cat.len_bytes().cast(pl.Int64).sum())
    return int(cells.cast(pl.Binary).bin.size().cast(pl.Int64).sum()) if cells.dtype in (pl.String, pl.Binary) else 0


def _read_json_lines(text: Text) -> Iterator[pl.DataFrame]:
    keys: set[str] = set()
    while block := text.block():
        lines = pl.read_lines(block.encode(), row_index_name=LINE, row_index_offset=1)
        lines = lines.with_columns(pl.col(LINE) + (text.lines_read - lines.height))
        lines = lines.filter(pl.col("line").str.strip_chars() != "")
        if lines.is_empty():
            continue
        with reading_as("JSON Lines", text.path):
            rows = _parse_objects(text.path, lines)
        keys.update(rows.columns)
        check_width(text.path, len(keys))
        yield rows.with_columns(lines[LINE])


def _parse_objects(path: Path, lines: pl.DataFrame) -> pl.DataFrame:
    objects = lines["line"].str.join("\n").cast(pl.Binary).item()
    try:
        found = dict(pl.scan_ndjson(objects, infer_schema_length=None).collect_schema())
    except _POLARS_FAILURES:  # a line is broken, or one key's values have no type in common
        found = {key: pl.String() for number, line in lines.iter_rows() for key in _object(path, number, line)}
    check_width(path, len(found))
    check_unpacking(path, len(objects), _BYTES_PER_CELL * len(found) * lines.height)
    # Read as text, an integer keeps all its digits even where its column also holds fractions.
    schema = {name: pl.List(pl.String) if kind == pl.List else pl.String() for name, kind in found.items()}
    return pl.read_ndjson(objects, schema=schema)


def _object(path: Path, number: int, line: str) -> dict[str, object]:
    try:
        if not isinstance(found := orjson.loads(line), dict):
            raise ValueError("it isn't an object")
    except ValueError as error:
        cause = "NaN and Infinity aren't JSON, so write null" if re.search(r"\b(NaN|Infinity)\b", line) else None
        cause = cause or f"{getattr(error, 'msg', error)}; JSON Lines has one whole {{...}} on each line"
        raise InputError(f"{path}, line {number}: {cause}") from error
    return found
