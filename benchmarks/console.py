"""The console's own endpoints: how long each takes, and the longest that one keeps a list request waiting.

python -m benchmarks.console small.rsv large.rsv
"""

import argparse
import asyncio
import time
from collections.abc import Awaitable, Callable
from pathlib import Path
from tempfile import TemporaryDirectory

from recsieve.preflight import preflight
from recsieve_rank.endpoints import read_rankers
from recsieve_recall.console.lookups import Lookups
from recsieve_recall.console.readings import Reading
from recsieve_recall.console.schemas import ItemSearch, TrafficQuery, UserLookup
from recsieve_recall.console.traffic import TrafficLog
from recsieve_recall.endpoints.users import Users
from recsieve_recall.known.attributes import Words
from recsieve_recall.live.worker import Worker
from recsieve_recall.tables.ragged import Ragged
from recsieve_shared.keys import Keys
from recsieve_shared.schemas.users import SampleSize
from recsieve_shared.settings import Settings
from recsieve_shared.vocabulary import Vocabulary
from recsieve_shared.web import metrics

ROUNDS = 5


async def timed(call: Callable[[], Awaitable]) -> tuple[float, float]:
    """The seconds until the answer, and the CPU seconds of the event loop's longest turn meanwhile."""
    task, start, longest = asyncio.ensure_future(call()), time.perf_counter(), 0.0
    while not task.done():
        turn = time.thread_time()
        await asyncio.sleep(0)
        longest = max(longest, time.thread_time() - turn)
    task.result()
    return time.perf_counter() - start, longest


def full_traffic_log() -> TrafficLog:
    log = TrafficLog(workers=1)
    for step in range(200):
        metrics.request_seconds("/v1/recommend", 200).observe(0.001)
        reading = Reading.now()
        reading.time += 2.5 * step
        log.note(reading)
    return log


async def report(settings: Settings) -> None:
    worker = Worker(settings, Keys("api", "admin"), read_rankers)
    async with worker.lifespan(None):
        lookups, log, funnel = Lookups(worker), full_traffic_log(), worker.model().recommender().funnel
        busiest = funnel.people.ids[int(funnel.people.history.lengths.argmax())]
        calls: dict[str, Callable[[], Awaitable]] = {
            "overview": lookups.overview,
            "the busiest user": lambda: lookups.profile(UserLookup(user_id=busiest)),
            "a random user": lambda: Users(worker).sample(SampleSize(n=20)),
            "search, many matches": lambda: lookups.find_items(ItemSearch(text="e")),
            "search, no match": lambda: lookups.find_items(ItemSearch(text="e no-such-word")),
            "traffic": lambda: log.traffic(TrafficQuery()),
            "one reading of the metrics": lambda: asyncio.to_thread(Reading.now),
        }
        items = range(len(funnel.catalogue.ids))
        # Simulated titles repeat, which would flatter a search.
        titles = Vocabulary.of(f"{funnel.catalogue.attributes.get(item, 'title')} {item}" for item in items)
        funnel.catalogue.attributes.columns["title"] = Words("text", titles, Ragged.of_lengths([1] * len(items), items))
        print(f"\n{len(items):,} items")
        for name, call in calls.items():
            seconds, longest = min([await timed(call) for _ in range(ROUNDS)])
            print(f"{name:28}{1000 * seconds:8.2f} ms, in turns of at most {1000 * longest:.2f} ms")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("artifacts", type=Path, nargs="+")
    for artifact in parser.parse_args().artifacts:
        with TemporaryDirectory() as state:
            preflight(Settings(state=Path(state)), artifact)
            asyncio.run(report(Settings(state=Path(state))))
