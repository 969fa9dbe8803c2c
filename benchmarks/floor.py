"""The least that a request can cost in FastAPI: no work at all, and no work but one round trip to Redis.

`benchmarks.driving.Yardstick` serves it, with uvicorn set up as `recsieve serve` sets it up.
"""

import os

from fastapi import FastAPI, Response
from redis.asyncio import Redis


def lean_app() -> FastAPI:
    app = FastAPI(telemetry={"tracing": False, "metrics": False, "logs": False}, strict_content_type=False)

    @app.get("/healthz")
    async def healthz() -> None:
        pass

    return app


def build() -> FastAPI:
    """The second endpoint needs REDIS_URL."""
    app = lean_app()

    @app.post("/bare")
    async def bare() -> Response:
        return Response(b"{}", media_type="application/json")

    if url := os.environ.get("REDIS_URL"):
        redis = Redis.from_url(url)

        @app.post("/redis")
        async def one_round_trip() -> Response:
            return Response(await redis.get("floor") or b"{}", media_type="application/json")

    return app
