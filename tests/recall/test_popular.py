import numpy as np
import pytest

from recsieve_recall.gate import Gate
from recsieve_recall.merge import pick
from recsieve_recall.routes.popular import Popular


@pytest.mark.parametrize("share", [0, 0.0005, 0.05, 1])
def test_the_hottest_matches_of_a_filter_are_found_anywhere_in_the_catalogue(share):
    random, items = np.random.default_rng(0), 20_000
    heat = random.zipf(1.5, items).astype(np.float32)  # with many ties
    showable, seen = random.random(items) < share, np.sort(np.argsort(-heat)[:30]).astype(np.int32)
    popular = Popular(np.zeros((items, 10), np.float32), np.ones(7), 0.0, heat, seen)
    gate = Gate(showable, seen, seen[:0])

    allowed = np.setdiff1d(np.flatnonzero(showable), seen)
    expected = allowed[np.argsort(-heat[allowed], kind="stable")][:50]
    assert pick(popular.hottest(gate, 50), gate, 50).items.tolist() == expected.tolist()
