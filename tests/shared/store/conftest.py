from contextlib import ExitStack

import pytest

from recsieve_shared.settings.serving import ServingSettings
from recsieve_shared.store import open_store
from tests.service.processes import RedisCluster, RedisServer


@pytest.fixture
def anyio_backend():
    return "asyncio"


@pytest.fixture(scope="session")
def servers(tmp_path_factory):
    with ExitStack() as stack:
        cluster = RedisCluster(stack, tmp_path_factory.mktemp("cluster"))
        yield stack.enter_context(RedisServer(tmp_path_factory.mktemp("redis"), ())), cluster.ready()


@pytest.fixture
def redis_server(servers):
    servers[0].client.flushall()
    return servers[0]


@pytest.fixture
def cluster(servers):
    for node in servers[1].nodes:
        node.client.flushall()
    return servers[1]


@pytest.fixture
async def open_kind(tmp_path, redis_server, cluster):
    """Opens a store of any kind, as one more worker would."""
    urls, stores = {"sqlite": None, "redis": redis_server.url, "cluster": cluster.url}, []

    def open_kind(kind, **bounds):
        stores.append(open_store(ServingSettings(state=tmp_path / kind, redis=urls[kind], store=bounds)))
        return stores[-1]

    yield open_kind
    for store in stores:
        await store.close()


@pytest.fixture(params=["sqlite", "redis", "cluster"])
def connect(request, open_kind):
    return lambda **bounds: open_kind(request.param, **bounds)
