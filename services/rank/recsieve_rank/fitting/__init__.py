"""Fit rankers to labelled examples. Importing this imports neither torch nor LightGBM."""

from recsieve_rank.fitting.judge import Fitted
from recsieve_rank.fitting.selection import fit_rankers, plain_ranker

__all__ = ["Fitted", "fit_rankers", "plain_ranker"]
