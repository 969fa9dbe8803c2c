"""Simulated experiments, which are judged again and again as their traffic comes."""

import numpy as np

from recsieve_recall.experiments.ledger import Totals
from recsieve_recall.experiments.verdict import judge
from recsieve_shared.schemas.experiments import Arm, Experiment


def experiment(*weights, **design):
    arms = [Arm(name=name, weight=weight) for name, weight in zip("abcdefgh", weights, strict=False)]
    return Experiment(name="trial", id="0badcafe", started=0, arms=arms, **design)


def reports(seed, rates, weights=None, users=4000, looks=40):
    """Users differ widely in how often they come back and how readily they take, and a few are bots."""
    draw, weights = np.random.default_rng(seed), np.array(weights or [1] * len(rates))
    arms = draw.choice(len(rates), users, p=weights / weights.sum())
    readiness = np.minimum(np.array(rates)[arms] * draw.gamma(0.7, 1 / 0.7, users), 1)
    visits = np.minimum(draw.pareto(1.2, users), 5000) + 0.5
    lists, taken, trial = np.zeros(users), np.zeros(users), experiment(*weights)
    for share in np.diff(np.geomspace(0.01, 1, looks), prepend=0):
        served = draw.poisson(visits * share)
        came = served.nonzero()
        lists += served
        taken[came] += draw.binomial(served[came], readiness[came])
        own = taken / np.maximum(lists, 1)
        sums = np.array([np.bincount(arms, column, len(rates)) for column in (lists > 0, lists, taken, own, own**2)])
        yield judge(trial, [Totals(*map(int, arm[:3]), *arm[3:]) for arm in sums.T.tolist()])


def is_called(report):
    return any(arm.gain and not arm.gain.low <= 0 <= arm.gain.high for arm in report.arms)


def first_winner(trial):
    return next((report.winner for report in trial if report.winner), None)
