"""Names and values as a request states them, read as a model's columns hold them."""

from typing import Any

from recsieve_recall.known.attributes import Attributes, Column, Numbers, column_for
from recsieve_shared.columns import ITEM_SPELLINGS, name_key, tidy_name
from recsieve_shared.errors import InputError
from recsieve_shared.schemas.values import seconds

_FLAGS = {"true": 1.0, "1": 1.0, "false": 0.0, "0": 0.0}


def column_name(attributes: Attributes, field: str) -> str:
    """The model's spelling of a field, as training would have read it, or a tidy one if it has no such column."""
    if field in attributes.columns:
        return field
    key = name_key(field)
    own = (name for name in attributes.columns if name_key(name) == key)
    usual = (
        name for name, ranks in ITEM_SPELLINGS.items() if name in attributes.columns and key in " ".join(ranks).split()
    )
    return next(own, None) or next(usual, None) or tidy_name(field)


def number_for(column: Numbers, value: Any) -> float:
    """Raises ValueError if the value isn't of the column's kind."""
    if column.kind == "time":
        return seconds(value)
    try:
        number = _FLAGS[str(value).lower()] if column.kind == "flag" else float(value)
        if abs(number) <= 1e30:
            return number
    except (KeyError, TypeError, ValueError):
        pass
    raise ValueError("should be true or false" if column.kind == "flag" else "should be a number")


def fitted(attributes: Attributes, row: dict[str, Any], where: str) -> dict[str, Any]:
    """The row under the model's names, each value of its column's kind. One that its column would lose is refused.

    A new name becomes a column of `attributes`, so that the rest of a batch is held to it.
    """
    row = {column_name(attributes, field): value for field, value in row.items()}
    for name, value in row.items():
        if value is None or name in ("item_id", "user_id", "embedding"):
            continue
        if name not in attributes.columns:
            attributes.columns[name] = column_for(name, value)
        try:
            row[name] = _of_kind(attributes.columns[name], value)
        except ValueError as error:
            raise InputError(f"{where}.{name}: {error}, as it is in the active model or an earlier row") from error
    return row


def _of_kind(column: Column, value: Any) -> Any:
    if isinstance(column, Numbers):
        number = number_for(column, value)
        return bool(number) if column.kind == "flag" else number
    if column.kind == "list":
        return value if isinstance(value, list) else str(value).split("|")
    if isinstance(value, list):
        raise ValueError("should be text, not a list")
    return str(value)
