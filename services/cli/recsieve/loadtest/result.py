"""A whole load test, and how it is put in words and tables, for the terminal and the report alike."""

from collections.abc import Iterator
from typing import NamedTuple

from pydantic import BaseModel, computed_field

from recsieve.loadtest.budgets import OVERALL
from recsieve.loadtest.generator import MOST_CONNECTIONS
from recsieve.loadtest.search import best_of, holds
from recsieve.loadtest.summary import Summary


class Table(NamedTuple):
    title: str
    header: list[str]
    rows: list[list[str]]


class Result(BaseModel):
    url: str
    notes: list[str]
    searched: bool
    runs: list[Summary]

    @property
    def main(self) -> Summary:
        """The fastest run that held, or else the slowest."""
        return best_of(self.runs) or min(self.runs, key=lambda run: run.rate)

    @computed_field  # type: ignore[prop-decorator]
    @property
    def passed(self) -> bool:
        return holds(self.main) if self.searched else self.main.passed

    @computed_field  # type: ignore[prop-decorator]
    @property
    def highest_rate(self) -> float | None:
        return self.main.rate if self.searched and self.passed else None

    def tables(self) -> Iterator[Table]:
        run = self.main
        if self.searched:
            header = ["requests/s", "verdict", "p50", "p99", "failed", "degraded"]
            yield Table("The search", header, list(map(_step, self.runs)))
        if run.times:
            rows = [
                [part, f"{t.count:,}", *(f"{time:,.2f}" for time in (t.p50, t.p90, t.p99, t.p99_9, t.max))]
                for part, t in run.times.items()
            ]
            header = ["", "count", "p50", "p90", "p99", "p99.9", "max"]
            yield Table(f"Milliseconds, at {run.rate:,g} requests a second", header, rows)
        if run.budgets:
            rows = [
                [one.budget, "kept" if one.kept else "MISSED", "none" if one.measured is None else f"{one.measured:,g}"]
                for one in run.budgets
            ]
            yield Table("Budgets", ["budget", "verdict", "measured, ms"], rows)
        for title, name, counts in (("Failed", "cause", run.failures), ("Degraded", "without", run.degraded)):
            if counts:
                yield Table(title, [name, "requests"], [[cause, f"{count:,}"] for cause, count in counts.items()])

    def remarks(self) -> Iterator[str]:
        yield from (f"Note: {note}." for note in self.notes)
        above = min((run for run in self.runs if run.rate > self.main.rate), key=lambda run: run.rate, default=None)
        for run in filter(None, (self.main, above)):
            if run.bottleneck:
                yield f"The generator was the bottleneck at {run.rate:,g} requests a second: {run.bottleneck}."
        if self.main.queued:
            yield (
                f"Note: {self.main.queued:,} requests waited in the generator, whose connections (at most "
                f"{MOST_CONNECTIONS:,}) all awaited answers. The wait counts in their delays."
            )

    def verdict(self) -> str:
        run = self.main
        if self.searched and not self.passed:
            return f"Failed: no rate held, down to {run.rate:,g} requests a second."
        if self.searched:
            more = "" if any(other.rate > run.rate for other in self.runs) else ", and no higher one was tried"
            return f"Passed: the highest rate that held was {run.rate:,g} requests a second{more}."
        return (
            f"{'Passed' if self.passed else 'Failed'}: of {run.requests:,} requests, {sum(run.failures.values()):,} "
            f"failed and {sum(run.degraded.values()):,} were degraded. "
            f"Budgets kept: {sum(one.kept for one in run.budgets)} of {len(run.budgets)}."
        )


def _step(run: Summary) -> list[str]:
    delays = run.times.get(OVERALL)
    return [
        f"{run.rate:,g}",
        "held" if holds(run) else "missed",
        *([f"{delays.p50:,.2f}", f"{delays.p99:,.2f}"] if delays else ["", ""]),
        f"{sum(run.failures.values()):,}",
        f"{sum(run.degraded.values()):,}",
    ]
