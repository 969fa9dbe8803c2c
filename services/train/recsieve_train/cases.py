"""A user's request at a cut, with what that user went on to do."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from recsieve_recall.funnel import Funnel
from recsieve_recall.gate import Gate
from recsieve_recall.known.events import Events
from recsieve_recall.query import Query
from recsieve_recall.tables.ragged import Ragged
from recsieve_shared.arrays import Flags, Ints, in_sorted
from recsieve_shared.rows import UNKNOWN
from recsieve_shared.vocabulary import MISSING

_GUESTS = 0.03
_WITHOUT_CONTEXT = 0.3


@dataclass(frozen=True)
class Case:
    query: Query
    gate: Gate
    wanted: Ints  # what the user took afterwards, less what the rule on repeats would hide; sorted
    shown: Ints  # the items of the user's impressions afterwards


def cases_of(
    funnel: Funnel, after: Events, impressions: Flags | None = None, seed: int | None = None
) -> Iterator[Case]:
    """One case for each user who took something after the cut, in a random order.

    Training gives a `seed`. Then some are asked as guests and some without context, because both are served.
    """
    random, liked = np.random.default_rng(seed or 0), after[after.liked]
    users, firsts = np.unique(liked.users, return_index=True)
    wanted = Ragged.of_pairs(liked.pairs, users.max(initial=-1) + 1)
    shown = Ragged.of_pairs(after.pairs[:0] if impressions is None else after.pairs[impressions], len(wanted))
    for place in random.permutation(len(users)):
        user, context = int(users[place]), liked.context[firsts[place]]
        guest, blind = random.random(2) < ((0, 0) if seed is None else (_GUESTS, _WITHOUT_CONTEXT))
        query = funnel.query_by_number(MISSING if guest else user, np.full_like(context, UNKNOWN) if blind else context)
        gate = funnel.gate(query)
        new = wanted[user][~in_sorted(gate.seen, wanted[user])]
        if len(new):
            yield Case(query, gate, new, shown[user])
