"""Names and values as a request states them, read as a model's columns hold them."""

from typing import Any

from recsieve_recall.attributes import Attributes, Numbers
from recsieve_shared.columns import name_key, tidy_name
from recsieve_shared.errors import InputError
from recsieve_shared.schemas.values import seconds

_FLAGS = {"true": 1.0, "1": 1.0, "false": 0.0, "0": 0.0}


def column_name(attributes: Attributes, field: str) -> str:
    """The model's spelling of a field, or a tidy one if it has no such column."""
    if field in attributes.columns:
        return field
    key = name_key(field)
    return next((name for name in attributes.columns if name_key(name) == key), tidy_name(field))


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
    """The row under the model's names. A value that its column would lose is refused."""
    row = {column_name(attributes, field): value for field, value in row.items()}
    for name, value in row.items():
        column = attributes.columns.get(name)
        try:
            if isinstance(column, Numbers) and value is not None:
                number = number_for(column, value)
                row[name] = bool(number) if column.kind == "flag" else number
            elif column and column.kind == "text" and isinstance(value, list):
                raise ValueError("should be text, not a list")
        except ValueError as error:
            raise InputError(f"{where}.{name}: {error}, as it is in the active model") from error
    return row
