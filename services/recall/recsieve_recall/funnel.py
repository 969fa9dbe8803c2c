"""A trained recommender, less its ranker: user state → routes → merge → features → ranker → page."""

import logging
import math
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Annotated, Any, NamedTuple, Protocol

import numpy as np
from pydantic import Field, PlainValidator

from recsieve_recall.candidates import Candidates
from recsieve_recall.features import Features
from recsieve_recall.gate import Gate
from recsieve_recall.known.catalogue import Catalogue
from recsieve_recall.known.clock import Clock
from recsieve_recall.known.context import Context
from recsieve_recall.known.events import NO_EVENTS, Event, EventRules, Events
from recsieve_recall.known.people import People
from recsieve_recall.known.traits import Traits
from recsieve_recall.merge import Quota, merge, pick
from recsieve_recall.query import Query
from recsieve_recall.routes import ROUTES
from recsieve_recall.routes.popular import Popular
from recsieve_recall.routes.route import Offer, Route
from recsieve_recall.tables.tally import NOTHING
from recsieve_shared import limits
from recsieve_shared.arrays import Flags, Floats, Ints
from recsieve_shared.artifact import rebuild
from recsieve_shared.rows import Rows
from recsieve_shared.vocabulary import MISSING

_SIMILAR_CANDIDATES = 24  # few, or the ranker would turn a list of similar items into one of popular items

log = logging.getLogger(__name__)


class Scorer(Protocol):
    @property
    def needs_history(self) -> bool: ...
    def score(self, rows: Rows) -> Floats: ...


class Ranked(NamedTuple):
    item_ids: list[str]
    scores: list[float]


def _stored_routes(stored: Any) -> dict[str, Route]:
    return {name: rebuild(ROUTES[name], arrays) for name, arrays in dict(stored).items()}


@dataclass(eq=False)
class Funnel:
    clock: Clock
    last_time: float | None  # of the newest plausible event that training saw
    rules: EventRules
    catalogue: Catalogue
    people: People
    traits: Traits  # of users
    context: Context
    routes: Annotated[dict[str, Route], PlainValidator(_stored_routes)]  # `popular` always gives its evidence
    quotas: dict[str, Quota]  # of the routes that bring candidates
    candidates: Annotated[int, Field(ge=1, le=limits.CANDIDATES)]
    features: Features
    last_event_by_store: dict[str, int] = field(default_factory=dict)  # that training took from an export

    def __post_init__(self) -> None:
        if not self.routes.keys() >= {"popular", *self.quotas}:
            raise ValueError("a route is missing")

    def recommend(self, ranker: Scorer, query: Query, gate: Gate, n: int) -> Ranked:
        """The whole funnel, where the ranker is at hand."""
        candidates = self.recall(query, gate, n)
        scores = ranker.score(self.describe(query, candidates, history=ranker.needs_history))[0]
        best = best_first(scores)[:n]
        return Ranked([self.catalogue.ids[item] for item in candidates.items[best].tolist()], scores[best].tolist())

    def query(
        self,
        user_id: str | None,
        recent_items: Sequence[str] = (),
        context: Mapping[str, object] | None = None,
        timestamp: float | None = None,
        later: Sequence[Event] | Events = (),
    ) -> Query:
        """`later` is the user's events since training, and `recent_items` come after those, oldest first."""
        user = MISSING if user_id is None else self.people.ids.number(user_id)
        events = later if isinstance(later, Events) else self.as_arrays(later)
        recent = self.catalogue.ids.known(recent_items) if recent_items else NOTHING
        return self.query_by_number(user, self.context.codes(context or {}, timestamp), recent, events)

    def as_arrays(self, events: Sequence[Event]) -> Events:
        """One user's events, without those whose item the model has never met."""
        if not events:
            return NO_EVENTS
        items = [self.catalogue.ids.number(event.item_id) for event in events]
        return self.rules.read(events, [0] * len(events), items)

    def query_by_number(self, user: int, context: Ints, recent: Ints = NOTHING, later: Events | None = None) -> Query:
        people, links = self.people, self.people.friends.span(user)
        return Query(
            user=user,
            history=people.history_of(user, later, recent, self.clock),
            friends=people.friends.values[links],
            closeness=people.friends.weights[links],
            tags=people.attributes.get(user, "tags") or (),
            traits=self.traits.codes(people.attributes, np.array([user], np.int32))[0],
            context=context,
            recent=recent,
            later=later,
            now=self.clock.now,
            catalogue=self.catalogue,
            people=people,
        )

    def gate(
        self, query: Query, exclude: Sequence[str] = (), exclude_seen: bool | None = None, matching: Flags | None = None
    ) -> Gate:
        """`matching` is a filter's mask over the items. Those past its end don't match."""
        hide_seen = not self.rules.repeats if exclude_seen is None else exclude_seen
        excluded = [self.catalogue.ids.known(exclude) if exclude else NOTHING]
        if exclude_seen is not False:
            excluded.append(query.recent)
        if later := query.later:
            excluded.append(later.items[later.disliked | later.seen if hide_seen else later.disliked])
        showable = self.catalogue.showable
        if matching is not None:
            showable = showable[: len(matching)] & matching[: len(showable)]
        past = self.people.seen if hide_seen else self.people.disliked
        return Gate(showable, past[query.user], np.sort(np.concatenate(excluded)))

    def recall(self, query: Query, gate: Gate, n: int, routes: Collection[str] | None = None) -> Candidates:
        """The usual number of candidates, and at least `n` whenever that many may be shown."""
        return self._recall(query, gate, self.quotas.keys() if routes is None else routes, self.candidates, n)

    def similar(self, query: Query, gate: Gate, n: int) -> Candidates:
        """Candidates that resemble the query's recent items."""
        routes = [name for name in self.quotas if self.routes[name].follows_items]
        return self._recall(query, gate, routes, _SIMILAR_CANDIDATES, n)

    def given(self, query: Query, items: Ints) -> Candidates:
        """Candidates that the caller chose."""
        offers, failed = self._offers(query)
        return Candidates(items, np.zeros(len(items), np.int32), {}, offers, failed)

    def describe(self, query: Query, candidates: Candidates, *, history: bool = True) -> Rows:
        return self.features.describe(query, candidates.offers, candidates.items, history=history)

    @property
    def popular(self) -> Popular:
        route = self.routes["popular"]
        assert isinstance(route, Popular)
        return route

    def _recall(self, query: Query, gate: Gate, routes: Collection[str], usual: int, n: int) -> Candidates:
        most, deeper = max(usual, n), math.ceil(n / usual)
        offers, failed = self._offers(query)
        quotas = {name: quota for name, quota in self.quotas.items() if name in routes}
        depths = {name: quota.items * deeper for name, quota in quotas.items()}
        popular = pick(offers["popular"], gate, most)  # past its quota, it fills what room the other routes leave
        picks = {
            name: popular.first(depth) if name == "popular" else pick(offers[name], gate, depth)
            for name, depth in depths.items()
        }
        size = most if "popular" in quotas else n
        candidates = Candidates(*merge(picks, quotas, most), picks, offers, failed)
        if len(candidates.items) < size:
            candidates = candidates.topped_up(popular, size)
        if len(candidates.items) < size:  # a narrow filter, or a user who has seen nearly all
            candidates = candidates.topped_up(pick(self.popular.hottest(gate, size), gate, size), size)
        return candidates

    def _offers(self, query: Query) -> tuple[dict[str, Offer], list[str]]:
        offers, failed = {}, []
        for name, route in self.routes.items():
            try:
                offers[name] = route.retrieve(query)
            except Exception:
                log.exception("the route %s failed", name)
                offers[name] = Offer.empty(len(route.columns))
                failed.append(name)
        return offers, failed


def best_first(scores: Floats) -> np.ndarray:
    """Places by score. Of equals, the one that recall put first."""
    return (-scores).argsort(kind="stable")
