"""A run in figures, and whether it kept its budgets. Times are milliseconds."""

import math
from collections.abc import Sequence
from typing import Self

import numpy as np
from pydantic import BaseModel, computed_field

from recsieve.loadtest.budgets import LISTS, OVERALL, WRITES, Budget
from recsieve.loadtest.record import Record
from recsieve_shared.arrays import Floats

_PUNCTUAL = 1.0  # a request that leaves within this many milliseconds left on time
_SATURATED = 0.9  # of a core
_MOMENTS = 100
_FEWEST_IN_A_MOMENT = 20  # requests
_SHARES = 100 - np.geomspace(100, 0.001, 101)  # the percentiles on a curve, up to 99.999


def percentile(times: Floats, share: float) -> float:
    """A time that was measured, never one between two."""
    return round(float(np.percentile(times, share, method="inverted_cdf")), 3)


class Spread(BaseModel):
    count: int
    p50: float
    p90: float
    p99: float
    p99_9: float
    max: float

    @classmethod
    def of(cls, times: Floats) -> Self:
        p50, p90, p99, p99_9, most = (percentile(times, share) for share in (50, 90, 99, 99.9, 100))
        return cls(count=len(times), p50=p50, p90=p90, p99=p99, p99_9=p99_9, max=most)


class Verdict(BaseModel):
    budget: str
    part: str
    limit: float
    measured: float | None  # None if nothing was there to time, which is a miss
    kept: bool


class Moment(BaseModel):
    """The requests that were due in one stretch of the run."""

    second: float
    failed: int
    delays: Spread | None


class Summary(BaseModel):
    rate: float
    requests: int
    times: dict[str, Spread]  # overall, then by kind of request and by stage
    budgets: list[Verdict]
    failures: dict[str, int]
    degraded: dict[str, int]
    generator_late: Spread
    generator_cpu: float
    queued: int  # requests that waited for one of the generator's connections
    bottleneck: str | None  # why the generator was it
    timeline: list[Moment]
    curve: list[tuple[float, float]]  # percentiles, and the delay at each

    @computed_field  # type: ignore[prop-decorator]
    @property
    def passed(self) -> bool:
        return not self.failures and all(verdict.kept for verdict in self.budgets)

    @classmethod
    def of(cls, record: Record, budgets: Sequence[Budget]) -> Self:
        times = _times(record)
        requests_above = (1 - _SHARES / 100) * record.timed.sum()
        shares = _SHARES[requests_above >= 1].tolist()
        delays = np.percentile(times[OVERALL], shares, method="inverted_cdf").tolist() if shares else []
        return cls(
            rate=record.rate,
            requests=len(record),
            times={part: Spread.of(found) for part, found in times.items()},
            budgets=[_verdict(budget, times.get(budget.part)) for budget in budgets],
            failures=dict(record.failures.most_common()),
            degraded=dict(record.degraded.most_common()),
            generator_late=Spread.of(record.late),
            generator_cpu=round(record.cpu_share, 3),
            queued=record.queued,
            bottleneck=_bottleneck(record),
            timeline=_timeline(record),
            curve=[(round(share, 4), round(delay, 3)) for share, delay in zip(shares, delays, strict=True)],
        )


def _times(record: Record) -> dict[str, Floats]:
    times = {OVERALL: record.delays[record.timed]}
    if record.writes.any():
        times[LISTS] = record.delays[record.timed & ~record.writes]
        times[WRITES] = record.delays[record.timed & record.writes]
    times |= {stage.decode(): found[~np.isnan(found)] for stage, found in record.stages.items()}
    return {part: found for part, found in times.items() if len(found)}


def _verdict(budget: Budget, times: Floats | None) -> Verdict:
    measured = None if times is None else percentile(times, budget.percentile)
    kept = measured is not None and measured <= budget.milliseconds
    return Verdict(budget=budget.text, part=budget.part, limit=budget.milliseconds, measured=measured, kept=kept)


def _bottleneck(record: Record) -> str | None:
    """It is to blame if it had no time to spare, or if its own lateness is over half of the slow requests' delay."""
    late = percentile(record.late, 99)
    if record.cpu_share > _SATURATED or late > max(_PUNCTUAL, percentile(record.delays, 99) / 2):
        return (
            f"it used {record.cpu_share:.0%} of a core, and sent one request in a hundred {late:,.1f} ms late or more. "
            "The delays include that, so the service may be quicker than they say. Give the generator a core to itself"
        )
    return None


def _timeline(record: Record) -> list[Moment]:
    step = max(math.ceil(len(record) / _MOMENTS), _FEWEST_IN_A_MOMENT)
    moments = []
    for first in range(0, len(record), step):
        due = slice(first, first + step)
        delays = record.delays[due][record.timed[due]]
        spread = Spread.of(delays) if len(delays) else None
        moments.append(Moment(second=round(first / record.rate, 3), failed=record.failed[due].sum(), delays=spread))
    return moments
