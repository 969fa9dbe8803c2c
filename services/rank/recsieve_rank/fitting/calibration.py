"""Weigh models' held-out logits: against each other for a blend, and then against the labels for probabilities."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.optimize import minimize

from recsieve_rank.fitting.objective import LogLoss, Loss, mean_loss
from recsieve_rank.ranker import Level
from recsieve_rank.scoring.scaler import Scaler
from recsieve_shared.arrays import Doubles
from recsieve_shared.rows import Examples

_LEAST_WEIGHT = 0.02  # a weight stays positive, so that calibration never reverses or flattens an order
_PULL = 10.0  # towards an even blend, slope 1 and no other effect; it matters only when there are few examples


@dataclass(frozen=True)
class Mixture:
    weights: Doubles
    logits: Doubles  # [L, C]
    losses: Doubles  # [L]
    loss: float


def mix(members: Sequence[np.ndarray], loss: Loss) -> Mixture:
    """The weighted sum of [L, C] logits that has the least loss."""
    stacked: np.ndarray = np.stack(members).astype(np.float64)
    even = np.full(len(members), 1 / len(members))

    def objective(weights: Doubles) -> tuple[float, Doubles]:
        logits, away = np.tensordot(weights, stacked, 1), weights - even
        gradient = np.tensordot(stacked, loss.derivatives(logits)[0], 2)
        return loss.losses(logits).sum() + _PULL * away @ away / 2, gradient + _PULL * away

    bounds = [(_LEAST_WEIGHT, None)] * len(members)
    weights = minimize(objective, even, jac=True, method="L-BFGS-B", bounds=bounds, tol=1e-6).x
    logits = np.tensordot(weights, stacked, 1)
    return Mixture(weights, logits, loss.losses(logits), mean_loss(loss, logits))


def calibrate(logits: Doubles, valid: Examples, slope: float | None = None) -> tuple[float, Level]:
    """The slope on the logits, unless it is given, and each list's level, by weighted logistic regression."""
    scaler = Scaler.fit(valid.rows.request_numbers)
    request = scaler(valid.rows.request_numbers).astype(np.float64)
    loss = LogLoss(valid.labels, valid.weights)
    centre = np.average(logits, weights=valid.weights)
    rate = (valid.weights[valid.labels > 0].sum() + 0.5) / (valid.weights.sum() + 1)
    start = np.array([slope or 1, np.log(rate / (1 - rate)), *np.zeros(request.shape[1])])
    pull = np.array([_PULL, 0.01, *np.full(request.shape[1], _PULL)])
    centred = logits - centre

    def objective(terms: Doubles) -> tuple[float, Doubles]:
        fitted, away = terms[0] * centred + (terms[1] + request @ terms[2:])[:, None], terms - start
        errors = loss.derivatives(fitted)[0]
        gradient = np.array([np.vdot(errors, centred), errors.sum(), *errors.sum(axis=1) @ request])
        return loss.losses(fitted).sum() + pull * away @ away / 2, gradient + pull * away

    bounds = [(slope or _LEAST_WEIGHT, slope), *[(None, None)] * (len(start) - 1)]
    terms = minimize(objective, start, jac=True, method="L-BFGS-B", bounds=bounds, tol=1e-7).x
    return float(terms[0]), Level(float(terms[1] - terms[0] * centre), scaler, terms[2:].astype(np.float32))
