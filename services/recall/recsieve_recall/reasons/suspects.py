"""The things about a request that could have made a route offer an item, each with the queries that test it."""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from recsieve_recall.funnel import Funnel
from recsieve_recall.query import Query
from recsieve_shared.arrays import Flags, Ints
from recsieve_shared.rows import EMPTY, UNKNOWN, Field
from recsieve_shared.schemas.reasons import CauseKind

# A suspect costs each route that reads it up to two retrievals. Newer items and closer friends count for most.
_MOST_ITEMS, _MOST_FRIENDS, _MOST_TAGS = 40, 40, 16


class Suspect(NamedTuple):
    value: str  # an id, a tag or a name
    without: Query
    alone: Query


class Lineup(NamedTuple):
    """The suspects of one kind."""

    kind: CauseKind
    suspects: list[Suspect]
    without: Query  # with none of them


class Suspects:
    def __init__(self, funnel: Funnel, query: Query, page: Ints) -> None:
        self._funnel, self._query = funnel, query
        no_items, no_friends = np.zeros(len(query.history.items), bool), np.zeros(len(query.friends), bool)
        no_traits, no_context = _unknown(query.traits), _unknown(query.context)
        stranger = replace(_with_friends(query, no_friends), traits=no_traits, context=no_context, tags=[])
        self.nobody = _with_items(stranger, no_items)
        lineups = [
            Lineup("item", list(self._items()), _with_items(query, no_items)),
            Lineup("tag", list(self._tags(page)), replace(_with_items(query, no_items), tags=[])),
            Lineup("friend", list(self._friends()), _with_friends(query, no_friends)),
            Lineup("attribute", list(self._attributes()), replace(query, traits=no_traits)),
            Lineup("context", list(self._context()), replace(query, context=no_context)),
        ]
        self.lineups = [lineup for lineup in lineups if lineup.suspects]

    def _items(self) -> Iterator[Suspect]:
        query, items = self._query, self._query.history.items
        for item in items[:_MOST_ITEMS].tolist():
            alone = replace(self.nobody, history=query.history.only(items == item))
            yield Suspect(self._funnel.catalogue.ids[item], _with_items(query, items != item), alone)

    def _tags(self, page: Ints) -> Iterator[Suspect]:
        """Those that the page shares with the user. A tag is left out along with the user's items that have it."""
        query, attributes = self._query, self._funnel.catalogue.attributes

        def tags_of(items: Ints) -> list[list[str]]:
            return [attributes.get(item, "tags") or [] for item in items.tolist()]

        theirs = [{tag.casefold() for tag in tags} for tags in tags_of(query.history.items[:_MOST_ITEMS])]
        known = {tag.casefold() for tag in query.tags}.union(*theirs)
        shared = {tag.casefold(): tag for tags in tags_of(page) for tag in tags if tag.casefold() in known}
        for folded, tag in list(shared.items())[:_MOST_TAGS]:
            kept = np.ones(len(query.history.items), bool)
            kept[: len(theirs)] = [folded not in tags for tags in theirs]
            stated = [other for other in query.tags if other.casefold() != folded]
            yield Suspect(tag, replace(_with_items(query, kept), tags=stated), replace(self.nobody, tags=[tag]))

    def _friends(self) -> Iterator[Suspect]:
        query, friends = self._query, self._query.friends
        for friend in friends[:_MOST_FRIENDS].tolist():
            alone = replace(
                self.nobody, friends=friends[friends == friend], closeness=query.closeness[friends == friend]
            )
            yield Suspect(self._funnel.people.ids[friend], _with_friends(query, friends != friend), alone)

    def _attributes(self) -> Iterator[Suspect]:
        for name, without, alone in _field_by_field(self._funnel.traits.fields, self._query.traits):
            yield Suspect(name, replace(self._query, traits=without), replace(self.nobody, traits=alone))

    def _context(self) -> Iterator[Suspect]:
        for name, without, alone in _field_by_field(self._funnel.context.fields, self._query.context):
            yield Suspect(name, replace(self._query, context=without), replace(self.nobody, context=alone))


def _unknown(codes: Ints) -> Ints:
    return np.where(codes == EMPTY, codes, np.int32(UNKNOWN))


def _field_by_field(fields: tuple[Field, ...], codes: Ints) -> Iterator[tuple[str, Ints, Ints]]:
    """For each field that has a value: its name, the codes without it, and the codes with it alone."""
    owners = np.arange(len(fields)).repeat([field.slots for field in fields])
    for place, field in enumerate(fields):
        own = owners == place
        if (codes[own] > UNKNOWN).any():
            yield field.name, np.where(own, _unknown(codes), codes), np.where(own, codes, _unknown(codes))


def _with_items(query: Query, kept: Flags) -> Query:
    return replace(query, history=query.history.only(kept))


def _with_friends(query: Query, kept: Flags) -> Query:
    return replace(query, friends=query.friends[kept], closeness=query.closeness[kept])
