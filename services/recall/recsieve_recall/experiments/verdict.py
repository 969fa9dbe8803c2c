"""What an experiment's counts show. Every interval holds at all times at once, so looking often does no harm."""

from collections.abc import Sequence
from math import lgamma, log, sqrt
from typing import Literal

from recsieve_recall.experiments.ledger import Totals
from recsieve_shared.schemas.experiments import ArmResult, Estimate, Experiment, Report

LEAST_USERS = 100  # in each of two arms, before their means are taken to be normal

_PRIOR_USERS = 500  # intervals are at their tightest, for their standard error, at about ten times this
_SPLIT_LEVEL = 0.001
_SPLIT_PRIOR_USERS = 100


def judge(experiment: Experiment, totals: Sequence[Totals]) -> Report:
    """The level is shared out among the comparisons with the control."""
    level, control = experiment.level, totals[0]
    arms = [
        ArmResult(
            name=arm.name,
            users=own.users,
            lists=own.lists,
            taken=own.taken,
            rate=_rate(own, level / len(totals)),
            gain=_gain(own, control, level / (len(totals) - 1)) if place else None,
        )
        for place, (arm, own) in enumerate(zip(experiment.arms, totals, strict=True))
    ]
    verdict: Literal["too_early", "winner", "uneven_split"]
    if _is_uneven([own.users for own in totals], [arm.weight for arm in experiment.arms]):
        verdict, winner = "uneven_split", None
        summary = "The arms' users don't match their weights, so some arm loses users and the rates can't be trusted."
    else:
        winner, summary = _winner(arms)
        verdict = "winner" if winner else "too_early"
    return Report(experiment=experiment, arms=arms, verdict=verdict, winner=winner, summary=summary)


def _winner(arms: Sequence[ArmResult]) -> tuple[str | None, str]:
    control, *others = arms
    gains = {arm.name: arm.gain for arm in others if arm.gain}
    if better := [name for name, gain in gains.items() if gain.low > 0]:
        best = max(better, key=lambda name: gains[name].value)
        return (
            best,
            f"{best} beats {control.name}, by {100 * gains[best].low:.2f} to {100 * gains[best].high:.2f} points.",
        )
    if len(gains) < len(others):
        return None, f"Too early to tell: each arm needs {LEAST_USERS} users."
    if all(gain.high < 0 for gain in gains.values()):
        return control.name, f"{control.name} beats {', '.join(gains)}."
    return None, "Too early to tell: chance could explain the differences so far."


def _rate(arm: Totals, level: float) -> Estimate | None:
    if not arm.users:
        return None
    width = _standard_errors(arm.users, level)
    # As in Wilson's interval, made-up users at 0 and 1 keep a few real ones who agree from looking certain.
    padded = arm + Totals(users=round(width**2), rates=width**2 / 2, squares=width**2 / 2)
    radius = width * sqrt(padded.variance / padded.users)
    return Estimate(value=arm.mean, low=max(padded.mean - radius, 0), high=min(padded.mean + radius, 1))


def _gain(arm: Totals, control: Totals, level: float) -> Estimate | None:
    if min(arm.users, control.users) < LEAST_USERS:
        return None
    both = arm + control
    # An arm that has seen few takers by chance would understate its variance, so the pooled one is a floor.
    floor = max(both.variance, 1 / both.users)
    error = sqrt(sum(max(one.variance, floor) / one.users for one in (arm, control)))
    gain, radius = arm.mean - control.mean, error * _standard_errors(both.users, level)
    return Estimate(value=gain, low=gain - radius, high=gain + radius)


def _standard_errors(users: int, level: float) -> float:
    """Robbins's normal mixture: a running mean ever strays this far with a chance of at most `level`."""
    return sqrt((1 + _PRIOR_USERS / users) * log((1 + users / _PRIOR_USERS) / level**2))


def _is_uneven(users: Sequence[int], weights: Sequence[float]) -> bool:
    """The odds of a Dirichlet mixture of splits against the intended one. They too hold at all times at once."""
    log_odds = lgamma(_SPLIT_PRIOR_USERS) - lgamma(_SPLIT_PRIOR_USERS + sum(users))
    for count, weight in zip(users, weights, strict=True):
        share = weight / sum(weights)
        log_odds += lgamma(_SPLIT_PRIOR_USERS * share + count) - lgamma(_SPLIT_PRIOR_USERS * share) - count * log(share)
    return log_odds > -log(_SPLIT_LEVEL)
