"""The `.rsv` file: named sections of JSON and plain arrays, with a format version and a checksum.

header     magic, format version, length of the manifest, SHA-256 of all that follows
manifest   JSON, in which {"$array": [dtype, shape, offset]} stands for an array
arrays     little-endian, in the manifest's order, each aligned to 64 bytes; offsets count from the first
"""

import dataclasses
import hashlib
import json
import math
import mmap
import struct
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
from pydantic import BaseModel, TypeAdapter, ValidationError

from recsieve_shared import limits
from recsieve_shared.errors import InputError, first_cause
from recsieve_shared.files import replacing

FORMAT_VERSION = 1

_MAGIC = b"RECSIEVE"
_HEADER = struct.Struct("<8sQQ32s")
_ALIGNMENT = 64
_MOST_AXES = 4
_DTYPES = {"bool", "int8", "uint8", "int16", "uint16", "int32", "uint32", "int64", "uint64", "float32", "float64"}

Record = TypeVar("Record")


class Artifact:
    """An opened file. Its arrays are mapped copy-on-write: workers share them, and a change stays in one process."""

    def __init__(self, path: Path) -> None:
        self.path = path
        try:
            with path.open("rb") as file:
                header = file.read(_HEADER.size)
                if len(header) < _HEADER.size or not header.startswith(_MAGIC):
                    raise InputError(f"{path}: not a recsieve artifact; `recsieve train` writes one")
                _, format_version, length, checksum = _HEADER.unpack(header)
                if format_version > FORMAT_VERSION:
                    raise InputError(f"{path}: has the newer format {format_version}; upgrade recsieve to open it")
                if length > limits.MANIFEST_BYTES:
                    raise self._damaged(f"its manifest is over the limit of {limits.MANIFEST_BYTES:,} bytes")
                self._mapped = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_COPY)
        except OSError as error:
            raise InputError(f"{path}: can't be read: {error.strerror}") from error
        # Hashing the mapping also brings every page in, so that the first requests to a model aren't slow.
        if hashlib.sha256(memoryview(self._mapped)[_HEADER.size :]).digest() != checksum:
            raise self._damaged("its checksum is wrong, so it was cut short or changed")
        self.version: str = checksum.hex()[:12]
        self._first_array = _aligned(_HEADER.size + length)
        self._taken = 0  # the bytes of the arrays that have been met
        try:
            manifest = self._mapped[_HEADER.size : _HEADER.size + length]
            sections = json.loads(manifest, object_hook=self._array, parse_float=_finite, parse_constant=_finite)
            self._sections = dict(sections)
        except (ValueError, TypeError, OverflowError, RecursionError) as error:
            raise self._damaged(f"its manifest can't be read ({error})") from error

    def __contains__(self, name: str) -> bool:
        return name in self._sections

    def section(self, name: str, kind: type[Record]) -> Record:
        """Rebuild a section as `kind`, checking each field's type and running each record's own checks."""
        if name not in self:
            raise InputError(f"{self.path}: has no {name} section, so it was trained for another job")
        try:
            return rebuild(kind, self._sections[name])
        except ValidationError as error:
            raise self._damaged(f"{name}.{first_cause(error)}") from error
        except (ArithmeticError, AttributeError, LookupError, TypeError) as error:
            raise self._damaged(f"the arrays of {name} don't fit together ({error})") from error

    def _array(self, node: dict[str, Any]) -> Any:
        if not isinstance(node.get("$array"), list):
            return node
        dtype, shape, offset = node["$array"]
        # A live change to an array that overlapped another would undo the other's checks.
        in_place = offset >= self._taken and offset % _ALIGNMENT == 0
        # An empty array takes no bytes, so nothing else bounds its other axes.
        plausible = len(shape) <= _MOST_AXES and all(0 <= size <= len(self._mapped) for size in shape)
        if not (dtype in _DTYPES and in_place and plausible):
            raise ValueError(f"no array is {dtype} {shape} at {offset}")
        array = np.frombuffer(self._mapped, dtype, math.prod(shape), self._first_array + offset).reshape(shape)
        if not _all_finite(array):
            raise ValueError(f"the array at {offset} has a number that isn't finite")
        self._taken = offset + array.nbytes
        return array

    def _damaged(self, cause: str) -> InputError:
        return InputError(f"{self.path}: the artifact is damaged: {cause}")


def write_artifact(path: Path, sections: Mapping[str, object]) -> str:
    """Store dataclasses, pydantic models, arrays and JSON values, nested freely. Returns the artifact's version."""
    arrays: list[np.ndarray] = []
    offsets = [0]

    def describe(value: Any) -> Any:
        if isinstance(value, np.ndarray):
            if not _all_finite(value):
                raise InputError(f"{path}: not written, because training produced numbers that aren't finite")
            arrays.append(np.ascontiguousarray(value))
            offsets.append(_aligned(offsets[-1] + value.nbytes))
            return {"$array": [value.dtype.name, value.shape, offsets[-2]]}
        if isinstance(value, np.generic):
            return value.item()
        if isinstance(value, BaseModel):
            return value.model_dump(mode="json", by_alias=True)
        return {field.name: getattr(value, field.name) for field in dataclasses.fields(value) if field.init}

    manifest = json.dumps(sections, default=describe, allow_nan=False).encode()
    if len(manifest) > limits.MANIFEST_BYTES:
        raise InputError(f"{path}: not written, because it describes too much; use fewer columns or rankers")
    checksum = hashlib.sha256()
    with replacing(path) as file:
        file.seek(_HEADER.size)
        for block in [memoryview(manifest), *(array.reshape(-1).view(np.uint8).data for array in arrays)]:
            for part in (block, memoryview(bytes(-(file.tell() + len(block)) % _ALIGNMENT))):
                file.write(part)
                checksum.update(part)
        file.seek(0)
        file.write(_HEADER.pack(_MAGIC, FORMAT_VERSION, len(manifest), checksum.digest()))
    return checksum.hexdigest()[:12]


def rebuild(kind: type[Record], stored: object) -> Record:
    """The record that `stored`, a part of a manifest, describes."""
    return _adapter(kind).validate_python(stored)  # type: ignore[arg-type]


@cache
def _adapter(kind: type) -> TypeAdapter:
    return TypeAdapter(kind)


def _finite(text: str) -> float:
    if not math.isfinite(number := float(text)):
        raise ValueError(f"{text} isn't finite")
    return number


def _all_finite(array: np.ndarray) -> bool:
    """By its ends, which needs no copy."""
    return array.dtype.kind != "f" or all(map(math.isfinite, (array.min(initial=0), array.max(initial=0))))


def _aligned(size: int) -> int:
    return size + -size % _ALIGNMENT
