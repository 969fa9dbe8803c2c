"""What is suspect in data that could be read. `check` and `train` both print it."""

from collections.abc import Iterator

import numpy as np
import polars as pl

from recsieve_recall.known.events import Events
from recsieve_shared.arrays import Flags, Ints

_BOT_EVENTS, _BOT_TIMES_USUAL = 1000, 20  # a bot has over so many events, and so many times a heavy user's
_HEAVY_USER = 0.9  # the quantile
_LEAST_SHARE_UNKNOWN = 0.5
_IDS_COMPARED = 1000
# A spreadsheet keeps 15 digits of a number, and shows a long one as 1.23457E+11.
_SCIENTIFIC = r"^[0-9]([.,][0-9]+)?E\+[0-9]{2}$"
_LONG, _CUT_TO_15_DIGITS = r"^[1-9][0-9]{15,}$", r"^[0-9]{15}0+$"
_FEWEST_CUT_IDS = 5

_DAMAGE = {
    "leading zeros, which a spreadsheet strips": pl.element().str.strip_chars_start("0"),
    "upper and lower case": pl.element().str.to_lowercase(),
    "a .0, from being stored as a float": pl.element().str.strip_suffix(".0"),
}


def bots(users: Ints, user_ids: pl.Series) -> Iterator[str]:
    counts = np.bincount(users)
    heavy = np.quantile(counts[counts > 0], _HEAVY_USER, method="lower")
    if (suspects := counts[counts > max(_BOT_EVENTS, _BOT_TIMES_USUAL * heavy)]).any():
        yield (
            f"{len(suspects):,} users look like bots or shared accounts, and made {suspects.sum() / len(users):.1%} of "
            f"the events; {user_ids[int(counts.argmax())]!r} has {counts.max():,}, and nine users in ten have "
            f"{heavy:,} or fewer. Each counts as no more than a heavy user in what others are shown"
        )


def duplicates(frame: pl.DataFrame, events: Events) -> Iterator[str]:
    """Without times, a repeated row is a repeated event."""
    if "timestamp" not in frame:
        return
    rows = frame.drop("user_id", "item_id").with_columns(user_id=events.users, item_id=events.items)
    hashes = np.sort(rows.hash_rows().to_numpy())
    if repeats := np.count_nonzero(hashes[1:] == hashes[:-1]):
        yield (
            f"{repeats:,} events repeat the user, item, time and kind of another, and each counts; "
            "if they were logged twice, remove them or give an event_id column"
        )


def placeholder_times(times: np.ndarray) -> Iterator[str]:
    if 0 < (zeros := np.count_nonzero(times == 0)) < len(times) and times[-1] > 1e9:
        yield f"{zeros:,} events are dated 1970-01-01, as a time of 0 is; they count as the oldest"


def rounded_ids(name: str, ids: pl.Series) -> Iterator[str]:
    long = ids.filter(ids.str.contains(_LONG))
    cut = long.filter(long.str.contains(_CUT_TO_15_DIGITS))
    rounded = ids.filter(ids.str.contains(_SCIENTIFIC))
    if len(cut) == len(long) >= _FEWEST_CUT_IDS:
        rounded = pl.concat([rounded, cut])
    if len(rounded):
        yield (
            f"{len(rounded):,} {name} ids, such as {rounded[0]!r}, look rounded by a spreadsheet, which merges "
            "different ones; export the column again as text"
        )


def unlisted_items(item_ids: pl.Series, listed: int, items: Ints) -> Iterator[str]:
    """The first `listed` ids are those of the items table."""
    if unlisted := len(item_ids) - listed:
        yield (
            f"{unlisted:,} item ids in the events aren't in the items table, and aren't shown; they have "
            f"{np.count_nonzero(items >= listed):,} events, and {mismatch(item_ids[listed:], item_ids[:listed])}"
        )


def strangers(table: str, user_ids: pl.Series, in_table: Ints, in_events: Ints) -> Iterator[str]:
    """A table may well leave out guests, or list users who have done nothing, but it is suspect if it does both."""
    described, active = (_among(users, len(user_ids)) for users in (in_table, in_events))
    idle, unknown = user_ids.filter(described & ~active), user_ids.filter(active & ~described)
    if len(idle) and len(unknown):
        few_join = min(len(idle) / described.sum(), len(unknown) / active.sum()) > _LEAST_SHARE_UNKNOWN
        if few_join or _damage(unknown, idle):
            yield (
                f"{len(unknown):,} user ids in the events aren't in the {table} table, and {len(idle):,} there have no "
                f"event; {mismatch(unknown, idle)}"
            )


def mismatch(in_events: pl.Series, in_table: pl.Series) -> str:
    """An example of ids that don't join, with the cause if it is a usual one."""
    return _damage(in_events, in_table) or f"the first is {in_events[0]!r}"


def _damage(in_events: pl.Series, in_table: pl.Series) -> str | None:
    in_events = in_events.head(_IDS_COMPARED)
    for cause, undo in _DAMAGE.items():
        ours, theirs = (ids.implode().list.eval(undo).explode() for ids in (in_events, in_table))
        if len(alike := theirs.is_in(ours.implode()).arg_true()):
            ours_place = ours.index_of(theirs[alike[0]]) or 0
            return f"{in_events[ours_place]!r} differs from the table's {in_table[alike[0]]!r} only by {cause}"
    return None


def _among(users: Ints, count: int) -> Flags:
    marked = np.zeros(count, bool)
    marked[users] = True
    return marked
