"""Refuse a file that is too large for its size, before it fills the memory."""

import io
import os
from functools import cache
from pathlib import Path
from typing import Any

import thriftpy2
from thriftpy2.protocol import TCompactProtocolFactory
from thriftpy2.utils import deserialize

from recsieve_shared import limits
from recsieve_shared.errors import InputError

_BYTES_PER_ROW, _BYTES_PER_VALUE = 8, 2  # about the least that they take in CSV

# The parts of Parquet's FileMetaData that say how large it is. polars doesn't show them.
_FOOTER = """
struct Sizes { 5: i64 values, 6: i64 unpacked_bytes }
struct Chunk { 3: Sizes sizes }
struct RowGroup { 1: list<Chunk> chunks }
struct Footer { 3: i64 rows, 4: list<RowGroup> row_groups }
"""


def check_unpacking(path: Path, packed_bytes: int, unpacked_bytes: int) -> None:
    if unpacked_bytes > max(limits.ALWAYS_UNPACKED_BYTES, limits.UNPACKING_RATIO * packed_bytes):
        raise InputError(
            f"{path}: unpacks to over {limits.UNPACKING_RATIO} times its size; if that is right, save it as plain CSV"
        )


def check_width(path: Path, columns: int) -> None:
    if columns > limits.FILE_COLUMNS:
        raise InputError(f"{path}: has {columns:,} columns, and the limit is {limits.FILE_COLUMNS:,}")


def check_footer(path: Path) -> None:
    """Of a file that polars has found to be Parquet."""
    with path.open("rb") as file:
        file.seek(-8, os.SEEK_END)
        length = int.from_bytes(file.read(4), "little")
        file.seek(-8 - length, os.SEEK_END)
        footer = deserialize(_thrift().Footer(), file.read(length), TCompactProtocolFactory())
    chunks = [chunk.sizes for group in footer.row_groups for chunk in group.chunks if chunk.sizes]
    unpacked = sum(max(chunk.unpacked_bytes, _BYTES_PER_VALUE * chunk.values) for chunk in chunks)
    check_unpacking(path, path.stat().st_size, max(unpacked, _BYTES_PER_ROW * footer.rows))


@cache
def _thrift() -> Any:
    return thriftpy2.load_fp(io.StringIO(_FOOTER), "parquet_footer_thrift")
