"""Fitting as callers use it: in other processes, with choices made on held-out data and errors that name the cause."""

import os
import subprocess
import sys
import time
from dataclasses import replace

import numpy as np
import pytest

from recsieve_rank.fitting import fit_rankers, plain_ranker, trainer
from recsieve_rank.fitting.objective import mean_loss
from recsieve_rank.fitting.shards import informative, read, subset
from recsieve_rank.ranker import logits_of
from recsieve_rank.registry import check_names
from recsieve_shared import limits
from recsieve_shared.artifact import write_artifact
from recsieve_shared.errors import InputError
from recsieve_shared.rows import UNKNOWN, Examples, Field, Schema, Side
from recsieve_shared.settings.ranker import RankerSettings
from tests.rank.planted import (
    LISTS,
    SIGNALS,
    TABLE,
    fit_here,
    planted,
    random_rows,
    recovered,
    with_codes,
    write_shards,
)


@pytest.fixture(scope="module")
def auto(tmp_path_factory):
    """Trees find the bands and the network the triple. Only the latest shard shows that the tags matter."""
    folder = tmp_path_factory.mktemp("auto")
    rows = random_rows(LISTS, 4500, 8)
    chance = 1 / (1 + np.exp(2 - 1.5 * SIGNALS["bands"](rows) - 1.5 * SIGNALS["triple"](rows)))
    labels = (np.random.default_rng(1).random(chance.shape) < chance).astype(np.float32)
    train, valid = write_shards(folder, Examples(rows, labels, np.ones_like(labels)))
    write_artifact(folder / "latest.rsv", {"examples": planted(LISTS, "tag", lists=2000)})
    steps = []
    settings = RankerSettings()
    fitted = fit_rankers(
        ["lr", "auto"],
        LISTS,
        train,
        valid,
        settings,
        latest=[folder / "latest.rsv"],
        progress=lambda *one: steps.append(one),
    )
    return fitted, steps


def test_auto_keeps_a_blend_that_beats_its_members_and_named_rankers_keep_their_order(auto):
    fitted, _ = auto
    assert [(one.ranker.name, one.kept) for one in fitted] == [
        ("lr", True),
        ("gbdt+deepfm", True),
        ("gbdt", False),
        ("deepfm", False),
    ]
    assert fitted[1].loss < min(one.loss for one in fitted[2:])


def test_the_latest_examples_shape_the_served_ranker_but_not_the_tested_one(auto):
    blend = auto[0][1]
    assert recovered(blend.tested, "tag") < 0.6 < recovered(blend.ranker, "tag")


def test_every_step_of_the_progress_ends_at_one(auto):
    assert dict(auto[1]) == {
        f"{verb} {name}": 1 for verb in ("Fitting", "Refitting") for name in ("lr", "gbdt", "deepfm")
    }


def test_the_same_data_gives_the_same_ranker(tmp_path):
    examples = planted(LISTS, "pair", lists=300)
    first, second = (fit_here("deepfm", LISTS, examples, tmp_path).score(examples.rows) for _ in range(2))
    np.testing.assert_array_equal(first, second)


def test_served_logits_are_the_trained_ones(tmp_path, monkeypatch):
    seen = []

    def recording(loss, logits):
        seen.append((mean_loss(loss, logits), logits))
        return seen[-1][0]

    monkeypatch.setattr(trainer, "mean_loss", recording)
    examples = planted(LISTS, "had", lists=300)
    ranker = fit_here("din", LISTS, examples, tmp_path)
    held_out = informative(read(tmp_path / "valid.rsv")).rows

    best = min(seen, key=lambda check: check[0])[1]
    np.testing.assert_allclose(logits_of(ranker.parts[0].model, held_out), best, atol=1e-4)


def test_a_named_cross_lets_lr_learn_a_pair(tmp_path):
    ranker = fit_here("lr", LISTS, planted(LISTS, "pair"), tmp_path, crosses=[["device", "colour"]])
    assert recovered(ranker, "pair") > 0.95


def test_every_slot_of_a_tag_list_counts(tmp_path):
    assert recovered(fit_here("deepfm", LISTS, planted(LISTS, "tag", lists=1500), tmp_path), "tag") > 0.95


def test_the_l1_penalty_leaves_useless_wide_weights_at_exactly_zero(tmp_path):
    examples, crosses = planted(TABLE, "single", lists=600), [["size", "tags", "device"]]
    dense, sparse = (fit_here(name, TABLE, examples, tmp_path, crosses=crosses) for name in ("lr", "wide_deep"))
    weights = [np.count_nonzero(ranker.parts[0].model.tables.wide) for ranker in (dense, sparse)]
    assert weights[1] < weights[0] / 2


def test_rare_values_train_the_unknown_row(tmp_path):
    """Rows with a value of their own are the ones taken, so a new value should score high."""
    schema = replace(TABLE, item=replace(TABLE.item, fields=(Field("colour", 9000), *TABLE.item.fields[1:])))
    examples = planted(TABLE, "single", lists=3000)
    examples.rows.codes[..., 0] = np.where(examples.labels > 0, 10 + np.arange(3000)[:, None], 1)
    ranker = fit_here("deepfm", schema, examples, tmp_path)
    common, unknown, once, never = (ranker.score(with_codes(examples.rows, 0, code)) for code in (1, UNKNOWN, 10, 8000))

    assert unknown.min() > 0.5 > common.max()
    np.testing.assert_array_equal([once, never], [unknown, unknown])


def test_weights_undo_the_sampling_of_misses_and_the_request_sets_the_level(tmp_path):
    rows = random_rows(LISTS, 6000, 8)
    chance = np.where(SIGNALS["single"](rows) > 0, 0.1, 0.02) * np.where(rows.request_numbers > 0.5, 3, 1)
    random = np.random.default_rng(0)
    labels = (random.random(chance.shape) < chance).astype(np.float32)
    weights = np.where(labels > 0, 1, 2 * (random.random(chance.shape) < 0.5)).astype(np.float32)
    ranker = fit_here("lr", LISTS, Examples(rows, labels / 2, weights), tmp_path)
    scores, active = ranker.score(rows), rows.request_numbers[:, 0] > 0.5

    assert scores.mean() == pytest.approx(chance.mean(), rel=0.1)
    assert scores[active].mean() > 1.8 * scores[~active].mean()
    logits = logits_of(ranker.parts[0].model, rows)
    assert (np.diff(np.take_along_axis(scores, logits.argsort(), axis=1)) >= 0).all()


def test_a_few_lists_of_constant_rows_and_no_held_out_hit_still_give_rankers(tmp_path):
    schema = Schema(Side(), Side(("count", "age")))
    rows = random_rows(LISTS, 6, 8)
    rows = replace(rows, request_numbers=rows.request_numbers[:, :0], request_codes=rows.request_codes[:, :0])
    rows = replace(rows, history=rows.history[:, :0, :0], numbers=rows.numbers * 0, codes=rows.codes[..., :0])
    labels = np.zeros((6, 8), np.float32)
    labels[:2, 0] = 1
    shards = write_shards(tmp_path, Examples(rows, labels, np.ones_like(labels)))

    for fitted in fit_rankers(["auto"], schema, *shards, RankerSettings()):
        np.testing.assert_allclose(fitted.ranker.score(rows), 2 / 32, atol=0.02)


@pytest.mark.parametrize(
    ("name", "options", "cause"),
    [
        ("din", {}, "din attends over a user's history"),
        ("dien", {}, "dien attends over a user's history"),
        ("lr", {"settings": RankerSettings(crosses=[["colour", "shade"]])}, "no field 'shade'; the fields are colour"),
        ("deepfm", {"settings": RankerSettings(learning_rate=1e4)}, "deepfm diverged"),
        ("deepfm", {"device": "abacus"}, "--device abacus"),
    ],
)
def test_what_cannot_be_fitted_names_the_cause(name, options, cause, tmp_path):
    shards = write_shards(tmp_path, planted(TABLE, "single", lists=600))
    with pytest.raises(InputError, match=cause):
        fit_rankers([name], TABLE, *shards, **{"settings": RankerSettings()} | options)


def test_examples_of_one_class_are_refused(tmp_path):
    examples = planted(TABLE, "single", lists=60)
    shards = write_shards(tmp_path, subset(examples, examples.labels[:, 0] == 0))
    with pytest.raises(InputError, match="both kinds"):
        fit_rankers(["lr"], TABLE, *shards, RankerSettings())


def test_too_many_fields_for_a_pairwise_ranker_are_refused_before_any_work():
    schema = Schema(Side(), Side((), tuple(Field(f"c{number}", 2) for number in range(129))))
    with pytest.raises(InputError, match="at most 128 fields, not 129"):
        fit_rankers(["xdeepfm"], schema, [], [], RankerSettings())


@pytest.mark.parametrize(
    ("names", "cause"), [(["deep"], "no ranker 'deep'"), (["fm", "fm"], "twice"), ([], "no ranker")]
)
def test_bad_names_are_refused(names, cause):
    with pytest.raises(InputError, match=cause):
        check_names(names)


def test_the_plain_ranker_orders_by_its_number():
    rows = random_rows(LISTS, 2, 30)
    scores = plain_ranker(LISTS, "age").score(rows)
    np.testing.assert_array_equal(scores.argsort(), rows.numbers[..., 1].argsort())
    assert scores.max() < 0.1


CALLER = """
import os, subprocess, sys
from pathlib import Path
from recsieve_rank.fitting import fit_rankers
from recsieve_shared.artifact import Artifact
from recsieve_shared.rows import Schema
from recsieve_shared.settings.ranker import RankerSettings

def vanish(step, done):
    assert not {"torch", "lightgbm"} & set(sys.modules)
    print(subprocess.check_output(["pgrep", "-P", str(os.getpid())], text=True), flush=True)
    os._exit(0)

schema, *shards = map(Path, sys.argv[1:])
settings = RankerSettings(hidden=[4096] * 3, epochs=1000)
fit_rankers(["deepfm"], Artifact(schema).section("schema", Schema), shards, shards, settings, progress=vanish)
"""


def test_the_caller_imports_no_trainer_and_its_fitting_process_ends_with_it(tmp_path):
    train, _ = write_shards(tmp_path, planted(LISTS, "single", lists=900))
    write_artifact(tmp_path / "schema.rsv", {"schema": LISTS})
    command = [sys.executable, "-c", CALLER, tmp_path / "schema.rsv", *train]
    child = subprocess.check_output(command, text=True, env=os.environ | {"TMPDIR": str(tmp_path)}).split()[0]

    def state():
        return subprocess.run(["ps", "-o", "stat=", "-p", child], capture_output=True, text=True).stdout.strip()

    deadline = time.monotonic() + 15
    while state() and not state().startswith("Z"):
        assert time.monotonic() < deadline
        time.sleep(0.1)


@pytest.mark.parametrize(("limit", "cause"), [("EMBEDDING_BYTES", "embedding_dim"), ("LAYER_BYTES", "hidden")])
def test_a_network_past_a_limit_is_refused_before_it_trains(limit, cause, tmp_path, monkeypatch):
    monkeypatch.setattr(limits, limit, 100)
    with pytest.raises(InputError, match=f"lower `{cause}`"):
        fit_here("deepfm", TABLE, planted(TABLE, "single", lists=60), tmp_path)


def test_wide_layers_are_served_in_integers_and_still_learn(tmp_path):
    ranker = fit_here("deepfm", TABLE, planted(TABLE, "pair"), tmp_path, hidden=[256, 128], epochs=3)
    assert b"QuantizeLinear" in ranker.parts[0].model.onnx.tobytes()
    assert recovered(ranker, "pair") > 0.95
