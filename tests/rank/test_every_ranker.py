"""What every ranker must do."""

from dataclasses import replace
from functools import cache

import numpy as np
import pytest

from recsieve_rank.fitting import fit_rankers
from recsieve_rank.ranker import Ranker
from recsieve_rank.registry import RANKERS
from recsieve_rank.scoring.lists import select
from recsieve_shared.artifact import Artifact, write_artifact
from recsieve_shared.rows import UNKNOWN
from recsieve_shared.settings.ranker import RankerSettings
from tests.rank.planted import LISTS, TABLE, VALUES, fit_here, planted, random_rows, recovered, with_codes, write_shards

NEEDS = {
    **dict.fromkeys(RANKERS, "single"),  # unless a harder signal is named below
    **dict.fromkeys(["poly2", "fm", "ffm", "afm", "nfm", "fnn"], "pair"),
    **dict.fromkeys(["hofm", "cin", "xdeepfm", "atte_cin", "atte_xdeepfm"], "triple"),
    **dict.fromkeys(["wide_deep", "deepfm", "pnn", "dcn", "deep_crossing"], "triple"),
    **dict.fromkeys(["gbdt", "gbdt_lr", "gbdt_ffm"], "bands"),
    "din": "had",
    "dien": "latest",
}
ON_A_TABLE_TOO = ["lr", "poly2", "ffm", "gbdt", "deepfm", "xdeepfm", "fnn"]
CASES = [(name, LISTS) for name in RANKERS] + [(name, TABLE) for name in ON_A_TABLE_TOO]


@pytest.fixture(scope="module")
def with_trees(tmp_path_factory):
    @cache
    def fit(schema):
        shards = write_shards(tmp_path_factory.mktemp("trees"), planted(schema, "bands"))
        names = [name for name, case in CASES if case is schema and RANKERS[name].trees]
        return {one.ranker.name: one.ranker for one in fit_rankers(names, schema, *shards, RankerSettings(epochs=2))}

    return fit


@pytest.fixture(scope="module", params=CASES, ids=lambda case: f"{case[0]}-{'lists' if case[1] is LISTS else 'table'}")
def ranker(request, tmp_path_factory, with_trees):
    name, schema = request.param
    if RANKERS[name].trees:
        return with_trees(schema)[name]
    return fit_here(name, schema, planted(schema, NEEDS[name]), tmp_path_factory.mktemp(name), epochs=6)


def test_learns_a_signal_that_needs_its_kind_of_interaction(ranker):
    assert recovered(ranker, NEEDS[ranker.name]) > 0.95


@pytest.mark.parametrize(
    ("name", "signal"), [("lr", "pair"), ("fm", "triple"), ("fm", "bands"), ("deepfm", "had"), ("din", "latest")]
)
def test_a_simpler_ranker_cannot_learn_that_signal(name, signal, tmp_path):
    assert recovered(fit_here(name, LISTS, planted(LISTS, signal), tmp_path), signal) < 0.9


def test_scores_are_calibrated(ranker):
    new = planted(LISTS if ranker.schema.history else TABLE, NEEDS[ranker.name], seed=5, lists=800)
    assert ranker.score(new.rows).mean() == pytest.approx(new.labels.mean(), abs=0.04)


def test_scores_are_the_same_after_the_trip_through_an_artifact(ranker, tmp_path):
    write_artifact(tmp_path / "m.rsv", {"rankers": [ranker]})
    [loaded] = Artifact(tmp_path / "m.rsv").section("rankers", list[Ranker])
    rows = random_rows(ranker.schema, 3, 20)

    assert loaded.needs_history == RANKERS[ranker.name].history
    np.testing.assert_array_equal(loaded.score(rows), ranker.score(rows))


def test_a_score_does_not_depend_on_the_rest_of_its_batch(ranker):
    rows = random_rows(ranker.schema, 3, 600)
    together = ranker.score(rows)
    for place, candidate in [(0, 0), (1, 511), (2, 599)]:
        one = select(rows, slice(place, place + 1))
        alone = replace(one, numbers=one.numbers[:, candidate, None], codes=one.codes[:, candidate, None])
        assert ranker.score(alone).item() == pytest.approx(together[place, candidate], abs=1e-5)


def test_a_value_newer_than_the_model_scores_as_unknown(ranker):
    rows = random_rows(ranker.schema, 2, 10)
    unknown = ranker.score(with_codes(rows, 0, UNKNOWN))
    for code in (VALUES, 2**31 - 1):
        np.testing.assert_array_equal(ranker.score(with_codes(rows, 0, code)), unknown)


def test_extreme_numbers_and_empty_lists_give_probabilities(ranker):
    rows = random_rows(ranker.schema, 1, 4)
    rows.numbers[0] = np.array([[3e38], [-3e38], [0], [1e-45]])
    scores = ranker.score(rows)

    assert ((scores >= 0) & (scores <= 1)).all()
    assert ranker.score(random_rows(ranker.schema, 2, 0)).shape == (2, 0)
    assert ranker.score(random_rows(ranker.schema, 0, 3)).shape == (0, 3)
