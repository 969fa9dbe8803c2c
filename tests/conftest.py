import os
import shutil

import pytest
from playwright.sync_api import sync_playwright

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


@pytest.fixture
def page():
    """A page in a real Chromium. The test fails if the browser logs an error."""
    browser_path = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
    if not browser_path:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("this test needs Chromium or Chrome on PATH")
    with sync_playwright() as playwright, playwright.chromium.launch(executable_path=browser_path) as browser:
        page, errors = browser.new_page(), []
        page.on("console", lambda message: message.type == "error" and errors.append(message.text))
        page.on("pageerror", lambda error: errors.append(error.message))
        yield page
    assert errors == []
