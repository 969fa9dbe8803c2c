"""Fit rankers to labelled examples. Importing this imports neither torch nor LightGBM."""

from recsieve_rank.fitting.selection import Fitted, fit_rankers, plain_ranker

__all__ = ["Fitted", "fit_rankers", "plain_ranker"]
