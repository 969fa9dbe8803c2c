import asyncio
import re
import stat

import pytest

from recsieve_shared.errors import InputError
from recsieve_shared.keys import ensure_keys
from recsieve_shared.settings import Settings
from tests.service.calls import ADMIN_KEY, API_KEY, ok

API_PATHS = {
    "/v1/recommend",
    "/v1/similar",
    "/v1/recall",
    "/v1/rank",
    "/v1/why-not",
    "/v1/predict",
    "/v1/events",
    "/metrics",
}


def endpoints(service):
    paths = ok(service.client(None).get("/openapi.json"))["paths"]
    return [(method.upper(), re.sub("{.*}", "x", path)) for path, methods in paths.items() for method in methods]


def status_with_body_unread(app, method, path, key):
    sent = []

    async def receive():
        pytest.fail(f"{method} {path} read the body")

    async def send(message):
        sent.append(message)

    headers = [(b"authorization", key.encode())]
    scope = {"type": "http", "method": method, "path": path, "headers": headers, "query_string": b""}
    asyncio.run(app(scope, receive, send))
    return sent[0]["status"]


def test_no_endpoint_answers_or_reads_a_body_without_its_key(reader):
    keyed = [(method, path) for method, path in endpoints(reader) if path not in ("/healthz", "/readyz")]
    assert {path for _, path in keyed} > API_PATHS
    for method, path in keyed:
        for key in ("", "Bearer ", "Bearer wröng", f"Bearer {API_KEY[:-1]}", f"Basic {ADMIN_KEY}"):
            assert status_with_body_unread(reader.app, method, path, key) == 401
        if path not in API_PATHS:
            assert status_with_body_unread(reader.app, method, path, f"Bearer {API_KEY}") == 403


def test_health_and_the_docs_need_no_key(reader):
    assert all(reader.client(None).get(path).is_success for path in ("/healthz", "/readyz", "/docs", "/"))
    schemas = ok(reader.client(None).get("/openapi.json"))["components"]["schemas"]
    assert set(reader.recommend()) == set(schemas["Page"]["required"])
    assert schemas["RecommendRequest"]["properties"]["n"]["default"] == 10


def test_keys_are_generated_once_and_for_the_owners_eyes_only(tmp_path):
    settings = Settings(state=tmp_path / "state")
    keys = ensure_keys(settings)
    assert ensure_keys(settings) == keys
    assert (settings.state / "admin.key").read_text().strip() == keys.admin
    assert stat.S_IMODE((settings.state / "admin.key").stat().st_mode) == 0o600


@pytest.mark.parametrize(("api", "cause"), [("same", "must differ"), (" ", "RECSIEVE_API_KEY: a key is one line")])
def test_a_key_that_would_let_anyone_in_is_refused(tmp_path, api, cause):
    with pytest.raises(InputError, match=cause):
        ensure_keys(Settings(state=tmp_path, api_key=api, admin_key="same"))
