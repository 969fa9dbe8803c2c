"""Training and serving at a million items, each figure beside its yardstick and its target.

    python -m benchmarks.scale --work DIR [--items N --users N --events N] [--only a,b]   (Linux, wrk, `peers`)

    training   wall time and peak memory for deepfm and xdeepfm in one artifact, and the same at a tenth of the size
    rate       one worker's requests a second, beside the floor's and the assembled stack's
    tail       p99 over p50 at half the highest rate, and again while two models are swapped back and forth
    overload   what becomes of requests at twice the highest rate
    size       a request's time, beside that at ten thousand items
    memory     what a second worker adds

Data and models are kept in DIR, and are made only if they aren't there. Exits 1 if a target is missed.
"""

import argparse
import os
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from functools import cached_property
from itertools import cycle
from pathlib import Path

from benchmarks.driving import RANKERS, Verdicts, Yardstick, disk_faults, family, in_turns, kilobytes
from benchmarks.scale_workload import Site, Workload, serving
from recsieve.loadtest.budgets import OVERALL
from recsieve.loadtest.plan import Plan, carry_out
from recsieve.loadtest.summary import Summary
from recsieve.loadtest.traffic import Mix, Traffic
from recsieve_shared.settings import Settings
from tests.service.calls import ADMIN_KEY, API_KEY, ok

MEASUREMENTS = ("training", "rate", "tail", "overload", "size", "memory")
OVER_ASSEMBLED = {"deepfm": 2, "xdeepfm": 20}
SMALL_ITEMS, TINY_ITEMS, ROUNDS = 10_000, 500, 3


class Benchmark:
    def __init__(self, workload: Workload, seconds: int, stack: ExitStack) -> None:
        self.workload, self.seconds, self.stack = workload, seconds, stack
        self.verdicts = Verdicts()

    @cached_property
    def site(self) -> Site:
        return self.stack.enter_context(serving(self.workload))

    @cached_property
    def highest_rate(self) -> float:
        return in_turns({"ours": self.site.load()}, self.seconds, ROUNDS)["ours"].rate

    def training(self) -> None:
        workloads = self.workload.with_items(self.workload.items // 10), self.workload
        tenth, whole = costs = [workload.training_cost() for workload in workloads]
        for workload, cost in zip(workloads, costs, strict=True):
            print(f"{workload}: {cost.seconds:,.0f} s, {cost.peak_bytes / 1e9:.2f} GB")
        self.verdicts.at_most("minutes to train", whole.seconds / 60, 20)
        self.verdicts.at_most("GB to train", whole.peak_bytes / 1e9, 8)
        self.verdicts.at_most("growth in time from a tenth", whole.seconds / tenth.seconds, 10)
        self.verdicts.at_most("growth in memory from a tenth", whole.peak_bytes / tenth.peak_bytes, 10)

    def rate(self) -> None:
        site = self.site
        with (
            Yardstick("benchmarks.floor", site.folder, REDIS_URL=site.redis.url) as floor,
            Yardstick(
                "benchmarks.assembled", site.folder, REDIS_URL=site.redis.url, MODEL=self.workload.model()
            ) as peer,
        ):
            site.send_events(peer)
            loads = {"floor": site.load()._replace(server=floor, path="/redis")}
            for ranker in RANKERS:
                loads[ranker] = site.load(ranker)
                # wrk counts only finished requests, so a long queue of slow ones would count against the peer.
                connections = 2 if ranker == "xdeepfm" else loads[ranker].connections
                loads[f"assembled {ranker}"] = loads[ranker]._replace(server=peer, connections=connections)
            rates = {name: run.rate for name, run in in_turns(loads, self.seconds, ROUNDS).items()}
        for name, rate in rates.items():
            print(f"{name:18} {rate:8,.1f} requests/s")
        self.highest_rate = rates[RANKERS[0]]
        self.verdicts.at_least("deepfm, of the floor's rate", rates["deepfm"] / rates["floor"], 1 / 8)
        for ranker, target in OVER_ASSEMBLED.items():
            ratio = rates[ranker] / rates[f"assembled {ranker}"]
            self.verdicts.at_least(f"{ranker}, over the assembled stack's rate", ratio, target)

    def tail(self) -> None:
        server, rate, done = self.site.server, self.highest_rate / 2, threading.Event()
        self._judge_tail("at half the highest rate", self._open_loop(rate))
        twin = ok(server.push(self.workload.write_twin(self.site.folder / "twin.rsv"), activate=False))["version"]
        os.sync()  # or writing this benchmark's own copy of the model would go on during the swaps
        versions = cycle([twin, server.recommend()["model"]])

        def swap_until_done() -> list[float]:
            seconds = []
            while not done.is_set():
                started = time.perf_counter()
                ok(server.admin.post(f"/v1/models/{next(versions)}/activate", params={"force": True}))
                seconds.append(time.perf_counter() - started)
            return seconds

        with ThreadPoolExecutor() as pool:
            swaps = pool.submit(swap_until_done)
            try:
                run = self._open_loop(rate)
            finally:
                done.set()
        print(f"{len(swaps.result())} swaps, which took {sum(swaps.result()):.1f} s in all")
        self._judge_tail("during swaps", run)

    def overload(self) -> None:
        """An accepted request may wait out the turn of the loop in which it came, and then its own."""
        run = self._open_loop(2 * self.highest_rate)
        refused = sum(count for cause, count in run.failures.items() if cause.startswith("503"))
        accepted, max_wait = run.times[OVERALL], 1000 * Settings().max_wait
        failed = sum(run.failures.values())
        print(f"{refused / run.requests:.0%} got 503, and {(1 - failed / run.requests) * run.rate:,.0f}/s got a list")
        self.verdicts.at_most("failures other than 503", failed - refused, 0)
        self.verdicts.at_most("accepted requests' p99 over the setting max_wait", accepted.p99 / max_wait, 3)

    def size(self) -> None:
        with serving(self.workload.with_items(SMALL_ITEMS)) as small:
            loads = {"small": small.load(connections=1), "large": self.site.load(connections=1)}
            few, many = (1000 / run.rate for run in in_turns(loads, self.seconds, ROUNDS).values())
        print(f"A request takes {few:.2f} ms at {SMALL_ITEMS:,} items, and {many:.2f} ms at {self.workload.items:,}")
        self.verdicts.at_most("a request's time over that at ten thousand items", many / few, 2)

    def memory(self) -> None:
        """A service on a tiny model shows what the interpreter and the libraries take."""
        tiny = self.workload.with_items(TINY_ITEMS)
        one, two = (self._megabytes(self.workload, workers) - self._megabytes(tiny, workers) for workers in (1, 2))
        print(f"Beyond the libraries, the first worker takes {one:,.0f} MB and the second {two - one:,.0f} MB")
        self.verdicts.at_most("the second worker's memory over the first's", (two - one) / one, 0.25)

    def _megabytes(self, workload: Workload, workers: int) -> float:
        """After load, which touches the model's pages. PSS counts a shared page once in all."""
        with serving(workload, workers) as site:
            in_turns({"ours": site.load()}, self.seconds, ROUNDS)
            processes = family(site.server.process.pid)
            pss, uss = (
                [kilobytes(pid, "smaps_rollup", *lines) * 1024 / 1e6 for pid in processes]
                for lines in (["Pss"], ["Private_Clean", "Private_Dirty"])
            )
        each = ", ".join(f"{size:,.0f}" for size in uss)
        print(f"{workload.items:>9,} items, --workers {workers}: PSS {sum(pss):,.0f} MB; each process's USS {each}")
        return sum(pss)

    def _open_loop(self, rate: float) -> Summary:
        traffic = Traffic.scout(self.site.server.url, API_KEY, ADMIN_KEY, Mix())
        pid = self.site.server.process.pid
        faults = disk_faults(pid)
        result = carry_out(Plan(round(rate), 5 * self.seconds), traffic)
        run, delays = result.main, result.main.times[OVERALL]
        print(
            f"At {run.rate:,g} requests/s: p50 {delays.p50:.2f} ms, p99 {delays.p99:.2f} ms",
            f"The service waited for the disk to bring a page back {disk_faults(pid) - faults:,} times",
            *result.remarks(),
            sep="\n",
        )
        return run

    def _judge_tail(self, when: str, run: Summary) -> None:
        self.verdicts.at_most(f"p99 over p50 {when}", run.times[OVERALL].p99 / run.times[OVERALL].p50, 5)
        self.verdicts.at_most(f"failed or degraded {when}", sum([*run.failures.values(), *run.degraded.values()]), 0)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--work", type=Path, required=True, metavar="DIR")
    parser.add_argument("--items", type=int, default=1_000_000)
    parser.add_argument("--users", type=int, help="by default, half as many as items")
    parser.add_argument("--events", type=int, help="by default, ten for each item")
    parser.add_argument("--only", type=lambda names: names.split(","), default=MEASUREMENTS)
    parser.add_argument(
        "--seconds", type=int, default=2, help="of one round of wrk; a fixed rate lasts five times this"
    )
    given = parser.parse_args()
    if unknown := set(given.only) - set(MEASUREMENTS):
        parser.error(f"--only: there is no measurement {', '.join(unknown)}")
    given.work.mkdir(parents=True, exist_ok=True)
    workload = Workload(given.work, given.items, given.users or given.items // 2, given.events or given.items * 10)
    with ExitStack() as stack:
        benchmark = Benchmark(workload, given.seconds, stack)
        for name in given.only:
            print(f"\n{name.capitalize()}", flush=True)
            getattr(benchmark, name)()
    return benchmark.verdicts.missed


if __name__ == "__main__":
    sys.exit(main())
