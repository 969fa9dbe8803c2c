"""Conditions on item attributes, as requests and scenarios state them."""

from typing import Annotated, Any

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, model_validator

from recsieve_shared import limits
from recsieve_shared.schemas.values import Name, Scalar, refusal


def _listed(value: Any) -> Any:
    return value if isinstance(value, list) else [value]


Choices = Annotated[list[Scalar], Field(max_length=limits.ITEM_IDS, fail_fast=True), BeforeValidator(_listed)]


class Condition(BaseModel):
    """Every part holds. A bare value or list stands for `in`. A time may be relative, such as "-48h"."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    any_of: Choices | None = Field(None, alias="in")
    none_of: Choices | None = Field(None, alias="not")
    gt: Scalar = None
    gte: Scalar = None
    lt: Scalar = None
    lte: Scalar = None

    @model_validator(mode="before")
    @classmethod
    def _spelt_out(cls, value: Any) -> Any:
        if value is None or value == {}:
            raise refusal("should be a value, a list of values, or conditions among in, not, gt, gte, lt and lte")
        return value if isinstance(value, dict) else {"in": value}


Filter = Annotated[dict[Name, Condition], Field(max_length=limits.CONDITIONS)]
