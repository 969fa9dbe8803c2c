"""No test here needs anything to be quick: a busy machine only lengthens delays."""

import time

import httpx
import numpy as np

from recsieve.loadtest import generator
from recsieve.loadtest.budgets import Budget
from recsieve.loadtest.connection import Target
from recsieve.loadtest.generator import Request, send
from recsieve.loadtest.summary import Summary


def run(server, rate, seconds, timeout=30, watch=None):
    target = Target(httpx.URL(server.url), "key")
    return send(target, [Request(target.post(b"/v1/recommend", {}))], rate, seconds, timeout, watch)


def test_a_stall_shows_in_every_request_that_was_due_during_it(mock):
    record = run(mock(at={20: "stall"}), rate=100, seconds=1.5)
    assert record.settled == len(record) == 150
    assert (record.delays > 500).sum() >= 49  # a closed loop would have seen one
    summary = Summary.of(record, [Budget.read("p90=500ms")])
    assert (summary.passed, summary.failures, summary.bottleneck) == (False, {}, None)


def test_a_wait_for_a_connection_counts_too(mock, monkeypatch):
    monkeypatch.setattr(generator, "MOST_CONNECTIONS", 8)
    record = run(mock(at={0: "stall"}), rate=100, seconds=0.5)
    assert record.queued > 0
    assert not record.failures
    assert (record.delays >= 1000 - 10 * np.arange(50) - 1).sum() >= 42  # a few may have overtaken the first


def test_no_request_leaves_before_it_is_due(mock):
    server, started = mock(), time.monotonic()
    record = run(server, rate=50, seconds=0.5)
    assert time.monotonic() - started >= 0.48
    assert (record.late >= 0).all()
    assert (record.delays >= record.late).all()


def test_each_way_of_failing_is_named_and_the_run_goes_on(mock):
    orders = ["refuse", "refuse", "degrade", "proxy", "hang up", "garble", "ignore"]
    record = run(mock(at=dict(enumerate(orders))), rate=100, seconds=0.2, timeout=1.5)
    assert record.failures == {
        "503: <script>overloaded</script>": 2,
        "502: not an answer of recsieve's": 1,
        "the connection ended with no answer": 2,
        "no answer in 1.5 s": 1,
    }
    assert record.degraded == {"ranker": 1}
    delays = Summary.of(record, []).times["overall"]
    assert delays.count == 15  # the quick failures are left out, and the slow one isn't
    assert delays.max >= 1500


def test_a_server_may_close_its_connections(mock):
    record = run(mock(most=2), rate=200, seconds=0.3)
    assert (record.settled, record.failures) == (60, {})


def test_a_service_that_dies_fails_the_rest_and_misses_the_budget(mock):
    server = mock()
    server.kill()
    summary = Summary.of(run(server, rate=100, seconds=0.1), [Budget.read("p99=1s")])
    assert summary.failures == {"no connection: Connection refused": 10}
    assert [(verdict.measured, verdict.kept) for verdict in summary.budgets] == [(None, False)]


def test_a_generator_that_is_held_up_says_so(mock):
    record = run(mock(), rate=100, seconds=1.5, watch=lambda *_: time.sleep(0.7))
    assert "late" in Summary.of(record, []).bottleneck
