"""What holds for any route. One that is added to the registry is covered here unasked."""

from dataclasses import replace

import numpy as np
import pytest

from recsieve_recall.funnel import Funnel
from recsieve_recall.live import updates
from recsieve_recall.routes import ROUTES
from recsieve_recall.routes.route import Unfed
from recsieve_shared.artifact import Artifact, write_artifact
from tests.worlds import Live, dataset_of, funnel_of, took

pytestmark = pytest.mark.parametrize("name", ROUTES)


@pytest.fixture(scope="module")
def funnel(dataset):
    return funnel_of(replace(dataset, rules=replace(dataset.rules, repeats=True)))


@pytest.fixture(scope="module")
def stored(funnel, tmp_path_factory):
    write_artifact(path := tmp_path_factory.mktemp("routes") / "funnel.rsv", {"funnel": funnel})
    return path


def queries(funnel):
    users = [funnel.people.ids[user] for user in range(0, 200, 10)]
    asked = [funnel.query(user, context={"device": "mobile"}) for user in [*users, None, "a stranger"]]
    return [*asked, funnel.query(None, ["1", "no such item"]), funnel.query(None, context={"device": "a new one"})]


def everything(funnel):
    return np.arange(len(funnel.catalogue.ids), dtype=np.int32)


def test_offers_distinct_real_items_with_finite_scores(funnel, name):
    offers = [funnel.routes[name].retrieve(query) for query in queries(funnel)]
    assert any((offer.scores > 0).any() for offer in offers)
    for offer in offers:
        assert (offer.items.dtype, offer.scores.dtype) == (np.int32, np.float32)
        assert len(set(offer.items)) == len(offer.items) == len(offer.scores)
        assert set(offer.items) <= set(everything(funnel))
        assert np.isfinite(offer.scores).all()


def test_evidence_on_an_item_is_the_same_whichever_others_are_asked_about(funnel, name):
    some = np.random.default_rng(0).permutation(everything(funnel))[:40]
    for query in queries(funnel):
        offer = funnel.routes[name].retrieve(query)
        evidence = offer.evidence(everything(funnel))
        assert evidence.shape == (len(everything(funnel)), len(ROUTES[name].columns))
        assert evidence.dtype == np.float32
        assert np.isfinite(evidence).all()
        np.testing.assert_array_equal(offer.evidence(some), evidence[some])
        assert offer.evidence(some[:0]).shape == (0, evidence.shape[1])


def test_is_the_same_after_the_trip_through_an_artifact(funnel, stored, name):
    loaded = Artifact(stored).section("funnel", Funnel)
    for ours, theirs in zip(queries(funnel), queries(loaded), strict=True):
        before, after = funnel.routes[name].retrieve(ours), loaded.routes[name].retrieve(theirs)
        np.testing.assert_array_equal(before.items, after.items)
        np.testing.assert_array_equal(before.evidence(everything(funnel)), after.evidence(everything(loaded)))


def test_copes_with_items_and_users_newer_than_itself(stored, name):
    funnel = Artifact(stored).section("funnel", Funnel)
    updates.put_items(
        funnel, [{"item_id": f"new {n}", "tags": ["Kitchen", "unheard of"], "price": "x"} for n in range(200)]
    )
    updates.put_users(funnel, [{"user_id": "newcomer", "region": "Atlantis", "age": 500, "tags": ["Kitchen"]}])
    updates.put_links(funnel, [{"user_id": "newcomer", "friend_id": "another"}])
    events = [
        Live(user, item, funnel.last_time + 60) for user in ("newcomer", "another") for item in ("new 199", "unlisted")
    ]
    updates.observe(funnel, events)
    offer = funnel.routes[name].retrieve(funnel.query("newcomer", later=events[:2]))
    assert np.isfinite(offer.evidence(everything(funnel))).all()


@pytest.mark.parametrize("events", [took("a", "x"), took("a", "x", "y"), took("a", "x") + took("b", "x")])
def test_fits_on_next_to_nothing_or_says_what_it_needs(name, events):
    dataset = dataset_of(events)
    try:
        ROUTES[name].fit(dataset.past())
    except Unfed as unfed:
        need = str(unfed)
    else:
        funnel, need = funnel_of(dataset, [name]), "needs nothing"
        assert np.isfinite(funnel.routes[name].retrieve(funnel.query("a")).evidence(everything(funnel))).all()
    assert need.startswith("needs ")
