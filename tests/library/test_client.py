from datetime import UTC, datetime

import pandas as pd
import polars as pl
import pytest

import recsieve
from recsieve_shared.web.endpoint import Endpoint
from tests.service.calls import ADMIN_KEY, API_KEY, ids, ok
from tests.service.processes import free_port


@pytest.fixture
def calls(monkeypatch):
    """The endpoints that are reached, and the connections that reach them."""
    reached, serve = {}, Endpoint._serve

    async def noting(self, scope, *channels):
        reached[scope["method"].lower(), self.path_format] = scope["client"]
        await serve(self, scope, *channels)

    monkeypatch.setattr(Endpoint, "_serve", noting)
    return reached


def test_reaches_every_endpoint_over_one_connection(calls, service, second, tmp_path):
    with recsieve.Client(service.url, ADMIN_KEY) as client:
        first = client.ready()
        best = ids(client.recommend(7))[0]
        assert client.send_events([{"user_id": 7, "item_id": best, "timestamp": datetime.now(UTC)}])["accepted"] == 1
        assert client.why_not(7, best)["outcome"] == "seen"
        assert client.put_items({"item_id": name} for name in ("a", "b")) == {"stored": 2}
        assert client.put_users([{"user_id": "me", "age": 30}]) == {"stored": 1}
        assert client.put_links([{"user_id": "me", "friend_id": 7}]) == {"stored": 1}
        assert client.delete_item("a") == {"deleted": "a"}
        assert client.erase_user("me") == {"deleted": "me"}
        assert ids(client.rank(7, ["a", "b"])) == ["b"]
        assert len(client.similar(best, 3)["items"]) == len(client.recall(7, 3)["candidates"]) == 3
        assert len(client.sample_users(4)) == 4
        with pytest.raises(recsieve.ServiceError, match="gives lists"):
            client.predict([{"colour": "red"}])

        other = client.push(str(second), activate=False).version
        assert client.recommend_from(other, 7)["model"] == client.why_not_from(other, 7, best)["model"] == other
        assert client.activate(other).version == client.models().active == other
        assert client.rollback().version == first
        client.download(other, tmp_path / "copy.rsv")
        assert (tmp_path / "copy.rsv").read_bytes() == second.read_bytes()

        design = {"name": "nets", "arms": [{"name": "a"}, {"name": "b", "ranker": "deepfm"}]}
        client.start_experiment(design)
        assert client.recommend(7)["arm"] in ("a", "b")
        assert client.stop_experiment().stopped
        client.start_experiment(design)
        assert client.promote("b").promoted == "b"
        assert client.experiments().defaults.ranker == "deepfm"
        assert client.reset_defaults().ranker is None

    assert len(set(calls.values())) == 1
    documented = ok(service.api.get("/openapi.json"))["paths"]
    left = {(method, path) for path in documented for method in documented[path]} - calls.keys()
    assert {method for method, _ in left} == {"get"}  # which `fetch` reads
    assert all(
        path.startswith(("/v1/console", "/v1/export", "/v1/recommend", "/healthz", "/metrics")) for _, path in left
    )


@pytest.mark.parametrize("frame", [pl.DataFrame, pd.DataFrame])
def test_rows_may_be_a_frame_with_missing_values(reader, frame):
    rows = {"item_id": ["x", "y"], "price": [1.5, None], "created_at": [datetime(2025, 3, 1, tzinfo=UTC), None]}
    with recsieve.Client(reader.url, ADMIN_KEY) as client:
        client.put_items(frame(rows))
        page = client.rank(None, ["x", "y"], fields=["price", "created_at"])
    assert {item["item_id"]: list(item["fields"].values()) for item in page["items"]} == {
        "x": [1.5, "2025-03-01T00:00:00Z"],
        "y": [None, None],
    }


@pytest.mark.parametrize("item_id", ["..", ".", "a/../b", "50%?#", "é\n"])
def test_any_id_can_be_deleted(reader, item_id):
    with recsieve.Client(reader.url, ADMIN_KEY) as client:
        assert client.delete_item(item_id) == {"deleted": item_id}


def test_a_refusal_has_the_services_status_and_reason(reader):
    with recsieve.Client(reader.url, API_KEY) as client:
        assert b"recsieve_answers" in client.fetch("/metrics")
        for ask, status, cause in [(client.models, 403, "admin key"), (lambda: client.recommend(n=0), 422, "n: ")]:
            with pytest.raises(recsieve.ServiceError, match=cause) as refusal:
                ask()
            assert refusal.value.status == status
    with (
        recsieve.Client(f"http://127.0.0.1:{free_port()}", API_KEY) as client,
        pytest.raises(recsieve.ServiceError, match="can't be reached"),
    ):
        client.ready()


@pytest.mark.parametrize("key", [None, "", "clé", "two\nlines"])
def test_what_cannot_be_a_key_is_refused_without_being_shown(key):
    with pytest.raises(recsieve.InputError, match=r"^key: is one line of ASCII text, and not empty$"):
        recsieve.Client("http://127.0.0.1", key)


def test_the_key_for_a_service_on_this_machine_goes_through_no_proxy(reader, monkeypatch):
    monkeypatch.setenv("http_proxy", f"http://127.0.0.1:{free_port()}")
    monkeypatch.setenv("no_proxy", "")
    for host in ("127.0.0.1", "localhost"):
        with recsieve.Client(f"http://{host}:{reader.port}", API_KEY) as client:
            assert client.ready() == reader.recommend()["model"]
