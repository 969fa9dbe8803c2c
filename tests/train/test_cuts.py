"""The future stays out of the features, and held-out events out of the labels."""

from dataclasses import fields, replace

import numpy as np
import polars as pl
import pytest

from recsieve_shared.settings import Settings
from recsieve_train.cases import cases_of
from recsieve_train.cuts import cuts_of
from recsieve_train.dataset import Dataset
from recsieve_train.examples import Lists
from recsieve_train.reading import Source, read_tables
from tests.worlds import dataset_of, day, funnel_of, took

CONTEXT = ["device", "hour"]


@pytest.mark.parametrize("catalogue", [True, False])
def test_changing_the_events_after_a_cut_changes_no_feature_before_it(shop, catalogue):
    tables = read_tables(Source([shop], context=CONTEXT))
    tables = tables if catalogue else replace(tables, items=None, users=None, links=None)
    cut = len(tables.events) * 3 // 4
    other_future = tables.events[cut:].with_columns(
        pl.col("user_id").shuffle(0) + pl.Series(["", "new"] * len(tables.events))[: len(tables.events) - cut],
        pl.col("item_id").shuffle(1) + pl.Series(["", "", "new"] * len(tables.events))[: len(tables.events) - cut],
        pl.col("event").shuffle(2),
        pl.col("timestamp") + pl.duration(days=90),
        device=pl.lit("watch"),
    )

    def features(events):
        dataset = Dataset.of(replace(tables, events=events), Settings().events, repeats=True, context=CONTEXT)
        funnel = funnel_of(dataset, before=np.arange(len(events)) < cut)
        for user in [None, *tables.events["user_id"][:cut:400]]:
            query = funnel.query(user, context={"device": "mobile"}, timestamp=0)
            rows = funnel.describe(query, funnel.recall(query, funnel.gate(query), 10))
            yield from (getattr(rows, part.name) for part in fields(rows))

    changed = pl.concat([tables.events[:cut], other_future[:-500]])
    for before, after in zip(features(tables.events), features(changed), strict=True):
        np.testing.assert_array_equal(before, after)


def walks(shuffled=False, by_id=False):
    random = np.random.default_rng(0)
    for user in range(300):
        items = [f"{7 * step % 101}" for step in random.integers(100) + np.arange(12)]
        yield from took(str(user), *(sorted(items) if by_id else random.permutation(items) if shuffled else items))


@pytest.mark.parametrize(("options", "ordered"), [({}, True), ({"shuffled": True}, False), ({"by_id": True}, False)])
def test_rows_without_times_have_an_order_only_if_users_share_it(options, ordered):
    assert dataset_of(list(walks(**options))).ordered == ordered


@pytest.mark.parametrize("kind", ["timed", "ordered", "unordered"])
def test_no_cut_sees_its_labels_and_no_training_cut_has_a_held_out_label(dataset, kind):
    dataset = dataset if kind == "timed" else dataset_of(list(walks(shuffled=kind == "unordered")))
    cuts, events = cuts_of(dataset), dataset.events
    for cut in [cuts.held_out, *cuts.training, *cuts.latest]:
        assert cut.after.any()
        assert not (cut.before & cut.after).any()
        if kind == "timed":
            assert events.times[cut.before].max() < events.times[cut.after].min()
        for user in np.unique(events.users[cut.after])[:20] if kind == "ordered" else ():
            own = events.users == user
            assert np.flatnonzero(own & cut.before).max() < np.flatnonzero(own & cut.after).min()
    assert not any((cut.after & cuts.held_out.after).any() for cut in cuts.training)


@pytest.mark.parametrize("timed", [True, False])
def test_a_flood_of_impressions_moves_no_cut_and_each_stays_with_what_followed_it(timed):
    taken = [{**row, "event": "view"} | ({"timestamp": day(n / 100)} if timed else {}) for n, row in enumerate(walks())]
    shown = [[{**row, "event": "impression"}] * 9 if n > 3000 else [] for n, row in enumerate(taken)]
    flooded = dataset_of([row for before, last in zip(shown, taken, strict=True) for row in (*before, last)])
    plain, cuts = cuts_of(dataset_of(taken)), cuts_of(flooded)
    for expected, cut in zip([plain.held_out, *plain.training], [cuts.held_out, *cuts.training], strict=True):
        np.testing.assert_array_equal(cut.after[~flooded.impressions], expected.after)
        np.testing.assert_array_equal(cut.after[flooded.impressions], expected.after[3001:].repeat(9))


def test_an_impression_that_was_passed_over_is_a_negative_though_no_route_brought_it():
    later = took("0", "shown", event="impression") + took("0", "popular")
    dataset = dataset_of([*took("a", "popular", "shown"), *took("b", "popular"), *later])
    before = np.arange(len(dataset.events)) < 3
    funnel, lists = funnel_of(dataset, ["popular"], before, candidates=1), Lists()
    (case,) = cases_of(funnel, dataset.events[~before], dataset.impressions[~before])
    lists.add(funnel, case, candidates := funnel.recall(case.query, case.gate, 1))
    examples = lists.examples()
    assert len(candidates.items) == 1
    assert (examples.labels[examples.weights > 0] > 0).tolist() == [True, False]
