"""The frequent texts of a stream, in fixed memory."""

import numpy as np

from recsieve_shared.arrays import Ints, Longs
from recsieve_shared.kernel import kernel
from recsieve_shared.table.cells import HASH_BITS, NO_TAG

MOST_TEXTS = 1_000_000  # over all columns

_BUCKET = 8


class Counter:
    """Misra and Gries's summary, in buckets: a key that finds its bucket full wears down the weakest there.

    A count is never too high, and is exact until its bucket fills. A frequent key soon wins a place and keeps it.
    """

    def __init__(self, buckets: int = 1 << 20) -> None:
        self._keys = np.zeros((buckets, _BUCKET), np.int64)
        self._counts = np.zeros((buckets, _BUCKET), np.int32)

    def add(self, keys: Longs) -> None:
        _count(keys.ravel(), self._keys, self._counts)

    def frequent(self, least: int) -> tuple[Longs, Ints]:
        """The sorted keys that were met `least` times, and their ranks by frequency within their input, from 1."""
        kept = self._counts >= least
        keys, counts = self._keys[kept], self._counts[kept]
        if len(keys) > MOST_TEXTS:
            commonest = np.argpartition(-counts, MOST_TEXTS)[:MOST_TEXTS]
            keys, counts = keys[commonest], counts[commonest]
        order = np.argsort(keys)
        keys, counts = keys[order], counts[order]
        inputs = keys >> HASH_BITS
        ranks = np.empty(len(keys), np.int32)
        ranks[np.lexsort((-counts, inputs))] = np.arange(1, len(keys) + 1) - inputs.searchsorted(inputs)
        return keys, ranks


@kernel
def _count(stream: Longs, keys: Longs, counts: Ints) -> None:
    for key in stream:
        if key == NO_TAG:
            continue
        # The input's number is spread, or a text that many columns share would crowd one bucket.
        bucket, weakest = (key + (key >> HASH_BITS) * 7919) % len(keys), 0
        for place in range(_BUCKET):
            if keys[bucket, place] == key:
                counts[bucket, place] += 1
                break
            if counts[bucket, place] < counts[bucket, weakest]:
                weakest = place
        else:
            if counts[bucket, weakest]:
                counts[bucket, weakest] -= 1
            else:
                keys[bucket, weakest], counts[bucket, weakest] = key, 1
