"""`recsieve loadtest`'s figures beside wrk's, with the same requests to the same worker.

    python -m benchmarks.loadtest MODEL.rsv [--seconds 2]        (needs wrk)

wrk's loop is closed, so the two are compared where they should agree: on the delay when no request waits for another,
and on the highest rate. Then the generator drives the bare endpoint, to show what it costs itself.
"""

import argparse
import tempfile
from dataclasses import replace
from pathlib import Path

import httpx

from benchmarks.driving import Load, Yardstick
from benchmarks.live import CONNECTIONS, write_lines
from recsieve.loadtest.budgets import OVERALL, Budget
from recsieve.loadtest.generator import Request, send
from recsieve.loadtest.plan import Plan, carry_out
from recsieve.loadtest.summary import Summary
from recsieve.loadtest.traffic import Mix, Traffic
from tests.service.calls import ADMIN_KEY, API_KEY
from tests.service.processes import Server

BUDGET, GENERATOR_RATE = Budget.read("p50=20ms"), 5000


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("model", type=Path)
    parser.add_argument("--seconds", type=int, default=2)
    given = parser.parse_args()
    with (
        tempfile.TemporaryDirectory() as folder,
        Server(Path(folder, "state"), given.model) as server,
        Yardstick("benchmarks.floor", Path(folder)) as floor,
    ):
        traffic = Traffic.scout(server.url, API_KEY, ADMIN_KEY, Mix(guests=0))
        bodies = write_lines(Path(folder, "bodies"), [{"user_id": user} for user in traffic.users])
        load = Load(server, "/v1/recommend", bodies, CONNECTIONS)

        most, alone = load.run(given.seconds), load._replace(connections=1).run(given.seconds)
        delays = carry_out(Plan(round(alone.rate / 2), given.seconds), traffic).main.times[OVERALL]
        print(f"wrk, one connection:        p50 {alone.p50 / 1000:.2f} ms, p99 {alone.p99 / 1000:.2f} ms")
        print(f"loadtest at half that rate: p50 {delays.p50:.2f} ms, p99 {delays.p99:.2f} ms")

        found = carry_out(Plan(round(alone.rate / 2), given.seconds, budgets=[BUDGET], search=True), traffic)
        print(f"wrk, {CONNECTIONS} connections: {most.rate:,.0f} requests/s")
        print(f"loadtest --search --budget {BUDGET.text}: {found.verdict()}")

        bare = replace(traffic.target, url=httpx.URL(floor.url))
        requests = [Request(bare.post(b"/bare", {}), writes=True)]  # a write's answer may be any JSON
        run = Summary.of(send(bare, requests, GENERATOR_RATE, given.seconds, timeout=5), [])
        print(
            f"At {GENERATOR_RATE:,} requests/s the generator uses {run.generator_cpu:.0%} of a core, and is late by"
            f" p50 {run.generator_late.p50:.2f} ms, p99 {run.generator_late.p99:.2f} ms; failures: {run.failures}"
        )


if __name__ == "__main__":
    main()
