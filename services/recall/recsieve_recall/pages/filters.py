"""Which items a filter lets through."""

import math
import re
import time
from collections import OrderedDict
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from recsieve_recall.known.attributes import Numbers, Words
from recsieve_recall.known.catalogue import Catalogue
from recsieve_recall.known.clock import DAY, Clock
from recsieve_recall.pages.stated import column_name, number_for
from recsieve_recall.tables.tally import NOTHING
from recsieve_shared.arrays import Doubles, Flags, Ints, Longs, grown
from recsieve_shared.errors import InputError
from recsieve_shared.kernel import kernel
from recsieve_shared.schemas.filter import Condition, Filter

_RELATIVE = re.compile(r"([-+][0-9]{1,9}(?:\.[0-9]+)?)([smhdw])")
_UNITS = {"s": 1, "m": 60, "h": 3600, "d": DAY, "w": 7 * DAY}
_BOUNDS: dict[str, Callable[[float], tuple[float, float]]] = {  # the least and the greatest value that passes
    "gt": lambda bound: (math.nextafter(bound, math.inf), math.inf),
    "gte": lambda bound: (float(bound), math.inf),
    "lt": lambda bound: (-math.inf, math.nextafter(bound, -math.inf)),
    "lte": lambda bound: (-math.inf, float(bound)),
}

_CACHE_BYTES = 64 << 20
_MOST_MASKS = 1024
_MOST_CHANGES = 100_000


class Clause(NamedTuple):
    """One part of a condition, with its values read as the column's type. None stands for a missing value."""

    field: str
    relation: str  # "in", "not", or one of _BOUNDS
    values: tuple


class _Mask(NamedTuple):
    flags: Flags
    items: int  # how many items it covers
    changes: int  # how many changes it has taken in


class Filters:
    """Masks are cached, and a cached one is brought up to date on the items that changed and no others."""

    def __init__(self, catalogue: Catalogue, clock: Clock) -> None:
        self._catalogue, self._clock = catalogue, clock
        self._masks: OrderedDict[tuple[Clause, ...], _Mask] = OrderedDict()
        self._changed: list[int] = []
        # Compiled before a request needs them.
        _has_any(NOTHING, np.empty((0, 2), np.int64), NOTHING, np.empty(0, bool), False)
        _within(NOTHING, np.empty(0), np.empty(0, bool), 0.0, 0.0)

    def required_column(self, field: str, where: str) -> str:
        name = column_name(self._catalogue.attributes, field)
        if name != "item_id" and name not in self._catalogue.attributes.columns:
            known = ", ".join(["item_id", *self._catalogue.attributes.columns])
            raise InputError(f"{where}.{field}: items have no such attribute; they have {known}")
        return name

    def read(self, conditions: Filter | None, where: str) -> tuple[Clause, ...]:
        clauses: list[Clause] = []
        for field, condition in (conditions or {}).items():
            name = self.required_column(field, where)
            try:
                clauses += self._clauses(name, condition)
            except ValueError as error:
                raise InputError(f"{where}.{field}: {error}") from error
        return tuple(clauses)

    def none_of(self, name: str, values: Sequence[Any]) -> Clause:
        return Clause(name, "not", tuple(self._value(self._column(name), value) for value in values))

    def matches(self, clauses: Sequence[Clause], items: Ints) -> Flags:
        passing = np.ones(len(items), bool)
        for clause in clauses:
            held = self._holds(clause, items)
            passing &= ~held if clause.relation == "not" else held
        return passing

    def mask(self, clauses: tuple[Clause, ...]) -> Flags | None:
        """A flag for each row of `catalogue.showable`, or None if there is no clause."""
        if not clauses:
            return None
        rows, items = len(self._catalogue.showable), len(self._catalogue.ids)
        cached = self._masks.pop(clauses, None)
        flags, covered, changes = cached or _Mask(np.zeros(rows, bool), 0, len(self._changed))
        flags = grown(flags, rows)
        if covered < items:
            flags[covered:items] = self.matches(clauses, np.arange(covered, items, dtype=np.int32))
        if changes < len(self._changed):
            stale = np.array(self._changed[changes:], np.int32)
            flags[stale] = self.matches(clauses, stale)
        if cached or not _is_long(clauses):
            self._masks[clauses] = _Mask(flags, items, len(self._changed))
        if len(self._masks) > _MOST_MASKS or len(self._masks) * rows > _CACHE_BYTES:
            self._masks.popitem(last=False)
        return flags[:rows]

    def note_change(self, item: int) -> None:
        if len(self._changed) >= _MOST_CHANGES:
            self._masks.clear()
            self._changed.clear()
        self._changed.append(item)

    def _column(self, name: str) -> Numbers | Words | None:
        """None for `item_id`."""
        return self._catalogue.attributes.columns.get(name)

    def _clauses(self, name: str, condition: Condition) -> list[Clause]:
        column = self._column(name)
        choices = {"in": condition.any_of, "not": condition.none_of}
        bounds = {relation: [bound] for relation in _BOUNDS if (bound := getattr(condition, relation)) is not None}
        if bounds and not isinstance(column, Numbers):
            raise ValueError("holds text, so it can be matched with a list or `not`, but not compared")
        return [
            Clause(name, relation, tuple(self._value(column, value) for value in values))
            for relation, values in (choices | bounds).items()
            if values is not None
        ]

    def _value(self, column: Numbers | Words | None, value: Any) -> str | float | None:
        if value is None:
            return None
        if not isinstance(column, Numbers):
            return str(value).strip() if column else str(value)
        relative = column.kind == "time" and _RELATIVE.fullmatch(str(value))
        return self._from_now(float(relative[1]) * _UNITS[relative[2]]) if relative else number_for(column, value)

    def _from_now(self, offset: float) -> float:
        """On the data's clock, and to the minute, so that a mask serves many requests."""
        clock = self._clock
        if clock.ticks:
            moment = float(np.interp(clock.now + offset / DAY, clock.days, clock.times)) + max(offset, 0)
        else:
            moment = time.time() + offset
        return moment // 60 * 60

    def _holds(self, clause: Clause, items: Ints) -> Flags:
        column = self._column(clause.field)
        stated = [value for value in clause.values if value is not None]
        missing_counts = len(stated) < len(clause.values)
        if column is None:
            return np.isin(items, self._catalogue.ids.known(stated))
        if isinstance(column, Words):
            wanted = np.zeros(len(column.words), bool)
            wanted[column.words.known(stated)] = True
            return _has_any(items, column.codes.spans, column.codes.values, wanted, missing_counts)
        if clause.relation in _BOUNDS:
            return _within(items, column.values, column.present, *_BOUNDS[clause.relation](stated[0]))
        values, present = column.at(items)
        return np.where(present, np.isin(values, stated), missing_counts)


def _is_long(clauses: Sequence[Clause]) -> bool:
    """Such a filter is seldom asked twice, and would take more memory than its mask."""
    return sum(len(str(value)) + 50 for clause in clauses for value in clause.values) > 10_000


@kernel
def _has_any(items: Ints, spans: Longs, codes: Ints, wanted: Flags, missing_counts: bool) -> Flags:
    found = np.empty(len(items), np.bool_)
    for place, item in enumerate(items):
        start, end = (spans[item, 0], spans[item, 1]) if item < len(spans) else (0, 0)
        found[place] = missing_counts and start == end
        for entry in range(start, end):
            found[place] |= wanted[codes[entry]]
    return found


@kernel
def _within(items: Ints, values: Doubles, present: Flags, least: float, greatest: float) -> Flags:
    found = np.zeros(len(items), np.bool_)
    for place, item in enumerate(items):
        if 0 <= item < len(values):
            found[place] = present[item] & (least <= values[item]) & (values[item] <= greatest)
    return found
