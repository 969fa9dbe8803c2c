"""The data in a few lines, and what it would gain from more."""

from collections.abc import Iterator

import numpy as np
import polars as pl

from recsieve_recall.known.clock import DAY
from recsieve_train.dataset import Dataset
from recsieve_train.reading import Tables

_KINDS_SHOWN = 8
_FEWEST_RETURNING_USERS = 200
_SHARE_OF_REPEATS = 0.25


def overview(tables: Tables, dataset: Dataset) -> Iterator[str]:
    events, frame = dataset.events, tables.events
    users, items = np.bincount(events.users), np.bincount(events.items)
    yield f"{len(events):,} events of {np.count_nonzero(users):,} users on {np.count_nonzero(items):,} items"
    of_user, of_item = (np.median(counts[counts > 0]) for counts in (users, items))
    yield f"The median user has {of_user:g} events, and the median item {of_item:g}"
    if dataset.timed:
        yield f"From {frame['timestamp'][0]:%Y-%m-%d %H:%M} to {frame['timestamp'][-1]:%Y-%m-%d %H:%M} UTC"
    else:
        yield f"No times, and the order of each user's rows {'counts' if dataset.ordered else 'seems to mean nothing'}"
    if "event" in frame:
        counts = frame.group_by("event").len().sort("len", "event", descending=True).head(_KINDS_SHOWN)
        kinds = (f"{kind or 'none'} {count:,} (weight {dataset.rules.weight(kind):g})" for kind, count in counts.rows())
        yield f"Kinds: {', '.join(kinds)}"


def unlocks(tables: Tables, dataset: Dataset) -> Iterator[tuple[str, str]]:
    """What the data lacks, each with what it would bring. The routes say for themselves what they need."""
    events, items = dataset.events, pl.DataFrame() if tables.items is None else tables.items
    returning = np.count_nonzero(np.bincount(events.users[~dataset.impressions]) > 1)
    if returning < _FEWEST_RETURNING_USERS:
        yield f"more users with two events or more than these {returning:,}", "a learned ranker, and a measure of it"
    if not dataset.timed:
        yield "a timestamp", "trends, new items, and a test on the latest events"
    if "event" not in tables.events and "rating" not in tables.events:
        yield "an event column", "purchases that weigh more than views, and dislikes"
    if not dataset.impressions.any():
        yield "impressions", "a ranker that learns from what was shown and passed over"
    if items.width <= 1:
        yield "an items table with attributes", "filters, titles in answers, and items that have no events yet"
    elif dataset.timed and "created_at" not in items:
        yield "created_at in the items", "each item's true age, in place of that of its first event"
    unused = [name for account in tables.accounts if account.table == "events" for name in account.unused]
    if unused and not dataset.context.values:
        yield f"--context, if any of {', '.join(unused[:5])} is known when a list is asked for", "lists that suit it"
    if not dataset.rules.repeats and dataset.rules.seen is None and (share := _repeated(dataset)) > _SHARE_OF_REPEATS:
        yield f"--repeats, since {share:.0%} of the events return to an item", "lists with what a user has had before"


def _repeated(dataset: Dataset) -> float:
    """The share of events whose user had the item on an earlier day, or in an earlier row if there are no times."""
    events, taken = dataset.events, dataset.events.interest > 0
    pairs = events.pairs[taken]
    occasions = len(pairs)
    if dataset.timed:
        occasions = _distinct(pl.DataFrame([pairs, events.times[taken] // DAY]).hash_rows().to_numpy())
    return 1 - _distinct(pairs) / occasions


def _distinct(numbers: np.ndarray) -> int:
    """Sorting is many times quicker than `np.unique`."""
    return int(np.count_nonzero(np.diff(np.sort(numbers)))) + 1
