"""A sample of the model's users."""

from pydantic import BaseModel, Field

from recsieve_shared.schemas.lists import Body


class SampleSize(Body):
    n: int = Field(1000, ge=1, le=100_000)


class UserSample(BaseModel):
    user_ids: list[str]
