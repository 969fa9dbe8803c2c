"""The first thing that a request meets. It checks the key before any of the body is read."""

import logging
from hmac import compare_digest
from time import perf_counter

from starlette.types import ASGIApp, Message, Receive, Scope, Send

from recsieve_shared.keys import Holder, Keys
from recsieve_shared.web import metrics
from recsieve_shared.web.refusal import Refusal

_OPEN_PATHS = frozenset({"/", "/healthz", "/readyz", "/docs", "/openapi.json"})
_ASKS_FOR_TIMING = (b"recsieve-timing", b"1")
_NO_KEY = Refusal(401, "send a valid key as `Authorization: Bearer KEY`")

log = logging.getLogger("recsieve.requests")


def is_open(path: str) -> bool:
    return path in _OPEN_PATHS or path.startswith("/static/")


class Guard:
    """Leaves the key's holder in the scope, for the endpoints that only the admin may call."""

    def __init__(self, app: ASGIApp, keys: Keys, log_requests: bool) -> None:
        self._app = app
        self._api, self._admin = keys.api.encode(), keys.admin.encode()
        self._log_requests = log_requests

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        start, status = perf_counter(), 500
        laps: dict[str, float] | None = {} if _ASKS_FOR_TIMING in scope["headers"] else None
        metrics.asked_laps.set(laps)

        async def send_noting_status(message: Message) -> None:
            nonlocal status
            status = message.get("status", status)
            if laps and "headers" in message:
                message["headers"] = [*message["headers"], _server_timing(laps | {"server": perf_counter() - start})]
            await send(message)

        scope["holder"] = holder = self._holder(scope)
        app = self._app if holder or is_open(scope["path"]) else _NO_KEY.response()
        try:
            return await app(scope, receive, send_noting_status)
        finally:
            # The endpoint's pattern stands for the path, which may hold an id.
            endpoint, seconds = getattr(scope.get("route"), "path", "other"), perf_counter() - start
            metrics.request_seconds(endpoint, status).observe(seconds)
            if self._log_requests:
                facts = {"method": scope["method"], "endpoint": endpoint, "status": status, "seconds": seconds}
                log.info("request", extra={"facts": facts})

    def _holder(self, scope: Scope) -> Holder | None:
        for name, value in scope["headers"]:
            if name == b"authorization" and value[:7].lower() == b"bearer ":
                key = value[7:].strip()
                if compare_digest(key, self._api):
                    return "api"
                if compare_digest(key, self._admin):
                    return "admin"
        return None


def _server_timing(laps: dict[str, float]) -> tuple[bytes, bytes]:
    return b"server-timing", ", ".join(f"{stage};dur={1000 * seconds:.3f}" for stage, seconds in laps.items()).encode()
