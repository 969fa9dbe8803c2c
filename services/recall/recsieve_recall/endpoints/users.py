"""Who asks for lists."""

import asyncio
from dataclasses import dataclass
from typing import Annotated

import numpy as np
from fastapi import Query

from recsieve_recall.known.people import People
from recsieve_recall.live.worker import Worker
from recsieve_shared.schemas.users import SampleSize, UserSample


@dataclass(frozen=True)
class Users:
    worker: Worker

    async def sample(self, query: Annotated[SampleSize, Query()]) -> UserSample:
        """Users of the model, each drawn in proportion to the length of their history, so some come many times."""
        people = self.worker.model().recommender().funnel.people
        return UserSample(user_ids=await asyncio.to_thread(_drawn, people, query.n))


def _drawn(people: People, count: int) -> list[str]:
    ends = people.history.lengths.clip(0).cumsum()
    if not ends.any():
        return []
    users = ends.searchsorted(np.random.default_rng().integers(ends[-1], size=count), side="right")
    return [people.ids[user] for user in users.tolist()]
