"""What a request, its scenario and its cursor together allow on a page."""

from collections.abc import Mapping, Sequence

import numpy as np

from recsieve_recall.gate import Gate
from recsieve_recall.live.model import LiveFunnel
from recsieve_recall.pages.cursor import read_cursor
from recsieve_recall.pages.filters import Clause
from recsieve_recall.query import Query
from recsieve_shared.errors import InputError
from recsieve_shared.schemas.lists import ListRequest
from recsieve_shared.settings.scenario import Scenario

_PLAIN = Scenario()


class Selection:
    def __init__(
        self, live: LiveFunnel, request: ListRequest, scenario: str | None, scenarios: Mapping[str, Scenario]
    ) -> None:
        """`scenario` is the one that the request names, unless an experiment has chosen another."""
        self._live, self._request = live, request
        self.scenario = _named(scenario, scenarios)
        self.shown = read_cursor(request.cursor)
        self.request_clauses = live.filters.read(request.filter, "filter")
        self.clauses = self.request_clauses + live.filters.read(self.scenario.filter, "scenario.filter")

    def gate(self, query: Query, without: Sequence[int] = (), narrowed: tuple[Clause, ...] = ()) -> Gate:
        funnel, request = self._live.funnel, self._request
        mask = self._live.filters.mask(self.clauses + narrowed)
        gate = funnel.gate(query, request.exclude or (), request.exclude_seen, mask)
        if not (len(self.shown) or without):
            return gate
        excluded = [gate.excluded, self._live.checksums.items(self.shown), np.array(without, np.int32)]
        return gate._replace(excluded=np.sort(np.concatenate(excluded)))

    def why_short(self, query: Query, found: int) -> str:
        """Follows the catalogue down to the page."""
        gate = self.gate(query)
        matching = np.flatnonzero(gate.showable).astype(np.int32)
        allowed = len(gate.admitted(matching))
        counts = [f"items available: {self._live.funnel.catalogue.showable.sum():,}"]
        if self.clauses:
            counts.append(f"matching the filter: {len(matching):,}")
        if allowed < len(matching):
            counts.append(f"not seen, disliked, excluded or on an earlier page: {allowed:,}")
        if found < allowed:
            counts.append(f"within the scenario's rules: {found:,}")
        return "; ".join(counts)


def _named(name: str | None, scenarios: Mapping[str, Scenario]) -> Scenario:
    if name is None:
        return _PLAIN
    if name not in scenarios:
        raise InputError(f"scenario: there is none named {name!r}; the settings have {', '.join(scenarios) or 'none'}")
    return scenarios[name]
