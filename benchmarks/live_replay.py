"""Replay later events in time order against a running service: ask for a list, then send the event.

    python -m benchmarks.live_replay DATA LATER_EVENTS [--model m.rsv] [--redis] [--workers 2]

A list is asked for before each event that shows interest in an item new to its user. Three lists compete:
the live service; the same model told of nothing but the items to leave out; and a live trending list, at
whichever half-life does best on the replay itself. The figures are NDCG@10 and hit rate, with standard errors
over users.
"""

import argparse
import subprocess
import tempfile
from collections import defaultdict
from contextlib import ExitStack
from pathlib import Path

import numpy as np
import polars as pl

from recsieve_train.reading import Source, read_tables
from tests.service.processes import BIN, RedisServer, Server

K = 10
HALF_LIVES = {"1h": 1 / 24, "3h": 1 / 8, "6h": 0.25, "12h": 0.5, "1d": 1, "2d": 2, "4d": 4, "16d": 16}


class Trending:
    """Counts of each user's first event with an item, decayed at every half-life."""

    def __init__(self, item_ids: list[str]) -> None:
        self.item_ids = item_ids
        self.numbers = {item_id: number for number, item_id in enumerate(item_ids)}
        self.log_counts = np.full((len(HALF_LIVES), len(item_ids)), -np.inf)
        self.half_lives = np.array(list(HALF_LIVES.values()))

    def count(self, item_id: str, day: float) -> None:
        counts = self.log_counts[:, self.numbers[item_id]]
        np.logaddexp2(counts, day / self.half_lives, out=counts)

    def lists(self, seen: set[str]) -> dict[str, list[str]]:
        counts = self.log_counts.copy()
        counts[:, [self.numbers[item_id] for item_id in seen]] = -np.inf
        return {
            f"trending {name}": [self.item_ids[item] for item in np.argsort(-row)[:K] if row[item] > -np.inf]
            for name, row in zip(HALF_LIVES, counts, strict=True)
        }


def read_events(path: Path) -> pl.DataFrame:
    events = read_tables(Source([path])).events
    if "timestamp" not in events.columns:
        raise SystemExit(f"{path}: a replay needs events with timestamps")
    events = events.select(pl.col("^(user_id|item_id|event|rating)$"), pl.col("timestamp").dt.epoch("us") / 1e6)
    return events.sort("timestamp", maintain_order=True)


def replay(past: pl.DataFrame, later: pl.DataFrame, live: Server, frozen: Server) -> pl.DataFrame:
    """A row for each question, with its user and the gain of each list."""
    trending = Trending(list({*past["item_id"], *later["item_id"]}))
    seen: defaultdict[str, set[str]] = defaultdict(set)
    gains = []
    for replaying, events in ((False, past), (True, later)):
        for event in events.iter_rows(named=True):
            user, item, kind = event["user_id"], event["item_id"], event.get("event")
            if item not in seen[user] and kind not in ("impression", "dislike"):
                if replaying:
                    request = {"user_id": user, "n": K, "exclude_seen": True, "timestamp": event["timestamp"]}
                    lists = {"live": live.ids(**request), "frozen": frozen.ids(**request, exclude=list(seen[user]))}
                    lists |= trending.lists(seen[user])
                    gains.append({"user": user} | {name: gain(shown, item) for name, shown in lists.items()})
                trending.count(item, event["timestamp"] / 86_400)
            if kind != "impression":
                seen[user].add(item)
            if replaying:
                live.send(event)
    return pl.DataFrame(gains)


def gain(shown: list[str], item: str) -> float:
    return float(1 / np.log2(shown.index(item) + 2)) if item in shown else 0.0


def mean_and_error(gains: pl.DataFrame, value: pl.Expr) -> tuple[float, float]:
    """A user's questions aren't independent, so the error is taken over users."""
    mean = gains.select(value.mean()).item()
    residuals = gains.group_by("user").agg(residual=(value - mean).sum())["residual"]
    return mean, float((residuals**2).sum()) ** 0.5 / len(gains)


def report(gains: pl.DataFrame) -> None:
    trending = max((name for name in gains.columns if name.startswith("trending")), key=lambda name: gains[name].sum())
    print(f"{len(gains):,} questions from {gains['user'].n_unique():,} users")
    for name in ("live", "frozen", trending):
        ndcg, error = mean_and_error(gains, pl.col(name))
        lead, lead_error = mean_and_error(gains, pl.col("live") - pl.col(name))
        versus = "" if name == "live" else f"  live leads by {lead:+.4f} ± {lead_error:.4f}"
        print(f"{name:13} NDCG@{K} {ndcg:.4f} ± {error:.4f}  hit rate {(gains[name] > 0).mean():.3f}{versus}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("later", type=Path)
    parser.add_argument("--model", type=Path, help="an artifact of DATA; by default, one is trained")
    parser.add_argument("--redis", action="store_true")
    parser.add_argument("--workers", default="1")
    given = parser.parse_args()
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        model = given.model or folder / "model.rsv"
        if not given.model:
            subprocess.run([BIN / "recsieve", "train", given.data, "-o", model], check=True)
        store = ["--redis", stack.enter_context(RedisServer(folder)).url] if given.redis else []
        live = stack.enter_context(Server(folder / "live", model, "--workers", given.workers, *store))
        frozen = stack.enter_context(Server(folder / "frozen", model))
        report(replay(read_events(given.data), read_events(given.later), live, frozen))


if __name__ == "__main__":
    main()
