"""The one rule on what may be shown. Every candidate passes through it, whatever its source."""

from typing import NamedTuple

import numpy as np

from recsieve_recall.tables.top import top
from recsieve_shared.arrays import Flags, Floats, Ints
from recsieve_shared.kernel import kernel, prefetch


class Gate(NamedTuple):
    showable: Flags  # [items]: in the catalogue, available, and within the request's filter
    seen: Ints  # sorted; the user's whole past, so it is searched and never copied
    excluded: Ints  # sorted

    def best(self, items: Ints, scores: Floats, most: int) -> Ints:
        """The places of the `most` items that may be shown and have the highest positive scores, best first."""
        return _best(items, scores, most, *self)

    def admitted(self, items: Ints) -> Ints:
        """The places of the items that may be shown, in order."""
        return self.best(items, np.ones(len(items), np.float32), len(items))


@kernel
def _best(items: Ints, scores: Floats, most: int, showable: Flags, seen: Ints, excluded: Ints) -> Ints:
    depth = most + min(len(seen) + len(excluded), most) + most // 4
    while True:
        places, kept = top(scores, depth), 0
        for place in places:
            prefetch(showable, items[place])
        for place in places:
            item = items[place]
            if _is_showable(showable, item) and not _in_sorted(seen, item) and not _in_sorted(excluded, item):
                places[kept] = place
                kept += 1
                if kept == most:
                    break
        if kept == most or len(places) < depth:
            return places[:kept]
        scores, depth = scores.copy(), depth * 4  # a filter is at work, or the user has seen much
        for place, item in enumerate(items):
            scores[place] *= _is_showable(showable, item)


@kernel
def _is_showable(showable: Flags, item: int) -> bool:
    return 0 <= item < len(showable) and showable[item]


@kernel
def _in_sorted(ordered: Ints, item: int) -> bool:
    low, size = 0, len(ordered)
    while size > 1:
        half = size // 2
        low += half * (ordered[low + half] <= item)
        size -= half
    return size == 1 and ordered[low] == item
