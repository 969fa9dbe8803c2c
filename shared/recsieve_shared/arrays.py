"""Array types. A dataclass whose fields are annotated with these can be stored in an artifact and read back."""

from typing import Annotated, Any

import numpy as np
from numpy.typing import DTypeLike, NDArray
from pydantic import GetPydanticSchema
from pydantic_core import core_schema


def _holding(dtype: DTypeLike) -> GetPydanticSchema:
    def check(value: Any) -> Any:
        if not isinstance(value, np.ndarray) or value.dtype != dtype:
            raise ValueError(f"expected an array of {np.dtype(dtype)}")
        return value

    return GetPydanticSchema(lambda *_: core_schema.no_info_plain_validator_function(check))


Flags = Annotated[NDArray[np.bool_], _holding(np.bool_)]
Bytes = Annotated[NDArray[np.uint8], _holding(np.uint8)]
Ints = Annotated[NDArray[np.int32], _holding(np.int32)]
Longs = Annotated[NDArray[np.int64], _holding(np.int64)]
Floats = Annotated[NDArray[np.float32], _holding(np.float32)]
Doubles = Annotated[NDArray[np.float64], _holding(np.float64)]
SignedBytes = Annotated[NDArray[np.int8], _holding(np.int8)]


def grown(array: NDArray, rows: int) -> NDArray:
    """The array with at least `rows` rows. New ones are zero, and some are spare, so that growing is rare."""
    if rows <= len(array):
        return array
    larger = np.zeros((rows + rows // 8 + 64, *array.shape[1:]), array.dtype)
    larger[: len(array)] = array
    return larger


def in_sorted(ordered: NDArray, values: NDArray) -> Flags:
    """Which of the values are in a sorted array. Much quicker than `np.isin`."""
    return ordered.searchsorted(values, "right") > ordered.searchsorted(values)
