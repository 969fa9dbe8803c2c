import numpy as np
import polars as pl
import pytest

from recsieve_shared.export import EVENT_NUMBER, EVENT_RECEIVED, Manifest
from recsieve_shared.settings import Settings
from recsieve_train.reading.exports import Export
from recsieve_train.recipe import Recipe
from recsieve_train.training import train
from recsieve_train.trial import Trial, Verdict
from tests.worlds import dataset_of, day, took

SETTINGS = Settings(recall={"routes": ["popular", "itemcf"]})


@pytest.fixture
def active():
    """Whoever has taken x is shown y. The others' lists lack it."""
    crowd = [row for user in range(3) for row in took(f"crowd {user}", *"abcdefghijkl", timestamp=day(0))]
    return train(dataset_of(crowd + took("fan", "x", "y", timestamp=day(0))), SETTINGS).trained


@pytest.fixture
def plan(active, tmp_path):
    def plan(*events):
        rows = pl.DataFrame(events, infer_schema_length=None).with_row_index(EVENT_NUMBER, 1)
        rows.with_columns(pl.lit(day(1)).alias(name) for name in ("timestamp", EVENT_RECEIVED)).write_parquet(
            tmp_path / "events.parquet"
        )
        manifest = Manifest(store="s", last_event=len(events), rows={"events": len(events)})
        return Trial.plan(Export(tmp_path, manifest), active, added=0)

    return plan


def everyone(item, **columns):
    return [{"user_id": str(user), "item_id": item, **columns} for user in range(120)]


def test_the_active_model_is_told_of_earlier_live_events_and_of_no_later_one(plan, active):
    trial = plan(*everyone("x"), *everyone("y"))
    assert (trial.last_known, trial.users) == (120, 120)
    assert trial.scores(active, 0, SETTINGS.store).tolist() == [1] * 120


def test_events_that_the_active_model_was_trained_on_are_no_evidence(plan, active):
    active.funnel.last_event_by_store = {"s": 120}
    assert not plan(*everyone("x"), *everyone("y")).is_possible


def test_clicks_on_the_active_models_lists_count_only_if_there_is_nothing_else(plan):
    clicks = everyone("a", request_id="r")
    trial = plan(*everyone("x"), *everyone("y"), *clicks, *everyone("a"))
    assert (set(trial.wanted["item_id"]), trial.counts_clicks) == ({"y"}, False)
    trial = plan(*clicks, *clicks)
    assert (trial.users, trial.counts_clicks) == (120, True)


@pytest.mark.parametrize(("new_rate", "least", "most"), [(0.1, 0, 0.12), (0.08, 0.8, 1), (0.12, 0, 0)])
def test_noise_seldom_refuses_an_equal_model_and_seldom_hides_a_worse_one(new_rate, least, most):
    random = np.random.default_rng(0)
    verdicts = [Verdict.of(*(random.random((2, 4000)) < [[new_rate], [0.1]]) * 1.0) for _ in range(200)]
    assert least <= np.mean([verdict.worse for verdict in verdicts]) <= most


def test_a_recipe_keeps_the_keys_that_newer_settings_do_not_set():
    recipe = Recipe.of(
        ["lr"], Settings(port=1, recall={"candidates": 50, "routes": ["popular"]}, events={"seen": ["buy"]})
    )
    settings = recipe.settings_under(Settings(recall={"candidates": 70}))
    assert (settings.recall.candidates, settings.recall.routes, settings.events.seen) == (70, ["popular"], ["buy"])
    assert "port" not in recipe.settings
