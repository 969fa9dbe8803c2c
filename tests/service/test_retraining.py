import tempfile
import time
from contextlib import nullcontext
from pathlib import Path

import polars as pl
import pytest
from typer.testing import CliRunner

from recsieve.cli import app
from recsieve_shared.errors import InputError
from recsieve_shared.export import read_manifest
from recsieve_shared.state import locked
from recsieve_train.reading.exports import Export
from recsieve_train.replay import live_events, replayed
from recsieve_train.trained import Trained
from tests.service.calls import ADMIN_KEY, ok
from tests.service.processes import RedisServer, wait_for


@pytest.fixture(autouse=True)
def workplace(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("RECSIEVE_ADMIN_KEY", ADMIN_KEY)
    (tmp_path / "tmp").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "tmp"))
    Path("recsieve.toml").write_text('[recall]\nroutes = ["popular", "again"]\n')


def recsieve(command, status=0):
    result = CliRunner().invoke(app, command.split(), catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result.output


def took(user, *items, **columns):
    return [{"user_id": user, "item_id": item, **columns} for item in items]


def counts(service, user):
    """How often the service thinks that the user took each item. `again` adds the same for each event of a visit."""

    def scores(user):
        candidates = ok(service.api.post("/v1/recall", json={"user_id": user}))["candidates"]
        return {each["item_id"]: each["routes"]["again"] for each in candidates if "again" in each["routes"]}

    (for_one_event,) = scores("once").values()
    return {item: round(score / for_one_event) for item, score in scores(user).items()}


def trained_events(path):
    return int(Trained.load(Path(path)).funnel.people.history.lengths.sum())


@pytest.mark.parametrize("timed", [True, False], ids=["overlapping log", "bare pairs"])
@pytest.mark.parametrize("store", ["sqlite", "redis"])
def test_twice_round_the_loop_every_event_counts_once(start, tmp_path, store, timed):
    now, training = int(time.time()), "--repeats --config recsieve.toml"
    logged = took("ann", "tea", timestamp=now - 20, event="view")
    original = took("ann", "tea", "jam", timestamp=now - 60, event="view") + took(
        "bob", "tea", "oat", timestamp=now - 60
    )

    original += took("once", "tea", timestamp=now - 60)

    def save(events):
        pl.DataFrame(events).select(pl.all() if timed else ["user_id", "item_id"]).write_csv("original.csv")

    save(original)
    recsieve(f"train original.csv {training} -o 0.rsv")
    with RedisServer(tmp_path) if store == "redis" else nullcontext() as redis:
        service = start(Path("0.rsv"), redis=redis and redis.url)
        url = f"--url {service.url}"

        service.send(*logged, *took("ann", "tea", "rye", "rye"), *took("ann", "oat", event="impression"))
        save(original + logged * timed)
        service.put("items", {"item_id": "tea", "title": "Green tea", "^not a pattern$": 1})
        ok(service.admin.delete("/v1/users/bob"))
        ok(service.admin.delete("/v1/items/jam"))
        recsieve(f"export first {url}")
        service.send(*took("ann", "tea", "rye", timestamp=now - 90))  # older than the export's, but sent after it
        recsieve(f"train original.csv first {training} -o 1.rsv")
        recsieve(f"push 1.rsv {url}")
        assert trained_events("1.rsv") == 7
        assert counts(service, "ann") == {"tea": 4, "rye": 3}
        assert "bob" not in Path("1.rsv").read_text("latin-1")

        service.send(*took("bob", "rye"), *took("ann", "tea", event_id="once"), *took("ann", "tea", event_id="once"))
        recsieve(f"export second {url}")
        service.send(*took("ann", "rye"))
        recsieve(f"train original.csv first second {training} -o 2.rsv")
        recsieve(f"push 2.rsv {url}")
        assert trained_events("2.rsv") == 11
        assert (counts(service, "ann"), counts(service, "bob")) == ({"tea": 5, "rye": 4}, {"rye": 1})

        catalogue = Trained.load(Path("2.rsv")).funnel.catalogue
        assert not catalogue.showable[catalogue.ids.number("jam")]
        assert catalogue.attributes.get(catalogue.ids.number("tea"), "title") == "Green tea"


def test_retrain_waits_for_events_refuses_a_worse_model_and_pushes_one_that_is_not(start, tmp_path):
    now, catalogue = time.time(), [f"item {number}" for number in range(20)]
    pl.DataFrame({"item_id": catalogue}).write_csv("items.csv")
    pl.DataFrame({"item_id": [*catalogue[1:], "spare"]}).write_csv("lacking.csv")
    original = pl.DataFrame(took("ann", *catalogue[:3]) + took("once", "item 0"))
    original.with_columns(timestamp=now - 60, device=pl.lit("web")).write_csv("events.csv")
    recsieve("train . -o first.rsv")
    service = start(Path("first.rsv"))
    retrain = f"retrain . --url {service.url}"

    def active():
        return ok(service.admin.get("/v1/models"))["active"]

    options = "--repeats --config recsieve.toml --context device --ranker gbdt"
    assert "with no trial" in recsieve(f"{retrain} --force {options}")
    first = active()
    assert "has 0 users who took something, and a trial needs 100" in recsieve(retrain)
    with locked(next((tmp_path / "tmp").glob("*.lock"))):
        assert "still running" in recsieve(retrain, status=4)
    with pytest.raises(InputError, match="no such file"):
        recsieve(f"retrain absent --url {service.url}")

    # The earlier half is what the new model may learn from. With two users, it is too little to fit a ranker.
    service.send(*took("ann", "item 0", "item 1") * 55, *({"user_id": n, "item_id": "item 0"} for n in range(110)))
    assert "the new one is worse" in recsieve(f"{retrain} --items lacking.csv", status=3)
    assert active() == first

    (line,) = recsieve(retrain).splitlines()
    assert line.startswith(f"Model {active()} is active: NDCG@10 is")
    assert line.endswith("for 110 users")
    path = service.state / "models" / f"{active()}.rsv"
    pushed = Trained.load(path)
    assert (pushed.recipe.rankers, list(pushed.funnel.routes)) == (("gbdt",), ["popular", "again"])
    assert (pushed.funnel.rules.repeats, list(pushed.funnel.context.values)) == (True, ["device"])
    assert trained_events(path) == 114
    assert counts(service, "109") == {"item 0": 1}  # held back for the trial, and laid over the new model
    assert [left.suffix for left in (tmp_path / "tmp").iterdir()] == [".lock"]


def test_a_model_in_a_trial_gives_the_list_that_the_service_does(service, artifact):
    before = service.ids(user_id="42", n=20)
    service.send(*(event for user in range(40, 60) for event in took(str(user), *before[10:13])))
    service.put("items", {"item_id": before[0], "available": False}, {"item_id": before[1], "tags": None})
    ok(service.admin.delete(f"/v1/items/{before[2]}"))
    recsieve(f"export live --url {service.url}")

    export, trained = Export(Path("live"), read_manifest(Path("live"))), Trained.load(artifact)
    funnel = replayed(trained.funnel, 0, export, events := export.rows("events")).funnel
    query = funnel.query("42", later=live_events(events.filter(user_id="42")))
    listed = funnel.recommend(trained.rankers[0], query, funnel.gate(query), 20).item_ids
    assert listed != before
    wait_for(lambda: service.ids(user_id="42", n=20) == listed, seconds=5)
