"""The few highest of many scores, without sorting the rest."""

import numpy as np

from recsieve_shared.arrays import Floats, Ints
from recsieve_shared.kernel import unchecked_kernel

_BUCKETS = 1024
_BUCKET_BITS = 18  # the bits of positive floats rise with their value, so this makes 32 buckets per halving


@unchecked_kernel
def top(scores: Floats, most: int) -> Ints:
    """The places of the `most` highest positive scores: highest first, and the earlier of equals first."""
    bits = scores.view(np.int32)
    peak = 0
    for place in range(len(bits)):
        peak = max(peak, bits[place])

    starts = np.zeros(_BUCKETS + 1, np.int32)
    for place in range(len(bits)):
        if bits[place] > 0:
            starts[min((peak - bits[place]) >> _BUCKET_BITS, _BUCKETS - 1) + 1] += 1
    buckets = 0
    while buckets < _BUCKETS and starts[buckets] < most:
        buckets += 1
        starts[buckets] += starts[buckets - 1]

    order = np.empty(starts[buckets], np.int32)
    for place in range(len(bits)):
        bucket = min((peak - bits[place]) >> _BUCKET_BITS, _BUCKETS - 1)
        if bucket < buckets and bits[place] > 0:
            order[starts[bucket]] = place
            starts[bucket] += 1

    for taken in range(1, len(order)):  # only within a bucket is anything out of order
        place, gap = order[taken], min(taken, most)
        while gap and bits[order[gap - 1]] < bits[place]:
            order[gap] = order[gap - 1]
            gap -= 1
        order[gap] = place
    return order[:most]
