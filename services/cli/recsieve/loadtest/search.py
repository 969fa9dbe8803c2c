"""The highest rate that keeps the budgets."""

from collections.abc import Callable, Sequence

from recsieve.loadtest.summary import Summary

_PRECISION = 1.1
_MOST_RUNS = 12
_LEAST_RATE = 1.0


def holds(run: Summary) -> bool:
    """A rate that is only kept by leaving parts out isn't kept."""
    return run.passed and not run.degraded


def best_of(runs: Sequence[Summary]) -> Summary | None:
    return max(filter(holds, runs), key=lambda run: run.rate, default=None)


def search(run_at: Callable[[float], Summary], first: float, most: float) -> list[Summary]:
    """Double or halve the rate until the limit lies between two runs, and then close in on it."""
    runs: list[Summary] = []
    rate, held, missed = first, None, None
    while len(runs) < _MOST_RUNS and rate not in (held, missed):
        runs.append(run_at(rate))
        held, missed = (rate, missed) if holds(runs[-1]) else (held, rate)
        if missed is None:
            rate = min(2 * rate, most)
        elif held is None:
            rate = max(rate / 2, min(rate, _LEAST_RATE))
        elif missed > held * _PRECISION:
            rate = float(f"{(held * missed) ** 0.5:.3g}")
    return runs
