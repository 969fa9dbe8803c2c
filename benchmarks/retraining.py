"""Time `check`, `export` and `retrain`, as commands, from start to exit.

    python -m benchmarks.retraining [DATA] [--events 20000] [--no-training]

The first four fifths of the events are the original data, and the rest are sent to a service as live events. Without
DATA, a shop is simulated. `--no-training` serves a stand-in model, so that large data takes seconds: it times `export`,
and `check` of the whole data together with the export, all of whose events it must find there.
"""

import argparse
import re
import resource
import shutil
import subprocess
import tempfile
import time
from pathlib import Path

import polars as pl

from recsieve_train.simulate import simulate
from tests.service.processes import BIN, ENVIRONMENT, Server

BATCH = 5000


def timed(label: str, *words: object) -> None:
    before, start = resource.getrusage(resource.RUSAGE_CHILDREN), time.perf_counter()
    done = subprocess.run([BIN / "recsieve", *map(str, words)], env=ENVIRONMENT, capture_output=True, text=True)
    seconds, after = time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN)
    cpu = after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime
    print(f"{label:<28}{seconds:6.1f} s, {cpu:6.1f} s of CPU", flush=True)
    if done.returncode or words[0] == "retrain":
        print(f"  exit {done.returncode}: {done.stdout or done.stderr}", end="")
    for overlap in re.findall(r"[\d,]+ events are in older data too", done.stdout):
        print(f"  {overlap}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", nargs="?", type=Path, help="a folder of Parquet files, with timestamps")
    parser.add_argument("--events", type=int, default=20_000)
    parser.add_argument("--no-training", action="store_true")
    options = parser.parse_args()

    with tempfile.TemporaryDirectory() as name:
        folder, data = Path(name), options.data or Path(name, "data")
        original, model, export = folder / "original", folder / "model.rsv", folder / "export"
        if not options.data:
            simulate(data, users=options.events // 25, items=options.events // 15, events=options.events)
        events = pl.read_parquet(data / "events.parquet").sort("timestamp", maintain_order=True)
        live = events.tail(events.height // 5).with_columns(pl.col("timestamp").dt.epoch("us") / 1e6)
        print(f"{events.height:,} events, of which {live.height:,} are live")
        timed("check", "check", data)

        shutil.copytree(data, original, ignore=shutil.ignore_patterns("*" if options.no_training else "events.*"))
        events.head(10 if options.no_training else -live.height).write_parquet(original / "events.parquet")
        timed("train", "train", original, "--ranker", "gbdt", "-o", model)
        with Server(folder / "state", model) as service:
            for batch in live.iter_slices(BATCH):
                service.send(*batch.to_dicts())
            timed("export", "export", export, "--url", service.url)
            timed("check with the export", "check", data, export)
            if not options.no_training:
                timed("retrain", "retrain", original, "--url", service.url)


if __name__ == "__main__":
    main()
