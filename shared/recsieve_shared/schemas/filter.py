"""Conditions on item attributes, as requests and scenarios state them."""

from typing import Annotated, Any

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field

from recsieve_shared import limits
from recsieve_shared.schemas.values import Name, Scalar, at_most_fields, refusal


def _listed(value: Any) -> Any:
    return value if isinstance(value, list) else [value]


_List = Annotated[list[Scalar], Field(max_length=limits.ITEM_IDS, fail_fast=True)]
Choices = Annotated[_List, BeforeValidator(_listed, json_schema_input_type=_List | Scalar)]


class Condition(BaseModel):
    """Every part holds. A bare value or list stands for `in`. A time may be relative, such as "-48h"."""

    model_config = ConfigDict(extra="forbid", frozen=True, use_attribute_docstrings=True)

    any_of: Choices | None = Field(None, alias="in")
    """The item has one of these values. null matches an item that has none."""
    none_of: Choices | None = Field(None, alias="not")
    """The item has none of these values."""
    gt: Scalar = None
    """Greater than. Comparisons are for numbers and times, and an item with no value fails them."""
    gte: Scalar = None
    """At least."""
    lt: Scalar = None
    """Less than."""
    lte: Scalar = None
    """At most."""


def _spelt_out(value: Any) -> Any:
    if value is None or value == {}:
        raise refusal("should be a value, a list of values, or conditions among in, not, gt, gte, lt and lte")
    return value if isinstance(value, dict | Condition) else {"in": value}


_Stated = Annotated[Condition, BeforeValidator(_spelt_out, json_schema_input_type=Condition | Choices)]
Filter = Annotated[dict[Name, _Stated], at_most_fields(limits.CONDITIONS)]
