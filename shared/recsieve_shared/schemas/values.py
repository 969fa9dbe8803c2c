"""Ids, times and attribute values as JSON carries them."""

import math
from datetime import UTC, datetime
from functools import lru_cache
from typing import Annotated, Any

from pydantic import AfterValidator, BeforeValidator, Field, StringConstraints, WithJsonSchema
from pydantic_core import PydanticCustomError

from recsieve_shared import limits
from recsieve_shared.columns import tidy_name

_YEAR_5138 = 1e11  # a larger number counts in a smaller unit
_YEAR_1 = -62135596800


def refusal(cause: str) -> PydanticCustomError:
    """An error for a validator to raise, which reaches the user without a prefix."""
    return PydanticCustomError("refused", "{cause}", {"cause": cause})


def seconds(value: Any) -> float:
    """ISO 8601, which is UTC unless it names a zone, or seconds, ms, µs or ns since 1970."""
    try:
        if isinstance(value, str) and not value.removeprefix("-").replace(".", "", 1).isdigit():
            moment = datetime.fromisoformat(value)
            return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()
        if not isinstance(value, bool):
            count = float(value)
            for unit in (1, 1e3, 1e6, 1e9):
                if _YEAR_1 < count / unit < _YEAR_5138:
                    return count / unit
    except (ValueError, TypeError, OverflowError):
        pass
    raise refusal('should be a time such as "2026-03-01T12:00:00Z", or seconds or milliseconds since 1970')


def _digits(value: Any) -> Any:
    return str(value) if type(value) is int else value


def _scalar(value: Any) -> Any:
    if isinstance(value, list | dict):
        raise refusal("should be text, a number, true, false or null")
    if isinstance(value, str) and len(value) > limits.TEXT_LENGTH:
        raise refusal(f"should have at most {limits.TEXT_LENGTH} characters")
    if isinstance(value, float) and not math.isfinite(value):
        raise refusal("should be a finite number")
    return str(value) if isinstance(value, int) and abs(value) >= 2**63 else value


def _scalars(value: Any) -> Any:
    if not isinstance(value, list):
        return _scalar(value)
    if len(value) > limits.VALUES:
        raise refusal(f"should have at most {limits.VALUES} values")
    return [_scalar(part) for part in value]


_tidy_name = lru_cache(4096)(tidy_name)


def tidied(row: Any) -> Any:
    """Column names match whatever their case or separators, as they do in files."""
    if not isinstance(row, dict):
        return row
    if len(row) > limits.COLUMNS or max(map(len, row), default=0) > limits.NAME_LENGTH:
        raise refusal(
            f"should have at most {limits.COLUMNS} columns, named in {limits.NAME_LENGTH} characters or fewer"
        )
    tidy = dict(zip(map(_tidy_name, row), row.values(), strict=True))
    if len(tidy) < len(row):
        raise refusal("names one column twice, in different spellings")
    return tidy


def at_most_fields(most: int) -> BeforeValidator:
    """`max_length` would first validate every field, and gather an error for each."""

    def check(value: Any) -> Any:
        if isinstance(value, dict) and len(value) > most:
            raise refusal(f"should have at most {most:,} fields")
        return value

    return BeforeValidator(check)


def _split(value: Any) -> Any:
    return [tag.strip() for tag in value.split("|") if tag.strip()] if isinstance(value, str) else value


_SCALARS = ["string", "number", "boolean", "null"]

Id = Annotated[
    str,
    StringConstraints(min_length=1, max_length=limits.ID_LENGTH),
    BeforeValidator(_digits, json_schema_input_type=str | int),
]
Ids = Annotated[list[Id], Field(max_length=limits.ITEM_IDS, fail_fast=True)]
Name = Annotated[str, StringConstraints(min_length=1, max_length=limits.NAME_LENGTH)]
Kind = Annotated[str, StringConstraints(strip_whitespace=True, to_lower=True, max_length=limits.NAME_LENGTH)]
Time = Annotated[float, BeforeValidator(seconds, json_schema_input_type=str | float)]
Number = Annotated[float, Field(ge=-1e30, le=1e30, allow_inf_nan=False)]
Scalar = Annotated[Any, AfterValidator(_scalar), WithJsonSchema({"type": _SCALARS})]
Attribute = Annotated[Any, AfterValidator(_scalars), WithJsonSchema({"type": [*_SCALARS, "array"]})]
Tags = Annotated[list[Id], Field(max_length=limits.VALUES, fail_fast=True), BeforeValidator(_split)]
TableRow = Annotated[dict[str, Attribute], at_most_fields(limits.FILE_COLUMNS)]
Context = Annotated[dict[Name, Scalar], BeforeValidator(tidied)]
