"""A file's rows, a batch at a time, so that memory doesn't follow the file's size."""

import re
from collections.abc import Iterator
from pathlib import Path

import orjson
import polars as pl

from recsieve_shared.errors import InputError
from recsieve_train.reading import limits
from recsieve_train.reading.delimited import LINE, Wanted, read_delimited
from recsieve_train.reading.source import Dialect
from recsieve_train.reading.text import Text, open_text

_PARQUET_BATCH_CELLS = 2_000_000
_POLARS_FAILURES = (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError)


def read_batches(path: Path, dialect: Dialect, wanted: Wanted) -> Iterator[pl.DataFrame]:
    """Columns have the file's names, and `LINE` numbers the rows. Only Parquet has types beyond text and lists."""
    for batch in _read_any(path, dialect, wanted):
        # polars would take these names for patterns.
        batch.columns = [f"({name})" if re.fullmatch(r"(?s)\*|\^.*\$", name) else name for name in batch.columns]
        yield batch


def _read_any(path: Path, dialect: Dialect, wanted: Wanted) -> Iterator[pl.DataFrame]:
    suffix = _format(path)
    if suffix in (".xlsx", ".xls", ".ods", ".zip", ".bz2", ".xz", ".zst"):
        raise InputError(f"{path}: {suffix} files aren't read; save the table as CSV, JSON Lines or Parquet")
    if is_parquet(path):
        yield from _read_parquet(path)
        return
    with open_text(path, dialect.encoding) as text:
        if suffix in (".jsonl", ".ndjson", ".json"):
            yield from _read_json_lines(text)
        else:
            yield from read_delimited(text, wanted, dialect)


def is_parquet(path: Path) -> bool:
    return _format(path) in (".parquet", ".pq")


def _format(path: Path) -> str:
    return Path(path.name.lower().removesuffix(".gz")).suffix


def _read_parquet(path: Path) -> Iterator[pl.DataFrame]:
    try:
        table = pl.scan_parquet(path.absolute(), glob=False, hive_partitioning=False)
        width, height = len(table.collect_schema()), table.select(pl.len()).collect().item()
        limits.check_width(path, width)
        limits.check_unpacking(path, path.stat().st_size, 8 * height)
        table = table.with_row_index(LINE, 1)
        yield from (
            table.collect_batches(chunk_size=_PARQUET_BATCH_CELLS // (width + 1)) if height else [table.collect()]
        )
    except _POLARS_FAILURES as error:
        raise InputError(f"{path}: can't be read as Parquet: {_first_line(error)}") from error


def _read_json_lines(text: Text) -> Iterator[pl.DataFrame]:
    while block := text.block():
        lines = pl.read_lines(block.encode(), row_index_name=LINE, row_index_offset=1)
        lines = lines.with_columns(pl.col(LINE) + (text.lines_read - lines.height))
        lines = lines.filter(pl.col("line").str.strip_chars() != "")
        if lines.is_empty():
            continue
        try:
            rows = _parse_objects(text.path, lines)
        except _POLARS_FAILURES as error:
            raise InputError(f"{text.path}: can't be read as JSON Lines: {_first_line(error)}") from error
        yield rows.with_columns(lines[LINE])


def _parse_objects(path: Path, lines: pl.DataFrame) -> pl.DataFrame:
    objects = lines["line"].str.join("\n").cast(pl.Binary).item()
    try:
        found = dict(pl.scan_ndjson(objects, infer_schema_length=None).collect_schema())
    except _POLARS_FAILURES:  # a line is broken, or one key's values have no type in common
        found = {key: pl.String() for number, line in lines.iter_rows() for key in _object(path, number, line)}
    limits.check_width(path, len(found))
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


def _first_line(error: BaseException) -> str:
    return str(error).partition("\n")[0][:200]
