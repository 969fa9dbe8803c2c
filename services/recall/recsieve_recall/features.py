"""What the ranker is told about a request and its candidates: one code for training and for serving.

It is given evidence and not identities, and nothing that depends on which other items are asked about.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self

import numpy as np

from recsieve_recall.known.attributes import Numbers
from recsieve_recall.known.history import DAYS_SINCE_FIRST, DAYS_SINCE_LAST, EVENTS, LAST_SEASON, LAST_WEEK
from recsieve_recall.known.traits import Traits
from recsieve_recall.past import Past
from recsieve_recall.query import Query
from recsieve_recall.routes import ROUTES
from recsieve_recall.routes.route import Offer
from recsieve_recall.tables.columns import side_by_side
from recsieve_shared.arrays import Doubles, Flags, Floats, Ints
from recsieve_shared.kernel import kernel, prefetch
from recsieve_shared.rows import EMPTY, Field, Rows, Schema, Side

HISTORY_PLACES = 20

_REQUEST_NUMBERS = ("items", "visits", "friends", "interest", "last_week", "last_season", "days_away", "days_known")
_MOST_QUANTITIES = 8


@dataclass(frozen=True)
class Quantity:
    """A numeric attribute of items, such as a price or a year."""

    name: str
    middle: float
    spread: float


@dataclass(frozen=True)
class Features:
    traits: Traits  # of items
    quantities: tuple[Quantity, ...]
    schema: Schema
    used: Ints  # the places of the schema's item numbers among all that there are

    @classmethod
    def fit(cls, past: Past, routes: list[str], only: tuple[str, ...] | None = None) -> Self:
        """`only` narrows the item numbers to those that training found worth their time."""
        attributes = past.catalogue.attributes
        traits, quantities = Traits.choose(attributes, numbers=False), []
        for name, column in attributes.columns.items():
            if isinstance(column, Numbers) and name not in ("available", "created_at") and column.present.any():
                low, middle, high = np.quantile(
                    column.values[column.present].clip(-1e30, 1e30), [0.1, 0.5, 0.9]
                ).tolist()
                quantities.append(Quantity(name, middle, high - low or 1.0))
        del quantities[_MOST_QUANTITIES:]

        names = [f"{route}.{column}" for route in routes for column in ROUTES[route].columns]
        names += [f"attribute.{quantity.name}{view}" for quantity in quantities for view in ("", " for user")]
        item = Side(only or tuple(names), (Field("item_id", past.items + 1, identity=True), *traits.fields))
        request_fields = _named_apart((*past.traits.fields, *past.context.fields), item.fields)
        schema = Schema(Side(_REQUEST_NUMBERS, request_fields), item, HISTORY_PLACES)
        used = np.array([names.index(name) for name in item.numbers], np.int32)
        return cls(traits, tuple(quantities), schema, used)

    def describe(self, query: Query, offers: Mapping[str, Offer], items: Ints, *, history: bool) -> Rows:
        seeds, attributes = query.history.seeds, query.catalogue.attributes
        blocks = [offer.evidence(items) for offer in offers.values()]
        for quantity in self.quantities:
            column = attributes.columns[quantity.name]
            assert isinstance(column, Numbers)
            blocks.append(_beside_usual(column.values, column.present, items, seeds, quantity.middle, quantity.spread))

        codes = self._codes(query, items)
        places = np.full((HISTORY_PLACES if history else 0, codes.shape[1]), EMPTY, np.int32)
        if history and len(seeds):
            latest = seeds[:HISTORY_PLACES][::-1].copy()
            places[-len(latest) :] = self._codes(query, latest)
        return Rows(
            request_numbers=_activity(query.history.habits, query.history.visits, len(query.friends)),
            request_codes=np.concatenate([query.traits, query.context])[None],
            history=places[None],
            numbers=side_by_side(blocks, self.used)[None],
            codes=codes[None],
        )

    def _codes(self, query: Query, items: Ints) -> Ints:
        codes = self.traits.codes(query.catalogue.attributes, items, leading=1)
        codes[:, 0] = items + 1
        return codes


def _named_apart(fields: tuple[Field, ...], others: tuple[Field, ...]) -> tuple[Field, ...]:
    """Where users and items both have `tags`, the request's are `user_tags`."""
    taken, named = {field.name for field in others}, []
    for field in fields:
        name = field.name
        while name in taken:
            name = f"user_{name}"
        taken.add(name)
        named.append(Field(name, field.size, field.slots, field.ordered))
    return tuple(named)


@kernel
def _activity(habits: Floats, visits: int, friends: int) -> Floats:
    """[1, the request's numbers]. How lately and how often a user came says how soon they will be back."""
    interest = week = season = known = np.float32(0)
    for item in range(len(habits)):
        interest += habits[item, EVENTS]
        week += habits[item, LAST_WEEK]
        season += habits[item, LAST_SEASON]
        known = max(known, habits[item, DAYS_SINCE_FIRST])
    away = habits[0, DAYS_SINCE_LAST] if len(habits) else 0
    numbers = np.empty((1, 8), np.float32)
    numbers[0, 0], numbers[0, 1], numbers[0, 2], numbers[0, 3] = len(habits), visits, friends, interest
    numbers[0, 4], numbers[0, 5], numbers[0, 6], numbers[0, 7] = week, season, away, known
    return numbers


@kernel
def _beside_usual(values: Doubles, present: Flags, items: Ints, seeds: Ints, middle: float, spread: float) -> Floats:
    """Each item's value, and how far above the mean of the user's own items it is, from -1 to 1."""
    for item in items:
        prefetch(values, item)
        prefetch(present, item)
    total, count = 0.0, 0
    for seed in seeds:
        if seed < len(values) and present[seed]:
            total, count = total + min(max(values[seed], -1e30), 1e30), count + 1
    usual = total / count if count else middle
    numbers = np.zeros((len(items), 2), np.float32)
    for place, item in enumerate(items):
        value = values[item] if item < len(values) and present[item] else middle
        numbers[place, 0] = min(max((value - middle) / spread, -1e6), 1e6)
        numbers[place, 1] = (value - usual) / (abs(value - usual) + spread) if count else 0
    return numbers
