import json

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from recsieve_shared import limits
from recsieve_shared.schemas.values import seconds
from tests.service.calls import ok, refused

EVENT = {"user_id": "u", "item_id": "i"}


@pytest.mark.parametrize(
    ("path", "body", "cause"),
    [
        ("recommend", "{", "Invalid JSON"),
        ("recommend", b"\xff", "Invalid JSON"),
        ("recommend", "[" * 100_000, "Invalid JSON"),
        ("recommend", '{"user_id": "\\ud800"}', "Invalid JSON"),
        ("recommend", {"n": 0}, "n: "),
        ("recommend", {"n": limits.PAGE + 1}, "n: "),
        ("recommend", {"user": "7"}, "user: Extra inputs"),
        ("recommend", {"user_id": 7.5}, "user_id: "),
        ("recommend", {"user_id": True}, "user_id: "),
        ("recommend", {"exclude": [1] * (limits.ITEM_IDS + 1)}, "exclude: "),
        ("recommend", {"ranker": "din"}, "it has gbdt, deepfm"),
        ("recommend", {"timestamp": "03/04/2026"}, "timestamp: should be a time"),
        ("recommend", {"context": {"device": {"a": 1}}}, "context.device: "),
        ("recommend", {"filter": {"colour": "red"}}, "filter.colour: items have no such attribute; they have item_id"),
        ("recommend", {"filter": {"price": {"over": 3}}}, "filter.price.over: "),
        ("recommend", {"filter": {"price": "cheap"}}, "filter.price: should be a number"),
        ("recommend", {"filter": {"brand": {"gt": "A"}}}, "filter.brand: holds text"),
        ("recommend", {"filter": {"created_at": {"gt": "-2 days"}}}, "filter.created_at: should be a time"),
        ("recommend", {"filter": dict.fromkeys(range(limits.CONDITIONS + 1))}, "filter: should have at most"),
        ("rank", {}, "item_ids: Field required"),
        ("events", {"events": [EVENT | {"rating": float("nan")}]}, "events.0.rating: "),
        ("events", {"events": [EVENT | {"price": float("inf")}]}, "events.0.price: "),
        ("events", {"events": [EVENT | {"userId": "v"}]}, "events.0: names one column twice"),
        ("events", {"events": [EVENT] * (limits.ROWS + 1)}, "events: List should have at most"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_bad_body_is_refused_with_its_field_and_cause(reader, path, body, cause):
    content = json.dumps(body) if isinstance(body, dict) else body
    assert cause in refused(reader.api.post(f"/v1/{path}", content=content), 422)


@pytest.mark.parametrize("query", ["n=many", "n=1&n=2", "filter=%7B", "filter=1&filter=2", "limit=5"])
def test_a_bad_query_is_refused_with_its_field(reader, query):
    assert refused(reader.api.get(f"/v1/recommend?{query}"), 422).startswith(query.partition("=")[0])


def test_a_body_past_the_limit_is_refused_whether_or_not_it_states_its_length(reader):
    body = b" " * (limits.BODY_BYTES + 1)
    assert "limit" in refused(reader.api.post("/v1/events", content=body), 413)
    assert "limit" in refused(reader.api.post("/v1/events", content=iter([body])), 413)


def test_a_small_body_with_too_many_fields_is_refused_before_it_is_parsed(reader):
    body = b'{"user_id": [' + b"[]," * limits.BODY_FIELDS
    assert "fields" in refused(reader.api.post("/v1/recommend", content=body), 413)


def test_every_spelling_of_a_time_is_the_same_instant():
    spellings = ["2026-03-01T12:00:00Z", "2026-03-01 12:00", "2026-03-01T13:00+01:00", "1772366400"]
    assert {seconds(time) for time in [*spellings, *(1772366400 * 1000**power for power in range(4))]} == {1772366400}


NAMES = st.sampled_from(
    [
        "user_id",
        "item_id",
        "friend_id",
        "n",
        "timestamp",
        "rating",
        "event",
        "event_id",
        "context",
        "filter",
        "fields",
        "exclude",
        "recent_items",
        "cursor",
        "tags",
        "price",
        "created_at",
        "available",
        "embedding",
        "title",
        "weight",
        "age",
        "gte",
        "not",
        "in",
        "device",
    ]
)
SCALARS = st.one_of(
    st.sampled_from(["7", "-1d", "0001-01-01T00:00+14:00", "9999-12-31T23:59-14:00", "", "\0", 1, 10**30, -1e300]),
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=5),
)
VALUES = st.recursive(SCALARS, lambda inner: st.lists(inner, max_size=3) | st.dictionaries(NAMES, inner, max_size=2))
ROWS = st.dictionaries(NAMES, VALUES, max_size=2)


@settings(max_examples=120, derandomize=True, deadline=None, suppress_health_check=list(HealthCheck), database=None)
@given(row=ROWS)
def test_no_input_gives_a_500_or_spoils_later_lists(service, caplog, row):
    ends = {"user_id": "7", "item_id": "5"}
    responses = [
        service.api.post("/v1/recommend", content=json.dumps(row)),
        service.api.post("/v1/recommend", content=json.dumps({"filter": row})),
        service.api.post("/v1/events", content=json.dumps({"events": [ends | row]})),
        *(service.admin.put(f"/v1/{table}", content=json.dumps({table: [ends | row]})) for table in ("items", "users")),
    ]
    assert {response.status_code for response in responses} <= {200, 422}
    page = service.recommend(user_id="7", recent_items=["5"], n=5)
    ok(service.api.post("/v1/rank", json={"item_ids": ["5"], "fields": list(row)}))
    assert page["degraded"] == []
    assert all(0 <= item["score"] <= 1 for item in page["items"])
    assert not [record for record in caplog.records if record.levelname == "ERROR"]
