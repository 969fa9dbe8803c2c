"""The few highest of many scores, without sorting the rest."""

import numpy as np

from recsieve_shared.arrays import Flags, Floats, Ints
from recsieve_shared.kernel import unchecked_kernel

_BLOCK = 128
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


@unchecked_kernel
def top_flagged(scores: Floats, flags: Flags, most: int) -> Ints:
    """The places of at least the `most` highest flagged scores, in order. They lie in the `most` highest blocks."""
    bits, count = scores.view(np.int32), min(len(scores), len(flags))  # as integers, so that the loop vectorises
    peaks = np.zeros(-(-count // _BLOCK), np.int32)
    for block in range(len(peaks)):
        peak = np.int32(0)
        for place in range(np.uint64(block * _BLOCK), np.uint64(min((block + 1) * _BLOCK, count))):
            peak = max(peak, np.int32(bits[place] * np.int32(flags[place])))
        peaks[block] = peak
    best = top(peaks.view(np.float32), most)
    least = peaks[best[-1]] if len(best) and len(best) == most else 1

    places, found = np.empty(count + 1, np.int32), 0
    for block, peak in enumerate(peaks):
        for place in range(block * _BLOCK, min((block + 1) * _BLOCK, count) if peak >= least else 0):
            places[found] = place
            found += flags[place] & (bits[place] >= least)
    return places[:found]
