"""One request's passage through the funnel: on one model from start to end, and noting whatever fails."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from recsieve_recall.candidates import Candidates
from recsieve_recall.experiments.assignment import Assignment
from recsieve_recall.known.events import NO_EVENTS, Events
from recsieve_recall.live.ranking import Ranking
from recsieve_recall.pages.layout import Placed
from recsieve_recall.pages.stated import column_name
from recsieve_recall.query import Query
from recsieve_shared.arrays import Floats
from recsieve_shared.rows import Rows
from recsieve_shared.schemas.lists import Item, Page, Stamp, Visit
from recsieve_shared.web.metrics import Stopwatch


class Round(NamedTuple):
    """Candidates as they were scored. Explanations start from these."""

    query: Query
    candidates: Candidates
    rows: Rows | None  # None if the ranker didn't score them
    ranked: Floats  # the ranker's own scores
    scores: Floats  # with bursts


class Passage:
    user: Query  # set by `meet`

    def __init__(self, assignment: Assignment, visit: Visit, ranking: Ranking, *, names_friends: bool) -> None:
        self.assignment, self._visit, self._ranking = assignment, visit, ranking
        self.names_friends = names_friends
        self.ranker = assignment.model.ranker(assignment.ranker)
        self.live = assignment.model.recommender()
        self.funnel = self.live.funnel
        self.watch = Stopwatch(keep=visit.explain)
        self.degraded: set[str] = set()
        self.rounds: list[Round] = []

    def meet(self, later: Events | None) -> None:
        """Take the user as they are now, with their events since training. None means that the store is down."""
        visit = self._visit
        self.watch.lap("store")
        if later is None:
            self.degraded.add("store")
        recent = visit.recent_items or ()
        self.user = self.funnel.query(visit.user_id, recent, visit.context, visit.timestamp, later or NO_EVENTS)

    async def score(self, query: Query, candidates: Candidates) -> Floats:
        """Without a ranker every score is 0, which leaves the candidates in recall's order."""
        self.degraded.update(candidates.failed)
        self.watch.lap("recall")
        rows, ranked = None, np.zeros(len(candidates.items), np.float32)
        if len(candidates.items):
            try:
                described = self.funnel.describe(query, candidates, history=self.ranker.needs_history)
                self.watch.lap("features")
                rows, ranked = described, await self.rank(described)
                self._ranking.outage.end()
            except Exception as error:
                self._ranking.outage.begin(error)
                self.degraded.add("ranker")
            self.watch.lap("rank")
        # A list of similar items is scored for an imagined viewer, and isn't about what is taken right now.
        scores = self.live.bursts.lifted(candidates.items, ranked) if query is self.user else ranked
        self.rounds.append(Round(query, candidates, rows, ranked, scores))
        return scores

    def leave_unscored(self, candidates: Candidates) -> None:
        self.degraded.update(candidates.failed)
        self.watch.lap("recall")
        zeros = np.zeros(len(candidates.items), np.float32)
        self.rounds.append(Round(self.user, candidates, None, zeros, zeros))

    async def rank(self, rows: Rows) -> Floats:
        return (await self._ranking.score(self.assignment.model.version, self.ranker, rows))[0]

    def items(self, entries: Iterable[Placed]) -> list[Item]:
        ids, attributes = self.funnel.catalogue.ids, self.funnel.catalogue.attributes
        columns = {field: column_name(attributes, field) for field in self._visit.fields or ()}
        items = []
        for number, score, routes in entries:
            item: Item = {"item_id": ids[number], "score": score, "routes": routes}
            if columns:
                item["fields"] = {field: attributes.get(number, name) for field, name in columns.items()}
            items.append(item)
        return items

    def page(self, items: list[Item], next_cursor: str | None = None, why_short: str | None = None) -> Page:
        ranker = None if "ranker" in self.degraded else self.ranker.name
        page: Page = {**self.stamp(), "ranker": ranker, "items": items, "next_cursor": next_cursor}
        if why_short:
            page["why_short"] = why_short
        self.watch.lap("page")
        return page

    def stamp(self) -> Stamp:
        model, _, _, arm, request_id = self.assignment
        stamp: Stamp = {"request_id": request_id, "model": model.version, "degraded": sorted(self.degraded)}
        if arm is not None:
            stamp["arm"] = arm
        return stamp
