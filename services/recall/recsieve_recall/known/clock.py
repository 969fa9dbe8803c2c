"""The data's own clock, so that a model from old data serves as well today as on the day that it was trained."""

import time
from dataclasses import dataclass
from typing import Self

import numpy as np

from recsieve_shared.arrays import Doubles, Floats

DAY = 86_400.0
_CENTURY = 36_500


def plausible(times: Doubles) -> np.ndarray:
    """Which Unix times aren't in the future, allowing a day for a wrong time zone."""
    return times <= time.time() + DAY


@dataclass(eq=False)
class Clock:
    """Turns Unix times into days, with long idle gaps closed. Day 0 is the newest event that training saw."""

    times: Doubles  # rising: where each stretch of activity begins and ends; empty if events have no times
    days: Doubles  # the day at each of those
    idle: float  # a gap of more seconds than this is closed
    usual_gap: float  # to this many

    @classmethod
    def fit(cls, times: Doubles | None) -> Self:
        """From the times of events, oldest first."""
        times = np.empty(0) if times is None else times[plausible(times)]
        if not len(times):
            return cls(np.empty(0), np.empty(0), 0, 0)
        gaps = np.diff(times)
        usual_gap = min(float(np.median(gaps[gaps > 0])), 31 * DAY) if gaps.any() else 1.0
        start = np.array([times[0] - _CENTURY * DAY, times[0], times[0]])
        clock = cls(start, np.array([-_CENTURY, 0.0, 0.0]), max(4 * DAY, 10 * usual_gap), usual_gap)
        clock.advance(times)
        clock.days -= clock.now
        return clock

    @property
    def ticks(self) -> bool:
        return len(self.times) > 0

    @property
    def now(self) -> float:
        return float(self.days[-1]) if self.ticks else 0.0

    def day_of(self, times: Doubles) -> Floats:
        """A time after the newest event is now."""
        days = np.interp(times, self.times, self.days) if self.ticks else np.zeros(len(times))
        return days.astype(np.float32)

    def advance(self, times: Doubles) -> None:
        """Move on to the newest plausible of these times, which are in order."""
        if not self.ticks:
            return
        times = np.concatenate([self.times[-1:], times[(times > self.times[-1]) & plausible(times)]])
        gaps = np.diff(times)
        idle = gaps > self.idle
        days = self.now + np.concatenate([[0], np.cumsum(np.where(idle, self.usual_gap, gaps))]) / DAY
        edges = np.flatnonzero(idle).repeat(2) + np.tile([0, 1], idle.sum())
        self.times = np.concatenate([self.times[:-1], times[edges], times[-1:]])
        self.days = np.concatenate([self.days[:-1], days[edges], days[-1:]])
