"""Lay scored candidates out on a page, under a scenario's pins, boosts and diversity rules."""

from collections import Counter
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from recsieve_recall.candidates import Candidates
from recsieve_recall.funnel import best_first
from recsieve_recall.gate import Gate
from recsieve_recall.known.catalogue import Catalogue
from recsieve_recall.pages.filters import Clause, Filters
from recsieve_shared.arrays import Floats, Ints
from recsieve_shared.settings.scenario import Scenario


class Placed(NamedTuple):
    item: int
    score: float
    routes: list[str]


def placed(candidates: Candidates, scores: Floats, places: np.ndarray) -> list[Placed]:
    routes = map(candidates.routes, places.tolist())
    return list(map(Placed, candidates.items[places].tolist(), scores[places].tolist(), routes))


class Layout:
    """One page, which begins after `shown` items. It may take several rounds of candidates to fill."""

    def __init__(self, scenario: Scenario, catalogue: Catalogue, filters: Filters, size: int, shown: int) -> None:
        self._catalogue, self._filters, self._size = catalogue, filters, size
        self._scenario = scenario
        self._boosts = [(filters.read(boost.filter, "scenario.boosts"), boost.factor) for boost in scenario.boosts]
        self._limits = {
            filters.required_column(rule.field, "scenario.diversity"): rule.at_most for rule in scenario.diversity
        }
        # A pin whose place has gone by, because the item couldn't be shown then, comes first.
        self._pins = {catalogue.ids.number(pin.item_id): max(pin.position - 1 - shown, 0) for pin in scenario.pins}
        self._pinned: list[tuple[int, Placed]] = []
        self._ranked: list[tuple[float, Placed]] = []
        self._counts: Counter[tuple[str, object]] = Counter()

    @property
    def room(self) -> int:
        return self._size - len(self._pinned) - len(self._ranked)

    def spoken_for(self) -> list[int]:
        """The items on this page, and those pinned to a later one."""
        placed = [entry.item for _, entry in (*self._pinned, *self._ranked)]
        return placed + [item for item, place in self._pins.items() if place >= self._size]

    def with_pins(self, candidates: Candidates, gate: Gate) -> Candidates:
        """A pinned item passes the gate like any other."""
        if not self._pins:
            return candidates
        pins = np.setdiff1d(list(self._pins), candidates.items).astype(np.int32)
        pins = pins[gate.admitted(pins)]
        sources = np.concatenate([candidates.sources, np.zeros_like(pins)])
        return replace(candidates, items=np.concatenate([candidates.items, pins]), sources=sources)

    def take(self, candidates: Candidates, scores: Floats) -> None:
        merits = self._boosted(candidates.items, scores)
        order = best_first(merits)
        if self._pins:
            pinned = np.isin(candidates.items[order], list(self._pins))
            for entry in placed(candidates, scores, order[pinned][: self.room]):
                self._counts.update(self._values(entry.item))
                self._pinned.append((self._pins[entry.item], entry))
            order = order[~pinned]
        chosen = order[self._diverse(candidates.items[order])] if self._limits else order[: self.room]
        self._ranked += zip(merits[chosen].tolist(), placed(candidates, scores, chosen), strict=True)

    def full_values(self) -> tuple[Clause, ...]:
        """Keeps out the items that a diversity rule has no more room for."""
        full = [(name, value) for (name, value), count in self._counts.items() if count >= self._limits[name]]
        return tuple(
            self._filters.none_of(name, [value for field, value in full if field == name]) for name in self._limits
        )

    def entries(self) -> list[Placed]:
        entries = [entry for _, entry in sorted(self._ranked, key=lambda ranked: -ranked[0])]
        for place, entry in sorted(self._pinned):
            entries.insert(place, entry)
        return entries

    def pinned_to(self, item: int) -> int | None:
        """The position that the scenario states for it."""
        return next((pin.position for pin in self._scenario.pins if pin.item_id == self._catalogue.ids[item]), None)

    def boost_of(self, item: int) -> float:
        return float(self._boosted(np.array([item], np.int32), np.ones(1, np.float32))[0])

    def crowded_out_by(self, item: int, score: float) -> str | None:
        """The field whose diversity rule turned the item away, if it would otherwise be on the page."""
        if not self.room and all(merit >= score * self.boost_of(item) for merit, _ in self._ranked):
            return None
        return next(
            (name for name, value in self._values(item) if self._counts[name, value] >= self._limits[name]), None
        )

    def _boosted(self, items: Ints, scores: Floats) -> Floats:
        if self._boosts and not scores.any():  # no ranker, so the boosts act on recall's order
            scores = np.reciprocal(np.arange(1, len(items) + 1, dtype=np.float32))
        for clauses, factor in self._boosts:
            scores = np.where(self._filters.matches(clauses, items), scores * np.float32(factor), scores)
        return scores

    def _diverse(self, items: Ints) -> list[int]:
        """The places of the first items that every rule has room for, which are counted in."""
        chosen: list[int] = []
        for place, item in enumerate(items.tolist()):
            if len(chosen) == self.room:
                break
            values = self._values(item)
            if all(self._counts[name, value] < self._limits[name] for name, value in values):
                self._counts.update(values)
                chosen.append(place)
        return chosen

    def _values(self, item: int) -> list[tuple[str, object]]:
        """Each of an item's tags counts, and a missing value doesn't."""
        held = ((name, self._catalogue.attributes.get(item, name)) for name in self._limits)
        listed = ((name, value if isinstance(value, list) else [value]) for name, value in held)
        return [(name, value) for name, values in listed for value in values if value is not None]
