"""Fit trees with LightGBM, and keep them as plain arrays."""

from collections.abc import Callable
from typing import Any

import lightgbm
import numpy as np

from recsieve_rank.fitting.job import Job
from recsieve_rank.fitting.objective import loss_for, mean_loss
from recsieve_rank.fitting.shards import HELD_OUT_LISTS, Counts, informative, sample
from recsieve_rank.scoring.columns import Columns
from recsieve_rank.scoring.forest import LEAVES, Forest
from recsieve_rank.scoring.vocabulary import Vocabulary
from recsieve_shared.arrays import Floats
from recsieve_shared.rows import Examples, Schema

SAMPLE = 1_000_000  # trees hold their data in memory, so they fit on at most this many lists, or rows of a table

_SHARED = {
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


def fit_forest(job: Job, report: Callable[[float], None]) -> Forest:
    train = informative(sample(job.train_paths, SAMPLE))
    valid = informative(sample(job.valid_paths, HELD_OUT_LISTS))
    table = train.labels.shape[1] == 1
    columns = _fit_columns(job.schema, train, min_count=5 if table else 200)
    categorical = columns.categorical(len(job.schema.request.numbers), len(job.schema.item.numbers))
    rounds = job.recipe.trees
    parameters = _SHARED | (_FOR_TABLES if table else _FOR_LISTS)
    if table:
        width = len(job.schema.item.numbers) + len(job.schema.item.fields)
        parameters["num_leaves"] = min(LEAVES, max(4, round(len(train.labels) ** 0.5 / 12)))
        parameters["feature_fraction"] = min(1, 2 / max(width, 1) ** 0.5)
    parameters |= {"num_threads": job.threads, "learning_rate": max(0.08, min(0.5, 8 / rounds))}

    # The loss has no use for a table's base rate until it is part of the logits.
    rate = np.average(train.labels, weights=train.weights)
    start = float(np.log(rate / (1 - rate))) if table else 0.0
    train_loss, valid_loss = loss_for(train.labels, train.weights), loss_for(valid.labels, valid.weights)
    used = np.flatnonzero(train.weights)

    def derivatives(scores: np.ndarray, _: lightgbm.Dataset) -> tuple[Floats, Floats]:
        gradient, hessian = train_loss.derivatives(_spread(scores + start, used, train))
        return gradient.ravel()[used], hessian.ravel()[used]

    def held_out(scores: np.ndarray, _: lightgbm.Dataset) -> tuple[str, float, bool]:
        return "loss", mean_loss(valid_loss, _spread(scores + start, np.flatnonzero(valid.weights), valid)), False

    data = lightgbm.Dataset(_matrix(columns, train), categorical_feature=categorical, params=parameters).construct()
    if not any(data.feature_num_bin(column) for column in range(data.num_feature())):
        return forest_from([{"leaf_value": start}], columns)
    booster = lightgbm.train(
        parameters | {"objective": derivatives},
        data,
        rounds,
        valid_sets=[data.create_valid(_matrix(columns, valid))],
        feval=held_out,
        callbacks=[lightgbm.early_stopping(25, verbose=False), lambda state: report(state.iteration / rounds)],
    )
    forest = forest_from([tree["tree_structure"] for tree in booster.dump_model()["tree_info"]], columns)
    forest.values[0] += start
    return forest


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
    return Columns(*(Vocabulary.fit(counts.side, counts.by_field, min_count=min_count) for counts in (request, item)))


def _matrix(columns: Columns, examples: Examples) -> Floats:
    """[rows, columns] without the padding, in column order."""
    request, items = columns(examples.rows)
    used = np.flatnonzero(examples.weights)
    matrix = np.empty((len(request) + len(items), len(used)), np.float32)
    request.take(used // examples.weights.shape[1], axis=1, out=matrix[: len(request)], mode="clip")
    items.take(used, axis=1, out=matrix[len(request) :], mode="clip")
    return matrix.T


def _spread(scores: np.ndarray, used: np.ndarray, examples: Examples) -> Floats:
    logits = np.zeros(examples.labels.shape, np.float32)
    logits.ravel()[used] = scores
    return logits
