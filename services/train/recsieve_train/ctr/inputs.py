"""Which column is text, tags, a number or a time, judged by the first chunk of rows, and a number's bins."""

import re
from collections.abc import Collection

import numpy as np
import polars as pl

from recsieve_shared.arrays import Doubles
from recsieve_shared.columns import tidy_name
from recsieve_shared.table import Input
from recsieve_shared.table.cells import MOST_TAGS
from recsieve_train.reading import Dialect
from recsieve_train.reading.attributes import stray_text, to_attribute
from recsieve_train.reading.batches import is_parquet
from recsieve_train.reading.sheet import Sheet

_NAME_OF_AN_ID = re.compile(
    r"((user|item|movie|product|ad|[ui])id|(.*_)?id|(.*_)?(zip|code)|user|item|movie|product|ad|sku|category)"
)
_NAME_OF_A_TIME = re.compile(r"(.*_)?timestamp")
_MOST_VALUES_FOR_BINS = 40
_EPOCH_SECONDS_FROM = 1e8


def choose_inputs(
    sheet: Sheet, unused: Collection[str], text: Collection[str], dialect: Dialect
) -> tuple[list[Input], list[str]]:
    """The inputs, those of text first, and notes on any choice that may surprise."""
    inputs, notes = [], []
    for name in (name for name in sheet.columns if name not in unused):
        with sheet.naming_lines():
            values = to_attribute(sheet.rows[name], dialect) if name not in text else None
        # Whoever stored digits as text in a typed file meant them as codes.
        stored_as_text = is_parquet(sheet.files[0]) and sheet.rows[name].dtype in (pl.String, pl.Categorical, pl.Enum)
        if values is None or (stored_as_text and values.dtype == pl.Int64):
            inputs.append(Input(name, name, "text"))
            continue
        inputs += _inputs_of(values)
        notes += stray_text(sheet, values)
    return sorted(inputs, key=lambda each: not each.is_text), notes


def _inputs_of(values: pl.Series) -> list[Input]:
    name = values.name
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
    if values.dtype == pl.Int64 and _could_be_codes(values):
        return [as_number, Input(f"{name} (text)", name, "text")]
    return [as_number]


def _is_named_an_id(values: pl.Series) -> bool:
    return values.dtype == pl.Int64 and bool(_NAME_OF_AN_ID.fullmatch(tidy_name(values.name)))


def _is_named_a_time(values: pl.Series) -> bool:
    named = values.dtype.is_numeric() and _NAME_OF_A_TIME.fullmatch(tidy_name(values.name))
    return bool(named) and (values > _EPOCH_SECONDS_FROM).all()


def _could_be_codes(column: pl.Series) -> bool:
    """Bins would merge values that recur, and they don't thin out smoothly from the low end, as counts do."""
    values = column.drop_nulls().to_numpy()
    counts = np.unique(values, return_counts=True)[1]
    if not _MOST_VALUES_FOR_BINS < len(counts) < len(values) / 3:
        return False
    low, middle, high = np.quantile(values, [0.01, 0.5, 0.99])
    # By chance alone, one count in a few hundred is three standard deviations from its neighbour.
    jumps = np.diff(counts) ** 2 > 9 * (counts[1:] + counts[:-1])
    return bool(middle - low > 0.2 * (high - low) or jumps.sum() > max(10, 0.03 * len(jumps)))


def bin_edges(numbers: Doubles, rows: int) -> Doubles:
    """Bins of about equal weight, more of them for more rows. An edge lies halfway between two values."""
    values, counts = np.unique(numbers[~np.isnan(numbers)], return_counts=True)
    bins = min(max(round(rows ** (1 / 3) / 2), 8), 100)
    halfway = values[:-1] / 2 + values[1:] / 2
    if len(values) <= max(bins, _MOST_VALUES_FOR_BINS):
        return np.unique(halfway)
    # Capped, a very common value such as zero doesn't use up the bins of all the others.
    weights = np.minimum(counts, counts.sum() / bins)
    bin_of_value = np.floor((np.cumsum(weights) - weights / 2) / weights.sum() * bins)
    return np.unique(halfway[np.diff(bin_of_value) > 0])
