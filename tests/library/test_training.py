"""The data is too small for a ranker to be fitted, which keeps these quick. docs/python.md's examples fit one."""

from datetime import UTC, datetime, timedelta

import numpy as np
import pandas as pd
import polars as pl
import pytest

import recsieve
from tests.cli.conftest import recsieve as command  # noqa: F401

START = datetime(2024, 3, 4, 23, tzinfo=UTC)
EVENTS = {
    "userId": [1, 1, 2, 2, 3, 3, 3, None],
    "sku": ["007", "7", "007", "NA", "7", "NA", "x", "x"],
    "timestamp": [START + timedelta(hours=hour) for hour in range(8)],
    "event": ["view", "cart", "view", None, "view", "view", "cart", "view"],
}
ITEMS = {
    "sku": ["007", "7", "NA", "x"],
    "tags": [["a", "b"], ["a"], None, ["b"]],
    "price": [1.5, None, 3.0, 4.0],
    "embedding": [[1.0, 0.0], [0.5, 0.5], None, [0.0, 1.0]],
}


def answers(model):
    fields = ["tags", "price"]
    return [model.recommend(user, fields=fields, context={"hour": 1})["items"] for user in (1, 2, 3, None)]


def test_frames_give_the_model_that_the_command_gives_from_files(command):  # noqa: F811
    events, items = pl.DataFrame(EVENTS), pl.DataFrame(ITEMS)
    events.write_csv("events.csv")
    items.write_parquet("items.parquet")
    command("train", "events.csv", "--items", "items.parquet", "--column", "item_id=sku", "--context", "hour")
    expected = answers(recsieve.load("model.rsv"))
    assert {item["item_id"] for item in expected[-1]} == set(ITEMS["sku"])

    their_events = pd.DataFrame(EVENTS).astype({"event": "category"})  # the missing id makes the others floats
    their_events["timestamp"] = their_events["timestamp"].dt.tz_convert("Asia/Tokyo")
    their_items = pd.DataFrame(ITEMS).set_index("sku")
    their_items["embedding"] = [vector and np.array(vector) for vector in ITEMS["embedding"]]
    for data, catalogue in [
        ("events.csv", "items.parquet"),
        ([events[:3], events[3:].lazy()], items),
        (their_events, their_items),
    ]:
        model = recsieve.train(data, items=catalogue, columns={"item_id": "sku"}, context="hour")
        assert answers(model) == expected

    assert any("no user_id" in note and "the events frame" in note for note in model.notes)
    model.save("saved.rsv")
    assert recsieve.load("saved.rsv").version == model.version


@pytest.mark.parametrize(
    ("data", "options", "cause"),
    [
        (pl.DataFrame({"user_id": [1], "colour": ["red"]}), {}, "^the events frame: .*item_id"),
        (pd.DataFrame([[1, 2, 3]], columns=["user_id", "item_id", "item_id"]), {}, "^the events frame: "),
        (pd.Series([1, 2]), {}, "events: is a Series"),
        ({"user_id": [1]}, {}, "events: is a dict; give a path"),
        ([], {}, "no events"),
        ("no such file.csv", {}, "no such file.csv"),
        (pl.DataFrame(EVENTS), {"ranker": "best"}, "there is no ranker 'best'"),
        (pl.DataFrame(EVENTS), {"date_order": "ymd"}, "date_order"),
        (pl.DataFrame(EVENTS), {"config": {"recall": {"candidates": 0}}}, "recall.candidates"),
    ],
)
def test_bad_input_raises_an_error_that_names_the_cause(data, options, cause):
    with pytest.raises(recsieve.InputError, match=cause):
        recsieve.train(data, **options)
