import random
from collections import Counter
from dataclasses import astuple

import pytest

from recsieve_recall.experiments.ledger import REMEMBERED_LISTS, Entry, Ledger, Totals
from recsieve_recall.experiments.split import Split
from recsieve_shared import limits
from recsieve_shared.store.protocol import Position
from tests.recall.experiments.trials import experiment


@pytest.fixture
def ledger(tmp_path):
    return Ledger(tmp_path / "ledger.sqlite", arms=2)


def test_totals_are_the_same_in_whatever_order_lists_and_repeated_events_come(ledger):
    served = [("u", Entry(0, 1))] * 4 + [("v", Entry(0, 1)), ("w", Entry(1, 2))]
    taken = [("u", Entry(0, 0, {"x"})), ("u", Entry(0, 0, {"x", "y"})), ("w", Entry(1, 0, {"z"}))] * 2
    for user, entry in random.Random(0).sample(served + taken, 12):
        ledger.add({user: entry}, Position("s", 1, 2))
    position, (first, second) = ledger.read()
    assert position == ("s", 1, 2)
    assert astuple(first) + astuple(second) == pytest.approx((2, 5, 2, 0.5, 0.25, 1, 2, 1, 0.5, 0.25))


def test_a_list_that_has_been_forgotten_is_not_counted_again(ledger):
    lists = {f"{number:04}" for number in range(3 * REMEMBERED_LISTS)}
    for _ in range(2):
        assert ledger.add({"u": Entry(0, 0, lists)}, Position())[0].taken == len(lists)


def test_an_erased_user_leaves_the_totals_for_good(ledger):
    for entry in (Entry(0, 3, {"x"}), Entry(), Entry(0, 1, {"y"})):
        totals = ledger.add({"u": entry}, Position())
    assert totals == [Totals(), Totals()]


def test_a_full_ledger_counts_only_the_users_that_it_has(ledger, monkeypatch):
    monkeypatch.setattr(limits, "EXPERIMENT_USERS", 1)
    ledger.add({"u": Entry(0, 1)}, Position())
    assert ledger.add({"u": Entry(0, 1), "v": Entry(1, 1)}, Position()) == [Totals(1, 2), Totals()]


def test_users_are_split_by_weight_and_afresh_in_each_experiment():
    one, users = experiment(3, 1), list(map(str, range(8000)))
    first, second = Split(one), Split(one.model_copy(update={"id": "another"}))
    pairs = Counter((first.arm_of(user), second.arm_of(user)) for user in users)
    assert pairs == pytest.approx({(0, 0): 4500, (0, 1): 1500, (1, 0): 1500, (1, 1): 500}, abs=120)
