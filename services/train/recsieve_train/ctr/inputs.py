"""Which column is text, tags, a number or a time, judged by the first chunk of rows, and a number's bins."""

import re
from collections.abc import Collection, Sequence

import numpy as np
import polars as pl

from recsieve_shared.arrays import Doubles
from recsieve_shared.columns import tidy_name
from recsieve_shared.table import Input
from recsieve_shared.table.cells import MOST_TAGS
from recsieve_train.reading import Dialect
from recsieve_train.reading.attributes import to_attribute

_NAME_OF_AN_ID = re.compile(
    r"((user|item|movie|product|ad|[ui])id|(.*_)?id|(.*_)?(zip|code)|user|item|movie|product|ad|sku|category)"
)
_NAME_OF_A_TIME = re.compile(r"(.*_)?timestamp")
_MOST_VALUES_FOR_BINS = 40
_EPOCH_SECONDS_FROM = 1e8


def choose_inputs(rows: pl.DataFrame, text: Collection[str], dialect: Dialect) -> list[Input]:
    """Those of text first. `text` names the columns that are text whatever they hold."""
    inputs = [
        each
        for cells in rows
        for each in ([Input(cells.name, cells.name, "text")] if cells.name in text else _inputs_of(cells, dialect))
    ]
    return sorted(inputs, key=lambda each: not each.is_text)


def _inputs_of(cells: pl.Series, dialect: Dialect) -> Sequence[Input]:
    name, values = cells.name, to_attribute(cells, dialect)
    as_number = Input(name, name, "number")
    if values.dtype == pl.List:
        usual_length = values.list.len().quantile(0.999, "higher") or 0
        return [Input(name, name, "tags", min(max(int(usual_length), 2), MOST_TAGS))]
    if values.dtype == pl.String or not values.count() or _is_named_an_id(values):
        return [Input(name, name, "text")]
    if values.dtype == pl.Datetime or _is_named_a_time(values):
        return [
            Input(name, name, "time"),
            Input(f"{name} hour", name, "hour"),
            Input(f"{name} weekday", name, "weekday"),
        ]
    if values.dtype == pl.Int64 and _could_be_codes(values.drop_nulls()):
        return [as_number, Input(f"{name} as text", name, "text")]
    return [as_number]


def _is_named_an_id(values: pl.Series) -> bool:
    return values.dtype == pl.Int64 and bool(_NAME_OF_AN_ID.fullmatch(tidy_name(values.name)))


def _is_named_a_time(values: pl.Series) -> bool:
    named = values.dtype.is_numeric() and _NAME_OF_A_TIME.fullmatch(tidy_name(values.name))
    return bool(named) and (values > _EPOCH_SECONDS_FROM).all()


def _could_be_codes(values: pl.Series) -> bool:
    """Bins would merge values that recur, and the values don't crowd at the low end as counts do."""
    distinct = values.n_unique()
    low, middle, high = (values.quantile(share) or 0 for share in (0.01, 0.5, 0.99))
    return _MOST_VALUES_FOR_BINS < distinct < len(values) / 3 and middle - low > 0.2 * (high - low)


def bin_edges(numbers: Doubles, rows: int) -> Doubles:
    """Bins of about equal weight, more of them for more rows. An edge lies halfway between two values."""
    values, counts = np.unique(numbers[~np.isnan(numbers)], return_counts=True)
    bins = min(max(round(rows ** (1 / 3) / 2), 4), 100)
    halfway = values[:-1] / 2 + values[1:] / 2
    if len(values) <= max(bins, _MOST_VALUES_FOR_BINS):
        return np.unique(halfway)
    # Capped, a very common value such as zero doesn't use up the bins of all the others.
    weights = np.minimum(counts, counts.sum() / bins)
    bin_of_value = np.floor((np.cumsum(weights) - weights / 2) / weights.sum() * bins)
    return np.unique(halfway[np.diff(bin_of_value) > 0])
