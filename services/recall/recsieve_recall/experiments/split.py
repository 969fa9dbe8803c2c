"""Which arm a user is in, and which list an event answers."""

import os
import time
from bisect import bisect
from hashlib import blake2b
from itertools import accumulate

from recsieve_shared.schemas.experiments import Experiment


class Split:
    """Everything follows from the experiment and a user's id, so workers agree without sharing anything."""

    def __init__(self, experiment: Experiment) -> None:
        self.experiment = experiment
        self._key = experiment.id.encode()
        self._prefix = f"{experiment.id}-"
        *ends, total = accumulate(arm.weight for arm in experiment.arms)
        self._ends = [end / total * 2**64 for end in ends]
        self._sets_scenario = any(arm.scenario for arm in experiment.arms)

    def covers(self, ranker: str | None, scenario: str | None) -> bool:
        """A request that chooses what an arm would choose for it stays out."""
        if self.experiment.scenario or self._sets_scenario:
            return ranker is None and scenario == self.experiment.scenario
        return ranker is None

    def arm_of(self, user_id: str) -> int:
        return bisect(self._ends, int.from_bytes(blake2b(user_id.encode(), digest_size=8, key=self._key).digest()))

    def request_id(self, user_id: str) -> str:
        """Names the experiment and the list, and is good for this user only. Later lists sort later."""
        list_id = f"{time.time_ns() // 1_000_000:011x}{os.urandom(3).hex()}"
        return self._request_id(user_id, list_id)

    @staticmethod
    def experiment_of(request_id: str) -> str:
        return request_id.partition("-")[0]

    def list_of(self, user_id: str, request_id: str | None) -> str | None:
        """The list that this experiment served to this user under the id, if it did."""
        if not (request_id and request_id.startswith(self._prefix)):
            return None
        list_id = request_id.split("-")[1]
        return list_id if request_id == self._request_id(user_id, list_id) else None

    def _request_id(self, user_id: str, list_id: str) -> str:
        check = blake2b(f"{list_id}-{user_id}".encode(), digest_size=4, key=self._key).hexdigest()
        return f"{self._prefix}{list_id}-{check}"
