"""Fit trees with LightGBM, and keep them as plain arrays."""

import math
from collections.abc import Callable
from typing import Any

import lightgbm
import numpy as np

from recsieve_rank.fitting.job import Job, Outcome
from recsieve_rank.fitting.objective import loss_for, mean_loss
from recsieve_rank.fitting.shards import HELD_OUT_LISTS, Counts, informative, sample
from recsieve_rank.scoring.columns import Columns
from recsieve_rank.scoring.forest import LEAVES, Forest
from recsieve_rank.scoring.row_map import RowMap
from recsieve_shared.arrays import Floats
from recsieve_shared.rows import Examples, Schema

SAMPLE = 1_000_000  # trees hold their data in memory, so they fit on at most this many lists, or rows of a table

_PATIENCE = 25  # trees without a gain on the held-out lists, before fitting stops
_SHARED: dict[str, Any] = {
    "num_leaves": LEAVES,
    "max_bin": 63,
    "use_missing": False,
    "metric": "None",
    "deterministic": True,
    "force_col_wise": True,
    "verbosity": -1,
    "seed": 0,
}
_FOR_LISTS = {"feature_fraction": 0.3, "lambda_l2": 20, "min_sum_hessian_in_leaf": 3, "cat_l2": 200, "cat_smooth": 100}
_FOR_TABLES = {"lambda_l2": 10, "min_sum_hessian_in_leaf": 2, "cat_l2": 30, "cat_smooth": 30}


def fit_forest(job: Job, report: Callable[[float], None]) -> Outcome:
    train = informative(sample(job.train_paths, SAMPLE))
    lists, candidates = train.labels.shape
    columns = _fit_columns(job.schema, train, min_count=5 if candidates == 1 else 200)
    categorical = columns.categorical(len(job.schema.request.numbers), len(job.schema.item.numbers))
    parameters = _parameters(job, train)
    rounds = min(job.recipe.trees, math.ceil(job.effort * lists) if job.effort else job.recipe.trees)
    rate = np.average(train.labels > 0, weights=train.weights)
    start = float(np.log(rate / (1 - rate))) if candidates == 1 else 0.0

    data = lightgbm.Dataset(_matrix(columns, train), categorical_feature=categorical, params=parameters).construct()
    if not any(data.feature_num_bin(column) for column in range(data.num_feature())):
        return Outcome(forest_from([{"leaf_value": start}], columns), 1 / lists)
    stopping: dict[str, Any] = {}
    if job.effort is None:
        valid = informative(sample(job.valid_paths, HELD_OUT_LISTS))
        parameters["early_stopping_round"] = _PATIENCE
        stopping = {"valid_sets": [data.create_valid(_matrix(columns, valid))], "feval": _Scored(valid, start).metric}
    parameters["objective"] = _Scored(train, start).derivatives
    del train
    booster = lightgbm.train(
        parameters, data, rounds, callbacks=[lambda state: report(state.iteration / rounds)], **stopping
    )
    forest = forest_from([tree["tree_structure"] for tree in booster.dump_model()["tree_info"]], columns)
    forest.values[0] += start
    return Outcome(forest, len(forest.values) / lists)


def _parameters(job: Job, train: Examples) -> dict[str, Any]:
    # A hybrid has few trees, which must get most of the way.
    parameters = _SHARED | {"num_threads": job.threads, "learning_rate": max(0.08, min(0.5, 8 / job.recipe.trees))}
    if train.labels.shape[1] > 1:
        return parameters | _FOR_LISTS
    width = max(len(job.schema.item.numbers) + len(job.schema.item.fields), 1)
    leaves = min(LEAVES, max(4, round(len(train.labels) ** 0.5 / 12)))
    return parameters | _FOR_TABLES | {"num_leaves": leaves, "feature_fraction": min(1, 2 / width**0.5)}


class _Scored:
    """The loss of LightGBM's scores, which are flat, start from zero and leave out the padding."""

    def __init__(self, examples: Examples, start: float) -> None:
        self._loss, self._start = loss_for(examples.labels, examples.weights), start
        self._used, self._logits = examples.weights > 0, np.zeros(examples.labels.shape, np.float32)

    def derivatives(self, scores: np.ndarray, _: lightgbm.Dataset) -> tuple[Floats, Floats]:
        self._logits[self._used] = scores + self._start
        gradient, hessian = self._loss.derivatives(self._logits)
        return gradient[self._used], hessian[self._used]

    def metric(self, scores: np.ndarray, _: lightgbm.Dataset) -> tuple[str, float, bool]:
        self._logits[self._used] = scores + self._start
        return "loss", mean_loss(self._loss, self._logits), False


def forest_from(trees: list[dict[str, Any]], columns: Columns) -> Forest:
    """`trees` are the roots in LightGBM's `dump_model`."""
    starts, splits, thresholds, flags, cleared = [0], [], [], [], []
    values = np.zeros((len(trees), LEAVES + 1), np.float32)

    def add(node: dict[str, Any], tree: int, first_leaf: int) -> int:
        """Returns the number of the leaf after this node's last."""
        if "leaf_value" in node:
            values[tree, first_leaf] = node["leaf_value"]
            return first_leaf + 1
        middle = add(node["left_child"], tree, first_leaf)
        splits.append(node["split_feature"])
        cleared.append((1 << middle) - (1 << first_leaf))
        categorical = node["decision_type"] == "=="
        thresholds.append(0 if categorical else node["threshold"])
        left = [int(category) for category in node["threshold"].split("||")] if categorical else []
        flags.append(np.ones(max(left) + 2 if left else 0, np.bool_))
        flags[-1][left] = False
        return add(node["right_child"], tree, middle)

    for tree, root in enumerate(trees):
        add(root, tree, 0)
        starts.append(len(splits))
    return Forest(
        columns,
        np.array(starts, np.int32),
        np.array(splits, np.int32),
        _rounded_down(np.array(thresholds, np.float64)),
        np.cumsum([0, *map(len, flags)], dtype=np.int32),
        np.concatenate([np.zeros(0, np.bool_), *flags]),
        np.array(cleared, np.int32),
        values,
    )


def _rounded_down(thresholds: np.ndarray) -> Floats:
    """A float32 is above the result exactly when it is above the float64."""
    largest = np.finfo(np.float32).max
    nearest = thresholds.clip(-largest, largest).astype(np.float32)
    return np.where(nearest > thresholds, np.nextafter(nearest, -largest), nearest)


def _fit_columns(schema: Schema, train: Examples, min_count: int) -> Columns:
    request, item = Counts.none(schema.request), Counts.none(schema.item)
    request.add(train.rows.request_codes)
    item.add(train.rows.codes[train.weights > 0])
    return Columns(*(RowMap.fit(counts.side, counts.by_field, min_count=min_count) for counts in (request, item)))


def _matrix(columns: Columns, examples: Examples) -> Floats:
    """[rows, columns] without the padding, in column order."""
    request, items = columns(examples.rows)
    used = np.flatnonzero(examples.weights)
    matrix = np.empty((len(request) + len(items), len(used)), np.float32)
    request.take(used // examples.weights.shape[1], axis=1, out=matrix[: len(request)], mode="clip")
    items.take(used, axis=1, out=matrix[len(request) :], mode="clip")
    return matrix.T
