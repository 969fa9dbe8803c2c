from types import SimpleNamespace

import pytest

from recsieve.loadtest.search import best_of, search


def service(fails_above, degrades_above=float("inf")):
    return lambda rate: SimpleNamespace(rate=rate, passed=rate <= fails_above, degraded=rate > degrades_above)


@pytest.mark.parametrize("limit", [3, 47, 300, 301, 1234, 20_000])
def test_the_search_ends_within_a_tenth_of_the_limit(limit):
    assert limit / 1.1 <= best_of(search(service(limit), 300, 1e6)).rate <= limit


def test_a_rate_with_degraded_answers_does_not_hold():
    assert 450 < best_of(search(service(5000, degrades_above=500), 300, 1e6)).rate <= 500


def test_the_search_stops_at_either_end():
    assert [run.rate for run in search(service(0), 4, 1e6)] == [4, 2, 1]
    assert [run.rate for run in search(service(1e9), 300, 1000)] == [300, 600, 1000]
