"""A load test from start to end."""

from collections.abc import Sequence
from dataclasses import dataclass

from recsieve.loadtest.budgets import LISTS, OVERALL, WRITES, Budget
from recsieve.loadtest.generator import Request, Watch, send
from recsieve.loadtest.result import Result
from recsieve.loadtest.search import search
from recsieve.loadtest.summary import Summary
from recsieve.loadtest.traffic import Traffic
from recsieve_shared import limits
from recsieve_shared.errors import InputError


@dataclass(frozen=True)
class Plan:
    rate: float
    duration: float  # seconds, of each run
    timeout: float = 5
    budgets: Sequence[Budget] = ()
    search: bool = False

    def __post_init__(self) -> None:
        for name in ("rate", "duration", "timeout"):
            if not 0 < getattr(self, name) < float("inf"):
                raise InputError(f"--{name}: should be a number above 0")
        if self.rate * self.duration > limits.LOADTEST_REQUESTS:
            raise InputError(
                f"--rate times --duration is over the limit of {limits.LOADTEST_REQUESTS:,} requests; lower either"
            )


def carry_out(plan: Plan, traffic: Traffic, watch: Watch | None = None) -> Result:
    _check_parts(plan, traffic)
    most = limits.LOADTEST_REQUESTS / plan.duration
    requests = traffic.requests(limits.LOADTEST_REQUESTS if plan.search else plan.rate * plan.duration)

    def run_at(rate: float) -> Summary:
        return Summary.of(send(traffic.target, requests, rate, plan.duration, plan.timeout, watch), plan.budgets)

    runs = search(run_at, plan.rate, most) if plan.search else [run_at(plan.rate)]
    url = traffic.target.url.copy_with(userinfo=b"")
    return Result(url=str(url), notes=traffic.notes, searched=plan.search, runs=runs)


def _check_parts(plan: Plan, traffic: Traffic) -> None:
    """One list shows which stages the service times, so that a misspelt one doesn't cost a whole run."""
    probe = send(traffic.target, [Request(traffic.target.post(b"/v1/recommend", {}))], 1, 1, plan.timeout)
    parts = [OVERALL, *([LISTS, WRITES] if traffic.mix.writes else []), *(stage.decode() for stage in probe.stages)]
    for budget in plan.budgets:
        if budget.part not in parts and not probe.failures:
            raise InputError(f"--budget {budget.text}: this run times no {budget.part}, only {', '.join(parts)}")
