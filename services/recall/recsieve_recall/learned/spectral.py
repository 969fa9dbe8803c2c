"""Vectors from who took what and from what items are about: the leading singular vectors of both at once."""

import numpy as np

from recsieve_recall.learned.terms import Terms
from recsieve_recall.learned.vectors import Vectors
from recsieve_recall.past import Past
from recsieve_recall.tables.strongest import summed
from recsieve_shared.arrays import Floats

_MOST_DIMENSIONS = 256
_MOST_NUMBERS = 64_000_000  # a large catalogue gets fewer dimensions
_TERM_WEIGHT = 0.7  # beside a user's 1
_POWER_STEPS = 3


def spectral_vectors(past: Past) -> Vectors:
    """A term counts as one more user, who took all the items that have it. That places items with few events."""
    root, terms = np.sqrt(past.popularity + 2), Terms.fit(past.catalogue.attributes, past.items)
    items, places = past.takers.entries()
    users = past.takers.values[places]
    holders, places = terms.of_items.entries()
    held, strengths = terms.of_items.values[places], terms.of_items.weights[places].sum(axis=1)
    weights = (
        _TERM_WEIGHT * strengths / np.sqrt(np.bincount(held, strengths) + 2)[held],
        past.taken.lengths[users] ** -0.5 / root[items],
    )
    rows, columns = np.concatenate([holders, items]), np.concatenate([held, len(terms.names) + users])
    shape = past.items, len(terms.names) + len(past.taken)
    known = np.flatnonzero(np.bincount(rows))
    by_item = summed(rows, columns, np.concatenate(weights, dtype=np.float32), shape)[known]
    by_column = by_item.T.tocsr()

    smaller_side = min(len(known), int(np.count_nonzero(past.taken.lengths)))
    dimensions = min(max(smaller_side // 16, 8), smaller_side, _MOST_DIMENSIONS, max(_MOST_NUMBERS // len(known), 32))
    basis = by_item @ np.random.default_rng(0).standard_normal((shape[1], dimensions), np.float32)
    for _ in range(_POWER_STEPS):
        basis = _orthonormal(by_item @ (by_column @ basis))
    vectors = np.zeros((past.items, basis.shape[1]), np.float32)
    vectors[known] = basis
    return Vectors.of(vectors, pull=1 / root, gain=root)


def _orthonormal(vectors: Floats) -> Floats:
    """The same span, strongest direction first. Through the Gram matrix, which is several times quicker than QR."""
    strengths, rotation = np.linalg.eigh((vectors.T @ vectors).astype(np.float64))
    real = np.flatnonzero(strengths > strengths[-1] * 1e-6)[::-1]
    return vectors @ (rotation[:, real] / np.sqrt(strengths[real])).astype(np.float32)
