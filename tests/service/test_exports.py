"""`recsieve export`, on both stores."""

import itertools
import subprocess
from datetime import UTC, datetime

import polars as pl
import pytest

from recsieve.client import Client
from recsieve.exporting import download_export
from recsieve_shared.errors import InputError
from recsieve_shared.export import read_manifest
from recsieve_shared.live import tombstone
from recsieve_shared.store.protocol import ROWS_PER_EXPORT
from tests.service.calls import ADMIN_KEY, API_KEY, ok, refused
from tests.service.processes import BIN, ENVIRONMENT, RedisServer, wait_for


@pytest.fixture(params=["sqlite", "redis"])
def service(request, start, tmp_path):
    """It has no model, which an export doesn't need."""
    if request.param == "sqlite":
        yield start(None)
    else:
        with RedisServer(tmp_path, ()) as redis:
            yield start(None, redis=redis.url, store={"log_events": 5000})


def export(service, folder, **options):
    with Client(service.url, ADMIN_KEY) as client:
        return download_export(client, folder, **options)


def rows(folder, table):
    return pl.read_parquet(folder / f"{table}.parquet", glob=False).to_dicts()


def test_an_export_says_all_that_was_sent_put_cleared_deleted_and_erased(service, tmp_path):
    event = {"user_id": "007", "item_id": "a\nb", "event": "cart", "rating": 4.5, "event_id": "e", "request_id": "r"}
    service.send(
        event | {"timestamp": 1700000000.25, "device": "tv", "member": True, "context": {"rating": 2}},
        {"user_id": "gone", "item_id": "i"},
        {"user_id": "late", "item_id": "i", "timestamp": "2099-01-01"},
    )
    service.put("items", {"item_id": "i", "tags": "a|b", "price": 2, "created_at": "2026-01-02", "embedding": [1, 0]})
    service.put("items", {"item_id": "j", "price": None, "available": False}, {"item_id": "deleted"})
    service.put("users", {"user_id": "007", "job": "spy"}, {"user_id": "gone", "job": "x"})
    service.put("links", {"user_id": "007", "friend_id": "m"}, {"user_id": "007", "friend_id": "gone"})
    ok(service.admin.delete("/v1/items/deleted"))
    ok(service.admin.delete("/v1/users/gone"))

    folder = tmp_path / "new" / "[export]"
    manifest = export(service, folder)

    first, late = rows(folder, "events")
    assert first.items() >= (event | {"device": "tv", "member": "true", "context_rating": "2"}).items()
    assert first["timestamp"] == datetime.fromtimestamp(1700000000.25, UTC)
    assert (late["event_number"], late["timestamp"]) == (3, late["event_received"])
    new, partial = ({name: cell for name, cell in row.items() if cell is not None} for row in rows(folder, "items"))
    created = datetime(2026, 1, 2, tzinfo=UTC)
    assert new == {"item_id": "i", "tags": ["a", "b"], "price": 2, "created_at": created, "embedding": [1, 0]}
    assert partial == {"item_id": "j", "available": False}
    assert rows(folder, "users") == [{"user_id": "007", "job": "spy"}]
    assert rows(folder, "links") == [{"user_id": "007", "friend_id": "m", "weight": 1}]
    assert read_manifest(folder) == manifest
    assert (manifest.last_event, manifest.rows) == (3, {"events": 2, "items": 2, "users": 1, "links": 1})
    assert (manifest.erased, manifest.deleted_items) == ([tombstone("gone")], ["deleted"])
    assert manifest.cleared == {"items": {"price": ["j"]}}


def test_no_event_is_lost_or_twice_or_an_erased_users_while_the_store_moves_on(service, tmp_path):
    numbers, archive = itertools.count(), service.state / "events"

    def send(count):
        ids = itertools.islice(numbers, count)
        service.send(*({"user_id": n % 10, "item_id": "i", "event_id": n, "device": "tv"} for n in ids))

    def interfere(step, done):
        if step in between_pages:
            between_pages.pop(step)()

    def write_erase_and_trim():
        send(6000)
        ok(service.admin.delete("/v1/users/1"))
        if archive.exists():
            wait_for(lambda: any(archive.glob("*-*9000.parquet")))

    def put_and_erase():
        service.put("users", {"user_id": "3", "age": 2})
        ok(service.admin.delete("/v1/users/2"))

    send(9000)
    ok(service.admin.delete("/v1/users/0"))
    service.put("users", *({"user_id": user, "age": 1} for user in range(1, ROWS_PER_EXPORT + 10)))
    between_pages = {"Downloading events": write_erase_and_trim, "Downloading changes": put_and_erase}
    manifest = export(service, tmp_path / "export", progress=interfere)

    events = rows(tmp_path / "export", "events")
    assert [(int(row["event_id"]), row["device"]) for row in events] == [(n, "tv") for n in range(9000) if n % 10 > 2]
    ages = [(int(row["user_id"]), row["age"]) for row in rows(tmp_path / "export", "users")]
    assert sorted(ages) == [(3, 2)] + [(user, 1) for user in range(4, ROWS_PER_EXPORT + 10)]
    assert manifest.erased == list(map(tombstone, "012"))


def test_a_failed_export_leaves_nothing_and_no_folder_is_written_over(start, tmp_path):
    service, folder = start(None), tmp_path / "export"

    def fail_at_the_end(step, done):
        if step == "Writing":
            assert not any(folder.glob("[!.]*"))
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        export(service, folder, progress=fail_at_the_end)
    with Client(service.url, API_KEY) as client, pytest.raises(InputError, match="admin key"):
        download_export(client, folder)
    assert not folder.exists()

    folder.mkdir()
    words = [BIN / "recsieve", "export", ".", "--url", service.url]
    assert "events 0" in subprocess.run(words, env=ENVIRONMENT, cwd=folder, capture_output=True, text=True).stdout
    for taken, cause in ((folder, "already holds"), (folder / "export.json", "is in the way")):
        with pytest.raises(InputError, match=cause):
            export(service, taken)
    assert sorted(path.name for path in folder.iterdir()) == ["events.parquet", "export.json"]
    assert "export again" in refused(service.admin.get("/v1/export/changes?store=another"), 409)
