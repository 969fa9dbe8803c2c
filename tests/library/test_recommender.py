import asyncio
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime

import numpy as np
import polars as pl
import pytest

import recsieve
from recsieve.commands.batch import batch
from recsieve.library.asking import ListOptions, VisitOptions
from recsieve_shared.schemas.lists import ListRequest, Visit
from tests.service.calls import ADMIN_KEY, ids, ok


def lasting(answer):
    """Without what differs from one request to the next."""
    return {name: value for name, value in answer.items() if name not in ("request_id", "trace")}


def test_python_batch_and_http_give_the_same_lists(model, reader, artifact, tmp_path):
    batch(artifact, tmp_path / "lists.parquet", n=5)
    lists = pl.read_parquet(tmp_path / "lists.parquet")
    assert lists["user_id"].n_unique() == 500
    assert model.batch(5).equals(lists)
    for rows in lists.partition_by("user_id")[::5]:
        user_id = rows["user_id"][0]
        for page in (model.recommend(user_id, 5), reader.recommend(user_id=user_id, n=5)):
            assert [(item["item_id"], item["score"]) for item in page["items"]] == rows["item_id", "score"].rows()


@pytest.mark.parametrize(
    ("path", "request_"),
    [
        ("recommend", {"user_id": 7, "filter": {"price": {"lt": 30}}, "exclude": [3], "fields": ["title"]}),
        ("recommend", {"user_id": "7", "explain": True, "ranker": "deepfm", "context": {"Device": "mobile"}}),
        ("recommend", {"recent_items": ["5", "9"], "exclude_seen": False, "n": 1000}),
        ("similar", {"item_id": 7, "n": 4, "user_id": 8}),
        ("recall", {"user_id": 7}),
        ("rank", {"user_id": 7, "item_ids": [3, "unheard of", 1]}),
        ("why-not", {"user_id": 7, "item_id": 600}),
    ],
)
def test_a_recommender_and_a_client_answer_as_the_endpoint_does(model, reader, path, request_):
    served = lasting(ok(reader.admin.post(f"/v1/{path}", json=request_)))
    with recsieve.Client(reader.url, ADMIN_KEY) as client:
        for asked in (model, client):
            assert lasting(getattr(asked, path.replace("-", "_"))(**request_)) == served


def test_the_typed_options_are_the_requests_fields():
    assert {"user_id", *VisitOptions.__annotations__} == Visit.model_fields.keys()
    assert {"user_id", *ListOptions.__annotations__} == ListRequest.model_fields.keys()


def test_pages_and_scenarios_work_in_process(artifact):
    model = recsieve.load(artifact, {"scenarios": {"home": {"pins": [{"item_id": 880, "position": 6}]}}})
    first = model.recommend(7, 5, scenario="home")
    second = model.recommend(7, 5, scenario="home", cursor=first["next_cursor"])
    assert ids(second)[0] == "880"
    assert len({*ids(first), *ids(second)}) == 10


def test_values_from_numpy_and_polars_stand_for_plain_ones(model):
    plain = model.recommend("7", exclude=["3"], recent_items=["5", "9"], timestamp="2026-03-01T12:00:00Z")
    moment = datetime(2026, 3, 1, 12, tzinfo=UTC)
    for recent in (np.array([5, 9]), pl.Series([5, 9]), (item for item in "59")):
        page = model.recommend(np.int64(7), exclude={3}, recent_items=recent, timestamp=moment)
        assert page["items"] == plain["items"]


@pytest.mark.parametrize(
    ("ask", "cause"),
    [
        (lambda model: model.recommend(n=0), "n: Input should be greater"),
        (lambda model: model.recommend(exclud=[1]), "exclud: Extra inputs"),
        (lambda model: model.recommend(exclude="123"), "exclude: Input should be a valid"),
        (lambda model: model.recommend(filter={"colour": "red"}), "filter.colour: items have no such attribute"),
        (lambda model: model.recommend(object()), "can't be written as JSON"),
        (lambda model: model.similar("nothing"), "there is no item 'nothing'"),
        (lambda model: model.batch(0), "n: Input should be greater"),
        (lambda model: model.save("no/such/folder.rsv"), "can't be written"),
        (lambda model: recsieve.load(__file__), "not a recsieve artifact"),
    ],
)
def test_bad_input_raises_an_error_that_names_the_cause(model, ask, cause):
    with pytest.raises(recsieve.InputError, match=cause):
        ask(model)


def test_works_inside_a_running_event_loop_and_from_threads(model):
    def ask(user_id):
        return model.recommend(user_id, explain=True, filter={"price": {"lt": 20 + user_id}})["items"]

    async def as_in_a_notebook():
        return list(map(ask, range(8)))

    with ThreadPoolExecutor(4) as threads:
        assert list(threads.map(ask, range(8))) == asyncio.run(as_in_a_notebook())


def test_can_be_saved_after_its_file_has_been_written_over(artifact, tmp_path):
    recsieve.load(artifact).save(path := tmp_path / "model.rsv")
    model = recsieve.load(path)
    path.unlink()
    path.write_text("something else")
    model.save(path)
    assert path.read_bytes() == artifact.read_bytes()


@pytest.mark.parametrize(
    ("code", "unwanted"),
    [("import recsieve", {"numpy", "pydantic", "httpx"}), ("from recsieve import Client", {"numba", "polars"})],
)
def test_imports_only_what_is_used(code, unwanted):
    words = [sys.executable, "-c", f"{code}; import sys; print(*sys.modules)"]
    assert not unwanted & set(subprocess.check_output(words, text=True).split())
