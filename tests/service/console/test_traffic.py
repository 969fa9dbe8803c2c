import asyncio
import math
from collections import Counter

import pytest

from recsieve_recall.console.readings import Reading
from recsieve_recall.console.schemas import TrafficQuery
from recsieve_recall.console.traffic import TrafficLog
from tests.service.calls import ok
from tests.service.processes import Server, wait_for


def test_every_worker_reports_the_traffic_of_all(artifact, tmp_path):
    with Server(tmp_path / "state", artifact, "--workers", 2) as server:
        wait_for(lambda: server.log.read_text().count('"serving"') == 2, 180)
        server.api.headers["Connection"] = server.admin.headers["Connection"] = "close"  # to reach both workers
        pages = [server.recommend(user_id=user) for user in range(40)]
        assert server.api.post("/v1/recommend", json={"n": 0}).status_code == 422
        ok(server.admin.post(f"/v1/models/{pages[0]['model']}/recommend"))
        click = {"user_id": "0", "item_id": "1", "request_id": pages[0]["request_id"]}
        for _ in range(2):
            server.send(click | {"event_id": "once"})
        server.send(click | {"event": "impression"}, {"user_id": "0", "item_id": "2"})

        def totals():
            return [ok(server.admin.get("/v1/console/traffic"))["total"] for _ in range(12)]

        wait_for(lambda: all(total["events"] == 3 for total in totals()))
        assert {(total["answered"], total["failed"], total["clicks"]) for total in totals()} == {(40, 1, 1)}


@pytest.mark.parametrize("span", ["5m", "1h", "24h"])
def test_a_span_has_a_bounded_number_of_stretches_that_add_up(span):
    log = TrafficLog(workers=1)
    start = math.ceil(log._latest.time)
    for second in range(0, 100_000, 5):
        within = Counter({0.001: 0, 0.002: 9 * second, 0.01: 10 * second, math.inf: 10 * second})
        log.note(Reading(start + second, answered_within=within, degraded=Counter(store=second)))
    traffic = asyncio.run(log.traffic(TrafficQuery(span=span)))
    seconds = traffic.total.end - traffic.total.start
    assert len(traffic.stretches) <= 121
    assert seconds == pytest.approx(traffic.seconds, rel=0.01)
    assert sum(stretch.answered for stretch in traffic.stretches) == traffic.total.answered == 10 * seconds
    assert traffic.total.degraded == {"store": seconds}
    assert (traffic.total.median_ms, traffic.total.p99_ms) == pytest.approx((1 + 5 / 9, 9.2))
