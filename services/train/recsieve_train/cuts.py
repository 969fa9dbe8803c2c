"""Where history is cut, so that what came before predicts what came after."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import polars as pl

from recsieve_recall.known.events import Events
from recsieve_shared.arrays import Flags, Ints
from recsieve_train.dataset import Dataset

WANTED_LISTS = 24_000

_WINDOW = 0.1  # the share of the events, or of a user's items, that follows a cut
_MOST_CUTS = 10
_MOST_TIMED_CUTS = 30  # one moment shows a few trends once, however many users there are
_EARLIEST_CUT = 0.3
_EVENTS_FITTED = 6_000_000  # over all cuts, so that large data has fewer
_HELD_OUT_SHARE, _MOST_HELD_OUT = 0.3, 5000  # of users, where there are no times


@dataclass(frozen=True)
class Cut:
    before: Flags  # [events], what the routes are fitted on
    after: Flags  # [events], what they should predict


@dataclass(frozen=True)
class Cuts:
    held_out: Cut
    training: list[Cut]  # latest first; none is labelled with a held-out event
    latest: list[Cut]  # these are, so the ranker learns from them only once it has been chosen and measured


def cuts_of(dataset: Dataset) -> Cuts:
    """Impressions may far outnumber what users did, so they have no say in where the cuts fall."""
    times = dataset.events.times[~dataset.impressions]
    most = max(_EVENTS_FITTED // len(times), 2)
    # Times that are missing, or bunched on a few instants such as the day of an import, can't be cut by.
    spread_out = times[int(len(times) * 0.5)] < times[int(len(times) * 0.75)] < times[int(len(times) * 0.9)]
    if spread_out:
        return _by_time(dataset.events.times, times, min(most, _MOST_TIMED_CUTS, len(times) // 2000 + 4))
    return _by_user(dataset, min(most, _MOST_CUTS))


def _by_time(times: np.ndarray, counted: np.ndarray, most: int) -> Cuts:
    """Windows that overlap. Events of one instant, such as a basket, stay on one side."""

    def cut(start: float) -> Cut:
        first = counted[int(len(counted) * start)]
        last = counted[int(len(counted) * (start + _WINDOW))] if start + _WINDOW < 0.999 else np.inf
        return Cut(times < first, (times >= first) & (times < last))

    last = 1 - 2 * _WINDOW
    step = min((last - _EARLIEST_CUT) / most, _WINDOW / 2)
    latest = [cut(1 - _WINDOW - back * step) for back in range(round(_WINDOW / step))]
    return Cuts(cut(1 - _WINDOW), [cut(last - back * step) for back in range(most)], latest)


def _by_user(dataset: Dataset, most: int) -> Cuts:
    """Each cut takes a block of rows from some of the users, and leaves the others whole."""
    random, events = np.random.default_rng(0), dataset.events
    users = np.flatnonzero(np.bincount(events.users[~dataset.impressions]))
    lots = np.zeros(len(dataset.user_ids))
    lots[users] = random.permutation(len(users)) / len(users)
    held_out_users = lots[events.users] < min(_HELD_OUT_SHARE, _MOST_HELD_OUT / len(users))
    blocks = np.zeros(len(events), np.int64)
    blocks[~dataset.impressions] = _blocks(events[~dataset.impressions], dataset, random)
    if dataset.impressions.any():
        blocks[dataset.impressions] = blocks[_next_actions(events.users, dataset.impressions)]
    hidden: Callable = np.less_equal if dataset.ordered else np.equal  # with an order, later blocks are future too

    def cut(chosen: Flags, block: int, labels: Flags | bool = True) -> Cut:
        return Cut(~(chosen & hidden(blocks, block)), chosen & (blocks == block) & labels)

    held_out = cut(held_out_users, 0)
    if not dataset.ordered:
        count = min(math.ceil(1.5 * WANTED_LISTS / len(users)) + 1, most)
        everyone = np.ones(len(events), bool)
        return Cuts(held_out, [cut(everyone, (block + 1) % 10, ~held_out.after) for block in range(count)], [])
    halves = [(lots * len(users)).round()[events.users] % 2 == half for half in range(2)]
    count = min(max(math.ceil(4 * WANTED_LISTS / len(users)), 2), most)
    return Cuts(held_out, [cut(halves[step % 2], step // 2, ~held_out.after) for step in range(count)], [])


def _blocks(events: Events, dataset: Dataset, random: np.random.Generator) -> np.ndarray:
    """Each event's tenth of its user's rows: counted back from the last, or drawn at random if there is no order."""
    rows = np.arange(len(events))
    owners, places = events.users, rows
    if not dataset.ordered and not dataset.rules.repeats:  # a user's events on one item stay together
        _, firsts, places = np.unique(events.pairs, return_index=True, return_inverse=True)
        owners, rows = owners[firsts], rows[: len(firsts)]
    order = np.lexsort((-rows if dataset.ordered else random.random(len(rows)), owners))
    counts = np.bincount(owners)
    back = np.empty(len(rows), np.int64)
    back[order] = rows - (np.cumsum(counts) - counts)[owners[order]]
    if dataset.ordered:
        return back // np.maximum(counts * _WINDOW, 1).astype(np.int64)[owners]
    return ((back + owners) % round(1 / _WINDOW))[places]


def _next_actions(users: Ints, impressions: Flags) -> np.ndarray:
    """For each impression, the row of its user's next event of another kind, or else of their last."""
    rows = pl.DataFrame({"user": users, "shown": impressions}).with_row_index("row")
    action = pl.when(~pl.col("shown")).then("row").backward_fill().forward_fill().over("user").fill_null(pl.col("row"))
    return rows.select(action.filter("shown")).to_series().to_numpy()
