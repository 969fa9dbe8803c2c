"""What became of each request of a run."""

import re
from collections import Counter, defaultdict

import numpy as np
import orjson

from recsieve.loadtest.connection import Answer
from recsieve_shared.arrays import Flags, Floats

_LAP = re.compile(rb"(\w+);dur=([0-9]+\.[0-9]+)")


class Record:
    """Times are milliseconds from when a request was due, and NaN until they are known."""

    def __init__(self, rate: float, writes: Flags) -> None:
        self.rate, self.writes = rate, writes
        self.late = self._times()  # until the generator came to it
        self.delays = self._times()  # until it was answered, or given up on
        self.stages: dict[bytes, Floats] = defaultdict(self._times)  # as the service timed them
        self.failed = np.zeros(len(writes), bool)
        self.timed = np.zeros(len(writes), bool)  # a quick failure would flatter the percentiles, so it isn't
        self.failures: Counter[str] = Counter()
        self.degraded: Counter[str] = Counter()  # answers, by the parts that they lacked
        self.settled = 0
        self.queued = 0  # requests that found every connection busy, and no room for another
        self.cpu_share = 0.0  # of one core, that the generator used
        self._causes: dict[int, str] = {}

    def __len__(self) -> int:
        return len(self.writes)

    def answer(self, request: int, seconds: float, answer: Answer) -> None:
        try:
            content = orjson.loads(answer.body)
            if answer.status != 200:
                cause = self._causes.setdefault(answer.status, f"{answer.status}: {content['detail']}"[:200])
                return self.fail(request, seconds, cause)
            if not self.writes[request] and content["degraded"]:
                self.degraded[", ".join(content["degraded"])] += 1
        except (ValueError, LookupError, TypeError):
            return self.fail(request, seconds, f"{answer.status}: not an answer of recsieve's")
        for stage, milliseconds in _LAP.findall(answer.timing):
            self.stages[stage][request] = float(milliseconds)
        return self._settle(request, seconds, timed=True)

    def fail(self, request: int, seconds: float, cause: str, *, timed: bool = False) -> None:
        self.failed[request] = True
        self.failures[cause] += 1
        self._settle(request, seconds, timed)

    def _settle(self, request: int, seconds: float, timed: bool) -> None:
        self.delays[request], self.timed[request] = 1000 * seconds, timed
        self.settled += 1

    def _times(self) -> Floats:
        return np.full(len(self.writes), np.nan, np.float32)
