"""Where history is cut, so that what came before predicts what came after."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from recsieve_shared.arrays import Flags
from recsieve_train.dataset import Dataset

WANTED_LISTS = 24_000

_WINDOW = 0.1  # the share of the events, or of a user's items, that follows a cut
_MOST_CUTS = 10
_EVENTS_FITTED = 6_000_000  # over all cuts, so that large data has fewer
_HELD_OUT_SHARE, _MOST_HELD_OUT = 0.3, 5000  # of users, where there are no times


@dataclass(frozen=True)
class Cut:
    before: Flags  # [events], what the routes are fitted on
    after: Flags  # [events], what they should predict


def cuts_of(dataset: Dataset) -> tuple[Cut, list[Cut]]:
    """The held-out cut, and the training cuts, latest first. No training cut is labelled with a held-out event."""
    most = min(max(_EVENTS_FITTED // len(dataset.events), 2), _MOST_CUTS)
    times = dataset.events.times
    spread_out = times[int(len(times) * 0.5)] < times[int(len(times) * 0.75)] < times[int(len(times) * 0.9)]
    return _by_time(times, most) if spread_out else _by_user(dataset, most)


def _by_time(times: np.ndarray, most: int) -> tuple[Cut, list[Cut]]:
    """Windows that overlap by half. Events of one instant, such as a basket, stay on one side."""

    def cut(start: float) -> Cut:
        first = times[int(len(times) * start)]
        last = times[int(len(times) * (start + _WINDOW))] if start + _WINDOW < 0.999 else np.inf
        return Cut(times < first, (times >= first) & (times < last))

    return cut(1 - _WINDOW), [cut(1 - 2 * _WINDOW - step * _WINDOW / 2) for step in range(most)]


def _by_user(dataset: Dataset, most: int) -> tuple[Cut, list[Cut]]:
    """Each cut takes a block of rows from some of the users, and leaves the others whole."""
    random, events = np.random.default_rng(0), dataset.events
    users = np.unique(events.users)
    lots = np.zeros(len(dataset.user_ids))
    lots[users] = random.permutation(len(users)) / len(users)
    held_out_users = lots[events.users] < min(_HELD_OUT_SHARE, _MOST_HELD_OUT / len(users))
    blocks = _blocks(dataset, random)
    hidden: Callable = np.less_equal if dataset.ordered else np.equal  # with an order, later blocks are future too

    def cut(chosen: Flags, block: int, labels: Flags | bool = True) -> Cut:
        return Cut(~(chosen & hidden(blocks, block)), chosen & (blocks == block) & labels)

    held_out = cut(held_out_users, 0)
    if not dataset.ordered:
        count = min(math.ceil(1.5 * WANTED_LISTS / len(users)) + 1, most)
        return held_out, [cut(np.ones(len(events), bool), (block + 1) % 10, ~held_out.after) for block in range(count)]
    halves = [(lots * len(users)).round()[events.users] % 2 == half for half in range(2)]
    count = min(max(math.ceil(4 * WANTED_LISTS / len(users)), 2), most)
    return held_out, [cut(halves[step % 2], step // 2, ~held_out.after) for step in range(count)]


def _blocks(dataset: Dataset, random: np.random.Generator) -> np.ndarray:
    """Each event's tenth of its user's rows: counted back from the last, or drawn at random if there is no order."""
    events = dataset.events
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
