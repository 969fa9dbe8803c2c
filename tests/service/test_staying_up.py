"""Crashes, swaps and outages, on real processes with two workers."""

import asyncio
import itertools
import json
import signal
import socket
import subprocess
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager

import httpx
import pytest

from recsieve_shared.artifact import Artifact
from recsieve_shared.settings import Settings
from recsieve_shared.store import open_store
from recsieve_shared.store.protocol import Position
from recsieve_train.trained import Trained
from tests.service.calls import ADMIN_KEY, API_KEY, ids, ok, refused
from tests.service.processes import BIN, ENVIRONMENT, wait_for
from tests.service.sites import Site

SITES = {"compose": {"redis": True, "rank": True}, "sqlite": {"redis": False, "rank": False}}

only_compose = pytest.mark.parametrize("installed", ["compose"], indirect=True)


@pytest.fixture(scope="module", params=SITES)
def installed(request, artifact, tmp_path_factory):
    with ExitStack() as stack:
        yield Site(stack, tmp_path_factory.mktemp("site"), artifact, **SITES[request.param])


@pytest.fixture
def site(installed):
    if installed.front.process.poll() is not None:
        installed.front.start().ready()
    wait_for(lambda: not installed.front.recommend()["degraded"])
    return installed


def all_workers(server, holds, **request):
    """Each request comes on a new connection, which either worker may accept."""
    with server.client(limits=httpx.Limits(max_keepalive_connections=0)) as client, ThreadPoolExecutor(4) as pool:
        return all(pool.map(lambda _: holds(ok(client.post("/v1/recommend", json=request))), range(16)))


@contextmanager
def traffic(server, call, clients=4):
    """Calls `call(client)` over and over in the background, and collects what it returns or raises."""
    results, stop = [], threading.Event()

    def run():
        with server.client() as client:
            while not stop.wait(0.005):
                try:
                    results.append(call(client))
                except httpx.TransportError as error:
                    results.append(error)

    with ThreadPoolExecutor(clients) as pool:
        runs = [pool.submit(run) for _ in range(clients)]
        try:
            yield results
        finally:
            stop.set()
    for finished in runs:
        finished.result()


def test_ten_swaps_and_rollbacks_under_load_fail_no_request_and_mix_no_versions(site, artifact, second):
    """This comes first, while the site has no events, so its lists are also those of each artifact in one process."""
    expected = {}
    for path in (artifact, second):
        trained = Trained.load(path)
        query = trained.funnel.query("7")
        page = trained.funnel.recommend(trained.rankers[0], query, trained.funnel.gate(query), 10)
        expected[Artifact(path).version] = list(zip(*page, strict=True))

    with traffic(site.front, lambda client: client.post("/v1/recommend", json={"user_id": "7"})) as responses:
        for swap in range(20):
            change = site.front.admin.post("/v1/models/rollback") if swap % 2 else site.front.push(second)
            version = ok(change)["version"]
            wait_for(lambda version=version: all(ok(last)["model"] == version for last in responses[-8:]))

    pages = [ok(response) for response in responses]
    assert {page["model"] for page in pages} == set(expected)
    for page in pages:
        assert page["degraded"] == []
        assert [(item["item_id"], item["score"]) for item in page["items"]] == expected[page["model"]]


def test_an_event_shapes_the_very_next_list_on_any_worker(site):
    for item in site.front.ids(n=3):
        site.front.send({"user_id": "quick", "item_id": item})
        assert all_workers(site.front, lambda page, item=item: item not in ids(page), user_id="quick")


def test_a_filter_that_matches_a_dozen_items_returns_them_all(site):
    dozen = [str(item) for item in range(888, 900)]
    site.front.put("items", *({"item_id": item, "tags": ["rare"]} for item in dozen))
    wait_for(lambda: all_workers(site.front, lambda page: sorted(ids(page)) == dozen, n=50, filter={"tags": "rare"}))


def test_paging_through_500_items_while_clicking_and_swapping_repeats_none(site, second):
    shown, cursor = [], None
    for number in range(25):
        page = site.front.recommend(user_id="browser", n=20, cursor=cursor, exclude_seen=False)
        shown, cursor = shown + ids(page), page["next_cursor"]
        site.front.send({"user_id": "browser", "item_id": shown[-1]})
        if number == 12:
            ok(site.front.push(second))
    ok(site.front.admin.post("/v1/models/rollback"))
    assert len(set(shown)) == 500


def test_a_deleted_item_stays_gone_across_a_swap_and_a_rollback(site, second, tmp_path):
    def command(*words):
        words = [BIN / "recsieve", *words, "--url", site.front.url]
        return subprocess.run(words, env=ENVIRONMENT, capture_output=True, text=True, check=True).stdout

    (best,) = site.front.ids(n=1)
    ok(site.front.admin.delete(f"/v1/items/{best}"))
    wait_for(lambda: all_workers(site.front, lambda page: best not in ids(page)))
    with traffic(site.front, lambda client: client.post("/v1/recommend"), clients=2) as responses:
        assert command("push", second) == f"Model {Artifact(second).version} is active\n"
        assert "previous" in command("models", "list")
        command("models", "rollback")
        wait_for(lambda: all_workers(site.front, lambda page: page["model"] != Artifact(second).version))
    assert len({ok(response)["model"] for response in responses}) == 2
    assert not any(best in ids(ok(response)) for response in responses)


def test_metrics_need_the_key_and_count_for_all_workers(site):
    def answered():
        lines = site.front.api.get("/metrics").text.splitlines()
        return sum(float(line.split()[-1]) for line in lines if line.startswith("recsieve_answers_total"))

    before = answered()
    all_workers(site.front, bool)
    assert answered() - before == 16
    for server in filter(None, (site.front, site.rank)):
        assert server.client(None).get("/metrics").status_code == 401
        assert server.client(None).post("/v1/score/any/gbdt").status_code == 401


@only_compose
@pytest.mark.parametrize("how", ["stopped", "frozen"])
def test_lists_go_on_while_redis_is_away_and_all_recovers(site, how):
    redis, front, event = site.redis, site.front, {"user_id": how, "item_id": "5"}
    front.send(event)
    (deleted,) = front.ids(n=1)
    ok(front.admin.delete(f"/v1/items/{deleted}"))
    wait_for(lambda: all_workers(front, lambda page: deleted not in ids(page)))

    redis.kill() if how == "stopped" else redis.signal(signal.SIGSTOP)
    assert all_workers(front, lambda page: page["degraded"] == ["store"] and len(ids(page)) == 10, user_id=how)
    assert all_workers(front, lambda page: deleted not in ids(page))
    response = front.api.post("/v1/events", json={"events": [event]})
    assert "store is unavailable" in refused(response, 503)
    assert response.headers["retry-after"] == "1"
    assert front.api.get("/readyz").is_success

    redis.start().ready() if how == "stopped" else redis.signal(signal.SIGCONT)
    wait_for(lambda: all_workers(front, lambda page: not page["degraded"], user_id=how))
    front.send(event | {"item_id": "6"})
    assert front.ids(user_id=how, filter={"item_id": [5, 6, 800]}) == ["800"]


@only_compose
@pytest.mark.parametrize("how", ["stopped", "frozen"])
def test_lists_go_on_while_the_rank_service_is_away_and_all_recovers(site, how):
    rank, front = site.rank, site.front
    before = front.recommend(user_id="7")["items"]

    rank.kill() if how == "stopped" else rank.signal(signal.SIGSTOP)
    assert all_workers(front, lambda page: page["degraded"] == ["ranker"] and len(ids(page)) == 10, user_id="7")

    rank.start().ready() if how == "stopped" else rank.signal(signal.SIGCONT)
    wait_for(lambda: all_workers(front, lambda page: page["items"] == before and not page["degraded"], user_id="7"))


async def stored_event_ids(site):
    store = open_store(Settings(state=site.front.state, redis=site.redis and site.redis.url))
    news, found = await store.read(Position()), []
    while found.extend(event.event_id for event in news.events) or news.more:
        news = await store.read(news.position)
    await store.close()
    return Counter(found)


def test_after_kill_9_in_the_middle_of_writes_every_acknowledged_event_is_there_once(site):
    numbers, sent, acknowledged = itertools.count(), [], []

    def write(client):
        number = next(numbers)
        batch = [{"user_id": f"writer {n}", "item_id": "5", "event_id": f"{number}.{n}"} for n in range(50)]
        sent.append(batch)
        if client.post("/v1/events", json={"events": batch}).is_success:
            acknowledged.append(batch)

    parts = list(filter(None, (site.front, site.redis)))
    with traffic(site.front, write, clients=8):
        wait_for(lambda: len(acknowledged) > 40)
        for part in parts:
            part.kill()
    for part in reversed(parts):
        part.start().ready()

    stored = asyncio.run(stored_event_ids(site))
    assert len(sent) > len(acknowledged)
    assert all(stored[event["event_id"]] == 1 for batch in acknowledged for event in batch)
    assert all(len({stored[event["event_id"]] for event in batch}) == 1 for batch in sent)
    for batch in sent:
        site.front.send(*batch)
    stored = asyncio.run(stored_event_ids(site))
    assert all(stored[event["event_id"]] == 1 for batch in sent for event in batch)


def test_sigterm_lets_a_request_finish_and_the_log_holds_no_key(site):
    body = json.dumps({"events": [{"user_id": "last", "item_id": "5"}]}).encode()
    head = f"POST /v1/events HTTP/1.1\r\nHost: x\r\nAuthorization: Bearer {API_KEY}\r\nContent-Length: {len(body)}\r\n"
    with socket.create_connection(("127.0.0.1", site.front.port)) as connection:
        connection.sendall(f"{head}Expect: 100-continue\r\n\r\n".encode())
        assert b"100 Continue" in connection.recv(1000)
        site.front.process.terminate()
        time.sleep(1)
        connection.sendall(body)
        assert b'"accepted":1' in connection.makefile("rb").read()
    assert site.front.process.wait(30) == 0

    log = site.front.log.read_text()
    assert API_KEY not in log
    assert ADMIN_KEY not in log
    records = [json.loads(line) for line in log.splitlines() if not line.startswith("Serving the API")]
    assert "serving" in {record["message"] for record in records}
    assert not any("exception" in record for record in records)
