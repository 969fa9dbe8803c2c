"""A table with a row for each item: its votes over several spans of time, and what a ranker is told of them."""

import numpy as np

from recsieve_recall.known.history import DAYS_SINCE_LAST
from recsieve_shared.arrays import Doubles, Flags, Floats, Ints
from recsieve_shared.kernel import kernel, prefetch

# In the last count a user's vote is shared among their items, so it shows what newcomers take.
SPANS = ("6h", "1d", "4d", "16d", "64d", "ever", "newcomers")
HALF_LIVES = np.array([0.25, 1, 4, 16, 64, np.inf, 8])  # days
COUNTS = len(SPANS)
USERS, RETURNS, LAST_DAY = range(COUNTS, COUNTS + 3)  # the columns after the counts
WIDTH = LAST_DAY + 1

TREND_COLUMNS = (
    *SPANS,
    *("rise_1d", "rise_4d", "rise_16d"),
    *("users", "returns", "idle_days", "age_days"),
    *("users_for_user", "age_for_user", "unmet"),
)
LEAST_HEAT = np.float32(1e-20)

_NEWCOMERS = SPANS.index("newcomers")


@kernel
def add_votes(
    items: Ints, interest: Floats, days: Floats, casual: Doubles, returning: Flags, table: Floats, totals: Doubles
) -> None:
    for event, item in enumerate(items):
        for count, half_life in enumerate(HALF_LIVES):
            vote = interest[event] * np.exp2(max(days[event] / half_life, -60))
            vote *= casual[event] if count == _NEWCOMERS else 1
            table[item, count] += vote
            totals[count] += vote
        table[item, RETURNS if returning[event] else USERS] += 1


@kernel
def reheat(items: Ints, table: Floats, totals: Doubles, heat: Floats) -> Ints:
    """Sets the heat of the sorted `items` to their mean share of the counts. Returns each of them once."""
    distinct, found = np.empty_like(items), 0
    for item in items:
        prefetch(table, item)
    for item in items:
        if not found or item != distinct[found - 1]:
            distinct[found], shares = item, 0.0
            found += 1
            for count in range(COUNTS):
                shares += table[item, count] / totals[count]
            heat[item] = shares / COUNTS + LEAST_HEAT
    return distinct[:found]


@kernel
def trend_evidence(
    items: Ints, table: Floats, totals: Doubles, born: Floats, now: float, seeds: Ints, habits: Floats
) -> Floats:
    """[items, TREND_COLUMNS]"""
    for item in items:
        prefetch(table, item)
        prefetch(table, item + 1)  # a row may straddle two cache lines
        prefetch(born, item)
    usual_users = usual_age = 0.0  # the geometric means over the user's items, ages as they were when taken
    for place, seed in enumerate(seeds):
        usual_users += np.log1p(table[seed, USERS]) / len(seeds)
        usual_age += np.log1p(max(now - habits[place, DAYS_SINCE_LAST] - born[seed], 0)) / len(seeds)
    per_users, per_age = (np.exp(-usual_users), np.exp(-usual_age)) if len(seeds) else (0.0, 0.0)
    away = habits[0, DAYS_SINCE_LAST] if len(seeds) else 1e4

    evidence = np.empty((len(items), len(TREND_COLUMNS)), np.float32)
    for place, item in enumerate(items):
        known, shares, derived = table[item], evidence[place, :COUNTS], evidence[place, COUNTS:]
        for count in range(COUNTS):
            shares[count] = known[count] / totals[count]
        for count in range(1, 4):
            derived[count - 1] = (shares[count] + 1e-4) / (shares[count + 1] + 1e-4)  # the rises
        users, age = known[USERS], max(now - born[item], 0)
        derived[3] = users
        derived[4] = known[RETURNS] / (users + 3)
        derived[5] = max(now - known[LAST_DAY], 0) if users else age  # idle_days
        derived[6] = age
        derived[7] = (1 + users) * per_users  # users_for_user
        derived[8] = (1 + age) * per_age  # age_for_user
        derived[9] = away / (away + age + 0.1)  # unmet: above a half if the item is newer than the user's last visit
    return evidence
