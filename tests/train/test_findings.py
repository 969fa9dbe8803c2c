import re

import pytest

from tests.worlds import START, dataset_of, day, took

USUAL = [row for user in range(20) for row in took(f"u{user}", "a", "b")]


def test_a_tidy_shop_has_no_findings(dataset):
    assert dataset.notes == []


@pytest.mark.parametrize(
    ("events", "tables", "finding"),
    [
        (USUAL + took("crawler", *"ab" * 600), {}, "1 users look like bots.* 96.8% .* 'crawler' has 1,200"),
        (took("u", "a", "a", "a", "b", timestamp=START), {}, "2 events repeat the user, item, time and kind"),
        (
            took("u", "a", timestamp=START) + took("u", "b", timestamp=day(40_000)),
            {},
            "1 events are dated in the future",
        ),
        (took("u", "a", timestamp=START) + took("u", "b", timestamp=day(-19_786)), {}, "1 events are dated 1970-01-01"),
        (took("u", "9.78031E+12", "b"), {}, "1 item ids, such as '9.78031E.12', look rounded"),
        (took("u", *(f"12345678901234{n}000" for n in range(5))), {}, "5 item ids.* look rounded"),
        (
            took("u", "7", "12"),
            {"items": [{"item_id": "007"}, {"item_id": "12"}]},
            "'7' .* '007' only by leading zeros",
        ),
        (USUAL, {"users": [{"user_id": "u1"}, {"user_id": "U2"}]}, "'u2' .* 'U2' only by upper and lower case"),
        (USUAL, {"links": [{"user_id": "x", "friend_id": "y"}]}, "20 user ids in the events aren't in the links table"),
    ],
)
def test_what_is_suspect_is_named(events, tables, finding):
    (note,) = dataset_of(events, **tables).notes
    assert re.search(finding, note)


def test_repeats_without_times_long_ids_and_guests_are_not_suspect():
    events = took("u", "a", "a", *(f"12345678901234567{n}" for n in range(10))) + took("guest", "a")
    assert dataset_of(events, users=[{"user_id": "u"}]).notes == []
