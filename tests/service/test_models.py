import struct
import weakref
from concurrent.futures import ThreadPoolExecutor, wait
from dataclasses import replace

import numpy as np
import polars as pl
import pytest

from recsieve_rank.endpoints import read_rankers
from recsieve_recall.live.vetting import open_model
from recsieve_shared.artifact import Artifact, write_artifact
from recsieve_shared.errors import InputError
from recsieve_shared.evaluation import Quality
from recsieve_shared.registry import Registry
from recsieve_shared.state import locked
from recsieve_shared.table import TableEncoder
from recsieve_train.ctr import Table, train_table
from recsieve_train.trained import Trained
from tests.service.calls import ok, refused
from tests.service.processes import wait_for


def version(path):
    return Artifact(path).version


def files(service):
    return {path.stem for path in (service.state / "models").iterdir()} - {"index", "switch", "loading"}


def test_a_service_with_no_model_takes_events_and_waits_for_one(start, artifact):
    service = start(None)
    assert "recsieve push" in refused(service.api.get("/readyz"), 503)
    assert service.api.post("/v1/recommend").headers["retry-after"] == "1"
    service.send({"user_id": "early", "item_id": 3})
    ok(service.push(artifact))
    assert service.ids(user_id="early", filter={"item_id": [3, 4]}) == ["4"]


def test_a_restart_undoes_no_push_and_no_rollback(service, start, artifact, second):
    ok(service.push(second))
    assert start(artifact).recommend()["model"] == version(second)
    service = start(None)
    ok(service.admin.post("/v1/models/rollback"))
    assert "no earlier model" in refused(service.admin.post("/v1/models/rollback"), 409)
    assert start(second).recommend()["model"] == version(artifact)


def test_serving_a_file_again_mends_its_damaged_copy(service, start, artifact):
    copy = service.state / "models" / f"{version(artifact)}.rsv"
    copy.unlink()
    with pytest.raises(InputError, match="can't be read"):
        start(None)
    assert start(artifact).ids()


def test_a_service_whose_model_cant_be_loaded_says_so_and_takes_a_push(service, start, artifact, second, caplog):
    write_artifact(service.state / "models" / f"{version(artifact)}.rsv", {"rankers": "spoilt"})
    service = start(None)
    assert "can't be loaded" in refused(service.api.get("/readyz"), 503)
    assert "damaged" in caplog.records[-1].facts["cause"]
    ok(service.push(second))
    assert service.recommend()["model"] == version(second)


def test_an_activation_waits_for_a_worker_that_is_still_loading(service, artifact, second):
    with ThreadPoolExecutor() as pool:
        with locked(service.state / "models" / "loading.lock", shared=True):
            pushing = pool.submit(service.push, second)
            wait_for(lambda: Registry(service.state, 5).read().staged)
            assert "another model is being activated" in refused(service.admin.post("/v1/models/rollback"), 409)
            assert not wait([pushing], timeout=0.7).done
            assert service.recommend()["model"] == version(artifact)
        assert ok(pushing.result())["version"] == service.recommend()["model"] == version(second)


def test_an_upload_can_wait_to_be_activated(service, artifact, second):
    assert ok(service.push(second, activate=False)) == {"version": version(second), "active": False}
    assert service.recommend()["model"] == version(artifact)
    assert "no model 'nothing'" in refused(service.admin.post("/v1/models/nothing/activate"), 404)
    ok(service.admin.post(f"/v1/models/{version(second)}/activate"))
    assert service.recommend()["model"] == version(second)
    assert ok(service.admin.get("/v1/models"))["previous"] == version(artifact)


def test_a_damaged_artifact_is_refused_even_by_force(service, start, artifact, second, tmp_path):
    whole, mismatched = second.read_bytes(), tmp_path / "mismatched.rsv"
    parts = Trained.load(second)
    probes = [{"user_id": "7", "scores": {"1": 0.999}}]
    write_artifact(mismatched, vars(parts) | {"probes": probes})
    for content, cause in [
        (b"", "not a recsieve artifact"),
        (whole[: len(whole) // 2], "checksum is wrong"),
        (whole[:8] + struct.pack("<Q", 99) + whole[16:], "newer format 99"),
        (mismatched.read_bytes(), "doesn't give the answers that training recorded"),
    ]:
        detail = refused(service.admin.post("/v1/models?force=true", content=content), 422)
        assert detail.startswith("body: ")
        assert cause in detail
    assert files(service) == {service.recommend()["model"]} == {version(artifact)}
    with pytest.raises(InputError, match=r"mismatched\.rsv: the artifact is damaged"):
        start(mismatched)


def truncated(trained):
    trained.funnel.catalogue.showable[100:] = False


def beaten(trained):
    qualities = {"rankers": [Quality("gbdt", 0.1, 0.01, 0.1)], "baselines": [Quality("popular", 0.2, 0.01, 0.2)]}
    return replace(trained, evaluation=replace(trained.evaluation, **qualities))


@pytest.mark.parametrize(("change", "cause"), [(truncated, "has 100 items"), (beaten, "worse than a baseline")])
def test_a_plainly_worse_artifact_needs_force(service, artifact, variant, change, cause):
    worse = variant(change)
    assert cause in refused(service.push(worse), 409)
    assert files(service) == {service.recommend()["model"]} == {version(artifact)}
    ok(service.push(worse, activate=False))
    assert cause in refused(service.admin.post(f"/v1/models/{version(worse)}/activate"), 409)
    ok(service.push(worse, force=True))
    assert service.recommend()["model"] == version(worse)


def test_old_versions_are_pruned_but_not_the_one_that_a_rollback_needs(start, variant, second):
    service, third = start(keep_models=2), variant(lambda trained: setattr(trained.funnel, "candidates", 50))
    ok(service.push(second))
    ok(service.push(third))
    assert files(service) == {version(second), version(third)}
    assert ok(service.admin.post("/v1/models/rollback"))["version"] == version(second)


def test_an_upload_past_the_limit_is_refused(start, artifact, second):
    service = start(max_upload_bytes=1000)
    assert "1,000 bytes" in refused(service.push(second), 413)
    assert files(service) == {version(artifact)}


def test_a_click_model_answers_predict_and_nothing_else(service, tmp_path):
    random, path = np.random.default_rng(0), tmp_path / "clicks.rsv"
    table = pl.DataFrame({"site": random.choice(["a", "b"], 400), "price": random.random(400)})
    table.with_columns(label=(pl.col("site") == "a").cast(int)).write_parquet(tmp_path / "clicks.parquet")
    train_table(Table(tmp_path / "clicks.parquet", "label"), path, ["gbdt"])
    rows = [{"site": "a", "price": 0.5}, {"site": "b"}, {"site": "unheard of"}]
    assert "ctr train" in refused(service.api.post("/v1/predict", json={"rows": rows}), 409)
    assert "click model" in refused(service.push(path), 409)
    ok(service.push(path, force=True))

    expected = read_rankers(Artifact(path))[0].score(Artifact(path).section("table", TableEncoder).encode_rows(rows))
    assert ok(service.api.post("/v1/predict", json={"rows": rows}))["scores"] == expected[:, 0].tolist()
    assert ok(service.api.post("/v1/predict", json={"rows": []}))["scores"] == []
    assert "rows.0.price" in refused(service.api.post("/v1/predict", json={"rows": [{"price": "x"}]}), 422)
    assert "only /v1/predict" in refused(service.api.post("/v1/recommend"), 409)


def test_a_model_is_freed_as_soon_as_it_is_dropped_since_the_first_is_never_collected(artifact):
    model = open_model(Artifact(artifact), read_rankers, added=0)
    funnel = weakref.ref(model.live.funnel)
    del model
    assert funnel() is None
