from collections import Counter

import polars as pl

from tests.service.calls import ok


def test_stage_times_come_only_to_a_request_that_asks(reader):
    header = reader.api.post("/v1/recommend", headers={"Recsieve-Timing": "1"}).headers["Server-Timing"]
    laps = {name: float(time) for name, time in (lap.split(";dur=") for lap in header.split(", "))}
    assert laps.keys() >= {"store", "recall", "features", "rank", "page"}
    assert 0 < sum(laps.values()) - laps["server"] <= laps["server"] + 0.01
    assert "Server-Timing" not in reader.api.post("/v1/recommend").headers


def test_a_sample_favours_active_users_and_leaves_out_erased_ones(service, shop):
    def sample():
        return Counter(ok(service.admin.get("/v1/users/sample", params={"n": 5000}))["user_ids"])

    events = Counter(pl.read_parquet(shop / "events.parquet")["user_id"].cast(pl.String))
    drawn = sample()
    ((busiest, _),) = drawn.most_common(1)
    assert drawn.total() == 5000
    assert drawn.keys() <= events.keys()
    assert events[busiest] > 3 * events.total() / len(events)
    ok(service.admin.delete(f"/v1/users/{busiest}"))
    assert busiest not in sample()
