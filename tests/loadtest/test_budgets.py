import pytest

from recsieve.loadtest.budgets import Budget
from recsieve_shared.errors import InputError


@pytest.mark.parametrize(
    ("text", "meaning"),
    [
        ("p99=20ms", ("overall", 99, 20)),
        ("P99.9 = 1.5 s", ("overall", 99.9, 1500)),
        ("rank:p50=800us", ("rank", 50, 0.8)),
        ("writes:max=1s", ("writes", 100, 1000)),
    ],
)
def test_a_budget_is_read(text, meaning):
    assert Budget.read(text)[1:] == meaning


@pytest.mark.parametrize("text", ["", "p99", "p99=20", "99=20ms", "p999=20ms", "p0=1ms", "p99=-1ms", "p99=1ms,p50=1ms"])
def test_an_unclear_budget_is_refused(text):
    with pytest.raises(InputError, match="--budget"):
        Budget.read(text)
