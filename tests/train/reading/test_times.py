from datetime import UTC, date, datetime
from zoneinfo import ZoneInfo

import polars as pl
import pytest

from recsieve_shared.errors import InputError
from recsieve_train.reading import Dialect
from recsieve_train.reading.times import to_times

INSTANT = datetime(2025, 12, 31, 18, 5, tzinfo=UTC)
SECONDS = int(INSTANT.timestamp())
MIXABLE = [
    "2025-12-31T18:05:00Z",
    "2025-12-31 18:05:00",
    "2025-12-31T18:05",
    "2025-12-31T23:35:00.000+05:30",
    "2025-12-31 13:05:00 -0500",
    "2025-12-31 19:05:00+01",
    "2025-12-31 18:05:00 UTC",
    "2025/12/31 18:05",
    "31.12.2025 18:05",
    "31.12.25 18:05",
    "31-Dec-2025 18:05",
    "December 31, 2025 6:05 PM",
    "Wed, 31 Dec 2025 18:05:00 GMT",
    str(SECONDS),
    f"{SECONDS}.0",
    f"{SECONDS}000",
    f"{SECONDS}000000",
]


def times(values, **flags):
    return to_times(pl.Series("timestamp", values), Dialect(**flags)).to_list()


@pytest.mark.parametrize(
    "value",
    [
        *MIXABLE,
        "12/31/2025 6:05 PM",
        "31/12/2025 18:05",
        "20251231180500",
        "46022.753472",
        SECONDS,
        SECONDS * 10**3,
        SECONDS * 10**9,
        float(SECONDS),
        INSTANT.replace(tzinfo=None),
        INSTANT.astimezone(ZoneInfo("Asia/Tokyo")),
    ],
)
def test_each_form_is_the_same_instant(value):
    assert times([value, None]) == [INSTANT, None]


def test_forms_and_zones_may_be_mixed():
    assert set(times(MIXABLE)) == {INSTANT}


@pytest.mark.parametrize("value", ["2025-12-31", "31.12.2025", 20251231, date(2025, 12, 31)])
def test_a_date_is_its_midnight(value):
    assert times([value]) == [INSTANT.replace(hour=0, minute=0)]


def test_neighbouring_times_stay_apart():
    assert [time.microsecond for time in times([SECONDS * 1000 + 1, SECONDS * 1000 + 2])] == [1000, 2000]
    assert [time.microsecond for time in times([f"{SECONDS}.25", "2025-12-31T18:05:00.000001Z"])] == [250_000, 1]


def test_twelve_oclock_is_noon_or_midnight():
    assert [time.hour for time in times(["12/31/2025 12:05 AM", "12/31/2025 12:05 PM"])] == [0, 12]


def test_a_date_that_reads_both_ways_needs_the_flag():
    with pytest.raises(InputError, match=r"'03/04/2025' could have the day or the month first; add --date-order"):
        times(["01/01/2025", "03/04/2025"])
    assert times(["03/04/2025"], date_order="dmy")[0].month == 4
    assert times(["03/04/2025"], date_order="mdy")[0].month == 3


def test_one_date_settles_the_order_of_its_column():
    assert times(["03/04/2025", "13/04/2025"])[0].month == 4
    assert times(["03/04/2025", "03/13/2025"])[0].month == 3
    with pytest.raises(InputError, match="'03/13/2025' isn't a time"):
        times(["13/04/2025", "03/13/2025"])


@pytest.mark.parametrize("value", ["1.76720E+12", "2025-12-31 25:00", "2025-12-31 18:05 EST", 1e30, 2**64 - 1])
def test_what_is_no_exact_time_is_refused(value):
    with pytest.raises(InputError, match="timestamp"):
        times([value])
