"""Every interface's time, one call after another, at ten thousand items and at a million.

    python -m benchmarks.interfaces --work DIR [--items N]

DIR is that of `benchmarks.scale`, whose models this uses. An HTTP figure is the median of a second's calls.
"""

import argparse
import http.client
import json
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from itertools import count, cycle, repeat
from pathlib import Path

from benchmarks.ctr_rows import one_epoch, write_rows
from benchmarks.scale import SMALL_ITEMS
from benchmarks.scale_workload import Site, Workload, serving
from recsieve.terminal import print_table
from tests.service.calls import ADMIN_KEY, ok
from tests.service.processes import BIN, ENVIRONMENT, Server

Timing = tuple[str, float]  # what, and its seconds


def seconds_of(work: Callable[[], object]) -> float:
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


def median_call(server: Server, method: str, path: str, bodies: Iterator[dict]) -> float:
    """`path` is formatted with each body. The client is the standard library's, which adds the least."""
    connection, times = http.client.HTTPConnection("127.0.0.1", server.port), []
    end = time.perf_counter() + 1
    while time.perf_counter() < end or len(times) < 3:
        body = next(bodies)
        text, started = json.dumps(body).encode(), time.perf_counter()
        connection.request(method, path.format_map(body), text, {"Authorization": f"Bearer {ADMIN_KEY}"})
        response = connection.getresponse()
        answer = response.read()
        times.append(time.perf_counter() - started)
        assert response.status == 200, answer
    return statistics.median(times)


def lists(site: Site) -> Iterator[Timing]:
    server, users = site.server, cycle(site.users)
    item_ids = list(dict.fromkeys(event["item_id"] for event in site.events))

    def asking(path: str = "/v1/recommend", **fields: object) -> float:
        return median_call(server, "POST", path, ({"user_id": user, **fields} for user in users))

    yield "A list of 10", asking()
    yield "… of 100, with titles", asking(n=100, fields=["title"])
    yield "… for a guest with a cart of 20", asking(user_id=None, recent_items=item_ids[:20])
    yield "… after 490 items", asking(cursor=server.recommend(n=490)["next_cursor"])
    tag = server.recommend(fields=["tags"])["items"][0]["fields"]["tags"][-1]
    yield "… filtered to a tag", asking(filter={"tags": tag})
    yield "… filtered to 12 items", asking(filter={"item_id": item_ids[-12:]})
    prices = ({"user_id": next(users), "filter": {"price": {"lt": 20 + step / 1000}}} for step in count())
    yield "… with a filter that is new each time", median_call(server, "POST", "/v1/recommend", prices)
    for first in range(0, 100_000, 5000):
        server.send(*({"user_id": "busy", "item_id": item_ids[(first + n) % len(item_ids)]} for n in range(5000)))
    server.put("items")  # answered once the worker has followed the log to its end
    yield "… for a user with 100,000 live events", asking(user_id="busy")
    yield "`similar`", median_call(server, "POST", "/v1/similar", ({"item_id": item} for item in cycle(item_ids)))
    yield "`recall`", asking("/v1/recall")
    yield "`rank`, of 10 items", asking("/v1/rank", item_ids=item_ids[:10])
    yield "`rank`, of 1,000 items", asking("/v1/rank", item_ids=item_ids[:1000])


def writes(site: Site) -> Iterator[Timing]:
    server, events, numbers = site.server, cycle(site.events), count()

    def new_item() -> dict:
        return {"item_id": f"new-{next(numbers)}", "title": "A new teapot", "tags": ["kitchen"], "price": 9.5}

    for size in (1, 1000):
        batches = ({"events": [next(events) for _ in range(size)]} for _ in count())
        yield f"Events, {size:,} at a time", median_call(server, "POST", "/v1/events", batches)
    for size in (1, 1000):
        batches = ({"items": [new_item() for _ in range(size)]} for _ in count())
        yield f"New items, {size:,} at a time", median_call(server, "PUT", "/v1/items", batches)
    yield "Deleting an item", median_call(server, "DELETE", "/v1/items/{item_id}", events)
    yield "Erasing a user", median_call(server, "DELETE", "/v1/users/{user_id}", events)


def operations(site: Site, workload: Workload) -> Iterator[Timing]:
    twin = workload.write_twin(site.folder / "twin.rsv")
    yield "`recsieve push`", seconds_of(lambda: run("push", twin, "--url", site.server.url, "--force"))
    yield "A rollback", seconds_of(lambda: ok(site.server.admin.post("/v1/models/rollback")))
    site.server.kill()
    yield "A restart, until it serves", seconds_of(lambda: site.server.start().ready())
    site.server.kill()
    with (
        Server(site.server.state, "--role", "rank") as rank,
        Server(site.server.state, "--redis", site.redis.url, "--role", "recall", "--rank-url", rank.url) as recall,
    ):
        users = ({"user_id": user} for user in cycle(site.users))
        yield "A list of 10, from two services", median_call(recall, "POST", "/v1/recommend", users)


def files(workload: Workload, rows: int) -> Iterator[Timing]:
    """`ctr predict` is given so many rows, and `/v1/predict` a thousandth of them."""
    with tempfile.TemporaryDirectory() as name:
        table, scores, model = (Path(name, file) for file in ("rows.tsv", "scores.parquet", "rows.rsv"))
        yield (
            "`batch`, for each user",
            seconds_of(lambda: run("batch", workload.model(), "-o", scores)) / workload.users,
        )
        write_rows(table, 20_000)
        subprocess.run(one_epoch(table, "deepfm"), check=True, stdout=subprocess.DEVNULL)
        write_rows(table, rows)
        words = "ctr", "predict", model, table, "--format", "criteo", "-o", scores
        yield "`ctr predict`", seconds_of(lambda: run(*words))
        row = {f"I{n}": n for n in range(1, 14)} | {f"C{n}": f"c{n}" for n in range(1, 27)}
        with Server(Path(name, "state"), model) as server:
            yield "`predict`", median_call(server, "POST", "/v1/predict", repeat({"rows": [row] * (rows // 1000)}))


def run(*words: object) -> None:
    subprocess.run([BIN / "recsieve", *map(str, words)], env=ENVIRONMENT, check=True, stdout=subprocess.DEVNULL)


def timings(workload: Workload) -> dict[str, float]:
    with serving(workload) as site:
        return dict([*lists(site), *writes(site), *operations(site, workload)])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--work", type=Path, required=True, metavar="DIR")
    parser.add_argument("--items", type=int, default=1_000_000)
    given = parser.parse_args()
    workload = Workload(given.work, given.items, given.items // 2, given.items * 10)
    small, large = timings(workload.with_items(SMALL_ITEMS)), timings(workload)
    rows = [(what, f"{1000 * small[what]:,.1f}", f"{1000 * large[what]:,.1f}") for what in small]
    print_table("Milliseconds", ("", f"{SMALL_ITEMS:,} items", f"{given.items:,} items"), rows)
    for items, table_rows in ((SMALL_ITEMS, 1000), (given.items // 10, 1_000_000)):
        times = (f"{what} {1000 * time:,.2f} ms" for what, time in files(workload.with_items(items), table_rows))
        print(f"{items:,} items, {table_rows:,} rows: {'; '.join(times)}")
    print(f"`recsieve --help` takes {min(seconds_of(lambda: run('--help')) for _ in range(5)):.2f} s")


if __name__ == "__main__":
    main()
