"""A sample of the model's users."""

from pydantic import BaseModel, Field

from recsieve_shared import limits
from recsieve_shared.schemas.lists import Body


class SampleSize(Body):
    n: int = Field(1000, ge=1, le=limits.SAMPLED_USERS)


class UserSample(BaseModel):
    user_ids: list[str]
