"""Just enough of HTTP to send prepared requests. A general client would cost as much as the service does."""

import asyncio
import ssl
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple, cast

import httptools
import httpx
import orjson

# The service is to time each stage, and to keep these lists, which no user sees, out of any experiment's counts.
_FIXED_HEADERS = b"Content-Type: application/json\r\nRecsieve-Timing: 1\r\nRecsieve-Rehearsal: 1\r\n"


@dataclass(frozen=True)
class Target:
    url: httpx.URL
    key: str = field(repr=False)

    @cached_property
    def tls(self) -> ssl.SSLContext | None:
        return httpx.create_ssl_context() if self.url.scheme == "https" else None

    @cached_property
    def _head(self) -> tuple[bytes, bytes]:
        headers = b"Host: %b\r\nAuthorization: Bearer %b\r\n" % (self.url.netloc, self.key.encode())
        return self.url.raw_path.rstrip(b"/"), headers + _FIXED_HEADERS

    def post(self, path: bytes, body: object) -> bytes:
        """A request, ready for the wire."""
        (prefix, headers), content = self._head, orjson.dumps(body)
        return b"POST %b%b HTTP/1.1\r\n%bContent-Length: %d\r\n\r\n%b" % (prefix, path, headers, len(content), content)

    async def connect(self, connection: "Connection") -> None:
        port = self.url.port or (443 if self.tls else 80)
        await asyncio.get_running_loop().create_connection(lambda: connection, self.url.host, port, ssl=self.tls)


class Answer(NamedTuple):
    status: int
    timing: bytes  # the Server-Timing header
    body: bytes
    keep_alive: bool


class Connection(asyncio.Protocol):
    """Carries one request at a time."""

    def __init__(self, answered: Callable[["Connection", Answer], None], lost: Callable[["Connection"], None]) -> None:
        self._answered, self._lost = answered, lost
        self._parser = httptools.HttpResponseParser(self)
        self._timing = b""
        self._body: list[bytes] = []

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self.transport = cast(asyncio.Transport, transport)

    def connection_lost(self, _error: Exception | None) -> None:
        self._lost(self)

    def data_received(self, data: bytes) -> None:
        try:
            self._parser.feed_data(data)
        except (httptools.HttpParserError, httptools.HttpParserUpgrade):
            self.transport.abort()

    def on_header(self, name: bytes, value: bytes) -> None:
        if name.lower() == b"server-timing":
            self._timing += b"," + value

    def on_body(self, part: bytes) -> None:
        self._body.append(part)

    def on_message_complete(self) -> None:
        parser = self._parser
        answer = Answer(parser.get_status_code(), self._timing, b"".join(self._body), parser.should_keep_alive())
        self._timing, self._body = b"", []
        self._answered(self, answer)
