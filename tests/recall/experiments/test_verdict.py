"""benchmarks/experiments.py runs the same simulations at a larger size."""

import pytest

from recsieve_recall.experiments.ledger import Totals
from recsieve_recall.experiments.verdict import judge
from tests.recall.experiments.trials import experiment, first_winner, is_called, reports


def arm(users, takers):
    return Totals(users, users, takers, takers, takers)


@pytest.mark.parametrize(("rates", "weights"), [([0.1] * 2, None), ([0.1] * 4, None), ([0.01] * 2, [9, 1])])
def test_identical_arms_are_called_different_within_the_level_however_often_one_looks(rates, weights):
    trials = [list(reports(seed, rates, weights, looks=20)) for seed in range(100)]
    assert sum(any(map(is_called, trial)) for trial in trials) <= 5
    assert not any(report.verdict == "uneven_split" for trial in trials for report in trial)


@pytest.mark.parametrize(("rates", "winner"), [([0.1, 0.1, 0.18], "c"), ([0.18, 0.1], "a")])
def test_a_planted_gain_is_found(rates, winner):
    assert sum(first_winner(reports(seed, rates, looks=20)) == winner for seed in range(20)) >= 18


def test_a_few_users_tell_nothing_however_they_differ():
    report = judge(experiment(1, 1, 1), [arm(20, 0), arm(20, 20), Totals()])
    assert (report.verdict, report.winner, report.arms[2].rate) == ("too_early", None, None)
    assert report.arms[0].rate.high > report.arms[1].rate.low


def test_an_arm_that_nobody_takes_from_loses():
    assert judge(experiment(1, 1), [arm(1000, 50), arm(1000, 0)]).summary == "a beats b."


def test_an_arm_that_loses_users_wins_nothing():
    report = judge(experiment(1, 1), [arm(10_000, 1000), arm(9000, 2000)])
    assert (report.verdict, report.winner) == ("uneven_split", None)
    assert judge(experiment(10, 9), [arm(10_000, 1000), arm(9000, 2000)]).winner == "b"
