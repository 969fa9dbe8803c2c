import threading
from contextlib import ExitStack
from dataclasses import replace

import numpy as np
import polars as pl
import pytest
import uvicorn

from recsieve.preflight import preflight
from recsieve.server import build_app
from recsieve_shared.keys import Keys
from recsieve_shared.settings import Settings
from recsieve_train.ctr import Table, train_table
from recsieve_train.trained import Trained
from tests.service.calls import ADMIN_KEY, API_KEY, Caller
from tests.service.processes import free_port, wait_for


class Local(Caller):
    """One worker on a thread of this process, on SQLite. It starts in a tenth of the time that a process takes."""

    def __init__(self, stack, settings, artifact):
        preflight(settings, artifact)
        self.state, self.app = settings.state, build_app(settings, Keys(API_KEY, ADMIN_KEY))
        super().__init__(free_port())
        server = uvicorn.Server(uvicorn.Config(self.app, port=self.port, log_config=None, ws="none"))
        thread = threading.Thread(target=server.run)
        thread.start()
        stack.callback(thread.join)
        stack.callback(setattr, server, "should_exit", True)
        wait_for(lambda: server.started)


@pytest.fixture
def start(artifact, tmp_path):
    """Starts a service. Starting another stops the first, as a restart on the same state."""
    with ExitStack() as stack:

        def start(model=artifact, **settings):
            stack.close()
            return Local(stack, Settings(state=tmp_path / "state", **settings), model)

        yield start


@pytest.fixture
def service(start):
    return start()


@pytest.fixture(scope="module")
def reader(artifact, tmp_path_factory):
    """A service for the tests that change nothing."""
    with ExitStack() as stack:
        yield Local(stack, Settings(state=tmp_path_factory.mktemp("reader")), artifact)


@pytest.fixture(scope="session")
def items(shop):
    return pl.read_parquet(shop / "items.parquet")


@pytest.fixture(scope="session")
def variant(artifact, tmp_path_factory):
    """Writes a version of the artifact, as changed by a function."""

    def variant(change):
        trained, path = Trained.load(artifact), tmp_path_factory.mktemp("variant") / "variant.rsv"
        (change(trained) or trained).save(path)
        return path

    return variant


@pytest.fixture(scope="session")
def second(variant):
    """Differs from the artifact in both stages, under the same rankers' names, so an answer from both would show."""

    def change(trained):
        trained.funnel.candidates = 12
        rankers = [replace(r, level=replace(r.level, intercept=r.level.intercept + 1)) for r in trained.rankers]
        return replace(trained, rankers=rankers)

    return variant(change)


@pytest.fixture(scope="session")
def click_model(tmp_path_factory):
    """The path of a model of a table in which the rows of site a are clicked, whatever their price."""
    random, folder = np.random.default_rng(0), tmp_path_factory.mktemp("clicks")
    table = pl.DataFrame({"site": random.choice(["a", "b"], 400), "price": random.random(400)})
    table.with_columns(label=(pl.col("site") == "a").cast(int)).write_parquet(folder / "clicks.parquet")
    train_table(Table(folder / "clicks.parquet", "label"), folder / "clicks.rsv", ["gbdt"])
    return folder / "clicks.rsv"
