"""An app with the endpoints that every service has."""

import asyncio
import gc
from collections.abc import AsyncIterator, Callable, Coroutine
from contextlib import asynccontextmanager
from importlib.metadata import version
from pathlib import Path
from typing import Any, cast

from fastapi import FastAPI
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4
from pydantic import BaseModel
from starlette.convertors import PathConvertor, register_url_convertor
from starlette.responses import RedirectResponse, Response
from starlette.types import Lifespan, Receive, Scope, Send

from recsieve_shared.web.endpoint import AdminEndpoint, Endpoint, Handler
from recsieve_shared.web.guard import is_open
from recsieve_shared.web.metrics import exposition
from recsieve_shared.web.pages import page_response, static_files
from recsieve_shared.web.reference import reference_page
from recsieve_shared.web.refusal import Refusal


class Problem(BaseModel):
    detail: str


class _AnyText(PathConvertor):
    regex = r"[\s\S]+"


register_url_convertor("id", _AnyText())  # an id may hold slashes and line ends

_PROBLEMS: dict[int | str, dict[str, Any]] = {
    status: {"model": Problem, "description": "Names the field and the cause"} for status in ("4XX", 503)
}


class Service(FastAPI):
    def __init__(self, title: str, lifespan: Lifespan) -> None:
        @asynccontextmanager
        async def lifespan_with_loops(app: FastAPI) -> AsyncIterator[None]:
            async with lifespan(app), running(*(loop() for loop in self.loops)):
                yield

        super().__init__(
            title=title,
            version=version("recsieve"),
            lifespan=lifespan_with_loops,
            docs_url=None,
            redoc_url=None,
            redirect_slashes=False,
            telemetry={"tracing": False, "metrics": False, "logs": False},
        )
        self._by_path: dict[tuple[str, str], Endpoint] = {}
        self._static = static_files(Path(__file__).with_name("static"))
        self._reference: asyncio.Task[str] | None = None  # rendered once, when it is first asked for
        self.loops: list[Callable[[], Coroutine]] = []  # run for as long as the service does
        self.offer("GET", "/", self._home, include_in_schema=False)
        self.offer("GET", "/docs", self._docs, include_in_schema=False)
        self.offer("GET", "/static/{name:path}", self._static_file, include_in_schema=False)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        """An endpoint with a fixed path is found in one step, past FastAPI's router and its layers."""
        endpoint = self._by_path.get((scope.get("method", ""), scope.get("path", "")))
        if endpoint is None:
            return await super().__call__(scope, receive, send)
        scope["route"] = endpoint
        return await endpoint.app(scope, receive, send)

    def offer(self, method: str, path: str, handler: Handler, *, admin: bool = False, **options: Any) -> None:
        keyed = not is_open(path)
        extra: dict[str, Any] = {"security": [{"key": []}]} if keyed else {}
        self.router.add_api_route(
            path,
            handler,
            methods=[method],
            route_class_override=AdminEndpoint if admin else Endpoint,
            tags=["admin key" if admin else "API key" if keyed else "no key"],
            responses=_PROBLEMS,
            openapi_extra=extra | options.pop("openapi_extra", {}),
            **options,
        )
        if "{" not in path:
            self._by_path[method, path] = cast(Endpoint, self.routes[-1])

    def offer_home(self, folder: Path) -> None:
        """Serve the folder's index.html at /, and its other files under /static."""
        self._static |= static_files(folder)

    def offer_health(self, serving_version: Callable[[], str]) -> None:
        """`serving_version` raises a Refusal while there is no model."""

        async def healthz() -> dict[str, str]:
            """The process is running."""
            return {"status": "ok"}

        async def readyz() -> dict[str, str]:
            """A model is loaded and warm. A failing store or rank service only degrades lists, so it doesn't count."""
            return {"status": "ready", "model": serving_version()}

        async def metrics() -> Response:
            """For Prometheus."""
            return Response(await asyncio.to_thread(exposition), media_type=CONTENT_TYPE_PLAIN_0_0_4)

        self.offer("GET", "/healthz", healthz)
        self.offer("GET", "/readyz", readyz)
        self.offer("GET", "/metrics", metrics, response_class=Response)

    def openapi(self) -> dict[str, Any]:
        schema = super().openapi()
        schema["components"]["securitySchemes"] = {"key": {"type": "http", "scheme": "bearer"}}
        return schema

    async def _home(self) -> Response:
        return await self._static_file("index.html") if "index.html" in self._static else RedirectResponse("docs")

    async def _docs(self) -> Response:
        self._reference = self._reference or asyncio.create_task(asyncio.to_thread(self._render_reference))
        return page_response(await asyncio.shield(self._reference))

    def _render_reference(self) -> str:
        return reference_page(self.openapi())

    async def _static_file(self, name: str) -> Response:
        if name not in self._static:
            raise Refusal(404, "there is no such file")
        return page_response(self._static[name].read_bytes(), self._static[name].suffix)


@asynccontextmanager
async def running(*loops: Coroutine) -> AsyncIterator[None]:
    """Run a worker's background loops for as long as it serves."""
    tasks = [asyncio.create_task(loop) for loop in loops]
    # What exists by now lasts for good, and a collection that walked it all would stall requests.
    gc.collect()
    gc.freeze()
    try:
        yield
    finally:
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)
