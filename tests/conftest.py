import pytest

from recsieve_shared.settings import Settings
from recsieve_train.dataset import Dataset
from recsieve_train.reading import Source, read_tables
from recsieve_train.simulate import simulate
from recsieve_train.training import train


@pytest.fixture(scope="session")
def shop(tmp_path_factory):
    """A small simulated data folder."""
    folder = tmp_path_factory.mktemp("shop")
    simulate(folder, users=500, items=900, events=12_000)
    return folder


@pytest.fixture(scope="session")
def dataset(shop):
    context = ["device", "country"]
    return Dataset.of(read_tables(Source([shop], context=context)), Settings().events, repeats=False, context=context)


@pytest.fixture(scope="session")
def artifact(dataset, tmp_path_factory):
    """The path of a model of the shop, with the rankers gbdt and deepfm, and every route that the shop can feed."""
    routes = "popular fresh tags profile itemcf usercf personalrank simrank embedding social context sequence"
    path = tmp_path_factory.mktemp("artifact") / "shop.rsv"
    train(dataset, Settings(recall={"routes": routes.split()}), ["gbdt", "deepfm"]).trained.save(path)
    return path
