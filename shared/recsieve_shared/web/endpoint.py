"""FastAPI documents an endpoint from its signature. This calls it, at a fraction of FastAPI's cost per request.

An endpoint may take `body` or `query`, each a pydantic model, the raw `request`, and the parts of its path.
It returns a Response, a pydantic model, or anything that orjson can write.
"""

import inspect
from collections.abc import AsyncIterator, Awaitable, Callable
from typing import Any, get_type_hints

import orjson
from fastapi.routing import APIRoute
from pydantic import BaseModel, ValidationError
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response
from starlette.types import Receive, Scope, Send

from recsieve_shared.errors import InputError, first_cause
from recsieve_shared.schemas import limits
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
        except ClientDisconnect:
            answer = Refusal(400, "body: was cut short").response()
        if not isinstance(answer, Response):
            answer = Response(orjson.dumps(answer, default=BaseModel.model_dump), media_type="application/json")
        await answer(scope, receive, send)

    async def _call(self, request: Request) -> Any:
        arguments = dict(request.path_params)
        try:
            if self._body:
                arguments["body"] = self._body.model_validate_json(await read_body(request) or b"{}")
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


async def stream_body(request: Request, limit: int) -> AsyncIterator[bytes]:
    """A body that states a length past the limit is refused unread."""
    size = int(request.headers.get("content-length", 0))
    if size <= limit:
        size = 0
        async for chunk in request.stream():
            size += len(chunk)
            if size > limit:
                break
            yield chunk
    if size > limit:
        raise Refusal(413, f"body: is larger than the limit of {limit:,} bytes")


async def read_body(request: Request, limit: int = limits.BODY_BYTES) -> bytes:
    return b"".join([chunk async for chunk in stream_body(request, limit)])


def _parameters(request: Request) -> dict[str, str | list[str]]:
    """A name that comes several times has a list."""
    found: dict[str, list[str]] = {}
    for name, value in request.query_params.multi_items():
        found.setdefault(name, []).append(value)
    return {name: values if len(values) > 1 else values[0] for name, values in found.items()}
