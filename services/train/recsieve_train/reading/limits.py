"""The most that a file may hold."""

from pathlib import Path

from recsieve_shared.errors import InputError

LINE_CHARACTERS = 1_000_000
COLUMNS = 2000
LINES_ABOVE_HEADER = 50
UNPACKING_RATIO = 200  # real tables pack to between a third and a thirtieth of their size
_ALWAYS_UNPACKED_BYTES = 32 << 20


def check_unpacking(path: Path, packed_bytes: int, unpacked_bytes: int) -> None:
    if unpacked_bytes > max(_ALWAYS_UNPACKED_BYTES, UNPACKING_RATIO * packed_bytes):
        raise InputError(f"{path}: unpacks to over {UNPACKING_RATIO} times its size; if so, save it as plain CSV")


def check_width(path: Path, columns: int) -> None:
    if columns > COLUMNS:
        raise InputError(f"{path}: has {columns:,} columns, and the limit is {COLUMNS:,}")
