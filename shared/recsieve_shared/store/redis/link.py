"""The connection to one Redis or to a cluster, over which the operations of the Lua files run."""

import asyncio
import secrets
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from hashlib import sha1
from importlib.resources import files
from typing import Any

from redis.asyncio import ConnectionPool, Redis, RedisCluster
from redis.asyncio.connection import AbstractConnection
from redis.asyncio.retry import Retry
from redis.backoff import NoBackoff
from redis.exceptions import (
    AuthenticationError,
    NoPermissionError,
    NoScriptError,
    RedisClusterException,
    RedisError,
    ResponseError,
)

from recsieve_shared.errors import InputError
from recsieve_shared.store.protocol import FORMAT_VERSION, StoreDown, StoreUnfit, newer_format

PREFIX = "{recsieve}:"  # the braces keep the log's keys in one slot of a cluster
TIMEOUT = 3.0  # seconds, for all but a history

_SCRIPT = b"".join(files(__package__).joinpath(name).read_bytes() for name in ("histories.lua", "log.lua"))
_SHA = sha1(_SCRIPT).hexdigest()
_CONNECTIONS = 50
_OLDEST_REDIS = 5  # for ZPOPMIN

Argument = str | bytes | int


class Link:
    def __init__(self, url: str) -> None:
        self._url = url
        # Nothing is retried: a write whose answer was lost would be stored twice.
        self._options: dict[str, Any] = {"retry": Retry(NoBackoff(), 0), "socket_timeout": None, "protocol": 2}
        try:
            self._pool = ConnectionPool.from_url(url, **self._options)
            self._pool.make_connection()  # which finds an unknown option in the URL
        except (ValueError, TypeError) as error:
            raise InputError("--redis: should be a URL such as redis://localhost:6379/0") from error
        self._seed = Redis.from_pool(self._pool)
        self._client: Redis | RedisCluster | None = None
        self._turn = asyncio.Semaphore(_CONNECTIONS)  # redis-py's pools fail when they run out, and don't wait
        self._idle: list[AbstractConnection] = []

    async def cluster(self) -> RedisCluster | None:
        """None for a single Redis. The server says which it is, at the first call that reaches it."""
        if self._client is None:
            async with answering(TIMEOUT), self._turn:
                clustered = await self._examine()
            if self._client is None:
                options = self._options | {"require_full_coverage": False}
                self._client = RedisCluster.from_url(self._url, **options) if clustered else self._seed
        return None if self._client is self._seed else self._client  # type: ignore[return-value]

    async def _examine(self) -> bool:
        """Refuses a server that would lose data, and returns whether it is part of a cluster."""
        facts: dict[str, Any] = {}
        with suppress(NoPermissionError):  # a user who may not ask is taken to have a plain Redis
            facts = await self._seed.info()
        if int(str(facts.get("redis_version", _OLDEST_REDIS)).split(".")[0]) < _OLDEST_REDIS:
            raise StoreUnfit(f"Redis {facts['redis_version']} is too old; use version {_OLDEST_REDIS} or later")
        if facts.get("maxmemory") and facts["maxmemory_policy"].startswith("allkeys"):
            raise StoreUnfit("Redis would evict events and deletions when full; set `maxmemory-policy noeviction`")
        return bool(facts.get("cluster_enabled"))

    async def run(self, operation: str, *arguments: Argument, prefix: str = PREFIX) -> Any:
        client = await self.cluster() or self._seed
        words = _words(operation, arguments, prefix)
        async with answering(TIMEOUT), self._turn:
            try:
                return await client.execute_command("EVALSHA", _SHA, *words)
            except NoScriptError:
                return await client.execute_command("EVAL", _SCRIPT, *words)

    async def read(self, operation: str, *arguments: Argument) -> Any:
        """`run` for a single Redis at a fraction of the cost, past the client and its pool. It may run twice."""
        connection = self._idle.pop() if self._idle else self._pool.make_connection()
        try:
            await connection.send_command("EVALSHA", _SHA, 1, PREFIX, operation, b"", b"", *arguments)
            return await connection.read_response()
        except RedisError:  # Redis has restarted, or closed an idle connection
            return await self.run(operation, *arguments)
        finally:
            self._idle.append(connection)

    async def close(self) -> None:
        for connection in self._idle:
            await connection.disconnect()
        if isinstance(self._client, RedisCluster):
            await self._client.aclose()
        await self._seed.aclose()


def _words(operation: str, arguments: tuple[Argument, ...], prefix: str) -> tuple[Argument, ...]:
    """Neither declared key exists. So while their slot is moving, a cluster refuses the script outright."""
    return 2, prefix, f"{prefix}:", operation, FORMAT_VERSION, secrets.token_hex(8), *arguments


@asynccontextmanager
async def answering(seconds: float) -> AsyncIterator[None]:
    try:
        async with asyncio.timeout(seconds):
            yield
    except TimeoutError as error:
        raise StoreDown(f"Redis gave no answer in {seconds:g} s") from error
    except AuthenticationError as error:
        raise StoreUnfit("Redis refuses the user name or password in --redis") from error
    except (RedisError, RedisClusterException, OSError) as error:
        if isinstance(error, ResponseError) and str(error).startswith("NEWER "):
            raise newer_format(int(str(error).split()[1]), "Redis") from error
        raise StoreDown(f"Redis: {error}") from error
