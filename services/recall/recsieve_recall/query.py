"""One request, as routes and features see it."""

from collections.abc import Sequence
from dataclasses import dataclass

from recsieve_recall.known.catalogue import Catalogue
from recsieve_recall.known.events import Events
from recsieve_recall.known.history import History
from recsieve_recall.known.people import People
from recsieve_shared.arrays import Floats, Ints


@dataclass(frozen=True)
class Query:
    user: int  # MISSING for a guest or a stranger
    history: History
    friends: Ints  # closest first
    closeness: Floats  # [friends, 1]
    tags: Sequence[str]  # those that the user has stated
    traits: Ints  # codes of the user's attributes
    context: Ints  # codes of the request's context
    recent: Ints  # the request's own recent items
    later: Events | None  # the user's events since training
    now: float  # the day
    catalogue: Catalogue
    people: People
