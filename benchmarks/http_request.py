"""A whole request over HTTP, beside a bare FastAPI endpoint, and beside plain torch merely scoring.

    python -m benchmarks.http_request DATA [--model FILE] [--seconds 2] [--rounds 3]    (needs wrk and `peers`)

One worker serves six routes and 300 candidates, with deepfm and xdeepfm at D 16, MLP 512-256-128 and CIN 128-128.
They are trained for one epoch, since more wouldn't change the time. wrk asks for the model's users in turn: on 16
connections for the rate, and on one for the time. Plain torch is torch-rechub's model of those sizes, scoring 300
rows of 16 fields on one thread. All take turns, and each one's best round counts. Exits 1 if a target is missed.
"""

import argparse
import statistics
import sys
import tempfile
import time
from collections import Counter
from contextlib import ExitStack
from pathlib import Path

import torch

from benchmarks.driving import CANDIDATES, CIN, DIM, HIDDEN, RANKERS, Load, Verdicts, Yardstick, in_turns, train
from benchmarks.live import CONNECTIONS, Traffic, write_lines
from benchmarks.rankers_peers import peer
from tests.service.processes import Server

TARGETS = {"deepfm": 1, "xdeepfm": 20}
FIELDS, VALUES, USERS = 16, 1000, 5000


@torch.inference_mode()
def torch_milliseconds(ranker: str, seconds: int) -> float:
    """The median."""
    sizes = {f"field{place}": VALUES for place in range(FIELDS)}
    model = peer(ranker, sizes, DIM, HIDDEN, CIN).eval()
    rows = {name: torch.randint(VALUES, (CANDIDATES,)) for name in sizes}
    times, end = [], time.perf_counter() + seconds
    while (started := time.perf_counter()) < end:
        model(rows)
        times.append(time.perf_counter() - started)
    return 1000 * statistics.median(times)


def stage_totals(server: Server, total: str) -> Counter[str]:
    """Each stage's `sum` of seconds or `count` of requests, from the worker's own metrics."""
    lines = server.api.get("/metrics").text.splitlines()
    found = (line for line in lines if line.startswith(f"recsieve_stage_seconds_{total}"))
    return Counter({line.split('"')[1]: float(line.split()[-1]) for line in found})


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--model", type=Path, help="where to keep the model; if it is there, it isn't trained again")
    parser.add_argument("--seconds", type=int, default=2)
    parser.add_argument("--rounds", type=int, default=3)
    given, verdicts = parser.parse_args(), Verdicts()
    torch.set_num_threads(1)
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        model = given.model or folder / "model.rsv"
        if not model.exists():
            train(given.data, model, RANKERS, epochs=1)
        users = Traffic(model).users(USERS)
        bodies = {ranker: [{"user_id": user, "ranker": ranker} for user in users] for ranker in RANKERS}
        server = stack.enter_context(Server(folder / "state", model))
        floor = stack.enter_context(Yardstick("benchmarks.floor", folder))
        loads = {
            ranker: Load(server, "/v1/recommend", write_lines(folder / ranker, bodies[ranker]), CONNECTIONS)
            for ranker in RANKERS
        }

        runs = in_turns(
            {"bare": loads["deepfm"]._replace(server=floor, path="/bare")} | loads, given.seconds, given.rounds
        )
        for name, run in runs.items():
            print(f"{name:8} {run.rate:7,.0f} requests/s, {run.rate / runs['bare'].rate:.3f} of the bare endpoint's")

        for ranker, load in loads.items():
            seconds, counts = stage_totals(server, "sum"), stage_totals(server, "count")
            rounds = [
                (load._replace(connections=1).run(given.seconds).p50 / 1000, torch_milliseconds(ranker, given.seconds))
                for _ in range(given.rounds)
            ]
            ours, theirs = map(min, zip(*rounds, strict=True))
            print(f"{ranker:8} a whole request, median {ours:.3f} ms; plain torch's scoring alone {theirs:.3f} ms")
            seconds, counts = stage_totals(server, "sum") - seconds, stage_totals(server, "count") - counts
            print(f"{'':8} mean ms:", ", ".join(f"{s} {1000 * seconds[s] / counts[s]:.3f}" for s in seconds))
            verdicts.at_least(f"{ranker}, torch's time over a whole request's", theirs / ours, TARGETS[ranker])
    return verdicts.missed


if __name__ == "__main__":
    sys.exit(main())
