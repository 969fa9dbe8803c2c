"""FastAPI documents an endpoint from its signature. This calls it, at a fraction of FastAPI's cost per request.

An endpoint may take `body` or `query`, each a pydantic model, the raw `request`, and the parts of its path.
It returns a Response, a pydantic model, or anything that orjson can write.
"""

import inspect
from collections.abc import Awaitable, Callable
from typing import Any, get_type_hints

import orjson
from fastapi.routing import APIRoute
from pydantic import BaseModel, ValidationError
from starlette.requests import Request
from starlette.responses import Response
from starlette.types import Receive, Scope, Send

from recsieve_shared import limits
from recsieve_shared.errors import InputError, first_cause
from recsieve_shared.store.protocol import StoreDown
from recsieve_shared.web.refusal import Refusal

Handler = Callable[..., Awaitable[Any]]

BINARY_BODY = {"requestBody": {"content": {"application/octet-stream": {"schema": {"format": "binary"}}}}}


class Endpoint(APIRoute):
    def __init__(self, path: str, endpoint: Handler, **options: Any) -> None:
        super().__init__(path, endpoint, **options)
        hints = get_type_hints(endpoint)
        self._body, self._query = hints.get("body"), hints.get("query")
        self._takes_request = "request" in inspect.signature(endpoint).parameters
        self.app = self._serve

    async def _serve(self, scope: Scope, receive: Receive, send: Send) -> None:
        try:
            answer = await self._call(Request(scope, receive))
        except Refusal as refusal:
            answer = refusal.response()
        except InputError as error:
            answer = Refusal(422, str(error)).response()
        except StoreDown as error:
            answer = Refusal(503, f"the store is unavailable, so try again ({error})").response()
        if isinstance(answer, Response):
            return await answer(scope, receive, send)
        body = orjson.dumps(answer, default=BaseModel.model_dump)
        headers = [(b"content-type", b"application/json"), (b"content-length", b"%d" % len(body))]
        await send({"type": "http.response.start", "status": 200, "headers": headers})
        return await send({"type": "http.response.body", "body": body})

    async def _call(self, request: Request) -> Any:
        arguments = dict(request.path_params)
        try:
            if self._body:
                arguments["body"] = _parsed(self._body, await Incoming(request).whole())
            if self._query:
                arguments["query"] = self._query.model_validate(_parameters(request))
        except ValidationError as error:
            raise InputError(first_cause(error)) from error
        if self._takes_request:
            arguments["request"] = request
        return await self.endpoint(**arguments)


class AdminEndpoint(Endpoint):
    async def _call(self, request: Request) -> Any:
        if request.scope["holder"] != "admin":
            raise Refusal(403, "this endpoint needs the admin key")
        return await super()._call(request)


class Incoming:
    """A request's body, within a limit. One that states a length past it is refused unread."""

    def __init__(self, request: Request, limit: int = limits.BODY_BYTES) -> None:
        self._receive, self._limit = request.receive, limit
        self._size = 0
        self.more = True
        self._check(int(dict(request.scope["headers"]).get(b"content-length", 0)))

    async def chunk(self) -> bytes:
        message = await self._receive()
        if message["type"] != "http.request":
            raise Refusal(400, "body: was cut short")
        chunk, self.more = message.get("body", b""), message.get("more_body", False)
        self._size += len(chunk)
        self._check(self._size)
        return chunk

    async def whole(self) -> bytes:
        chunks = []
        while self.more:
            chunks.append(await self.chunk())
        return b"".join(chunks)

    def _check(self, size: int) -> None:
        if size > self._limit:
            raise Refusal(413, f"body: is larger than the limit of {self._limit:,} bytes")


def _parsed(kind: type[BaseModel], text: bytes) -> BaseModel:
    """A field or a list can cost the parser a hundred times its bytes, so they are counted first."""
    if len(text) > limits.BODY_FIELDS and sum(map(text.count, b":[{")) > limits.BODY_FIELDS:
        raise Refusal(413, f"body: has more than the limit of {limits.BODY_FIELDS:,} fields; send smaller batches")
    return kind.model_validate_json(text or b"{}")


def _parameters(request: Request) -> dict[str, str | list[str]]:
    """A name that comes several times has a list."""
    found: dict[str, list[str]] = {}
    for name, value in request.query_params.multi_items():
        found.setdefault(name, []).append(value)
    return {name: values if len(values) > 1 else values[0] for name, values in found.items()}
