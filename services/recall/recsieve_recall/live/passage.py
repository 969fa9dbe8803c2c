"""One request's passage through the funnel: on one model from start to end, and noting whatever fails."""

import secrets
from collections.abc import Iterable

import numpy as np

from recsieve_recall.candidates import Candidates
from recsieve_recall.live.worker import Worker
from recsieve_recall.pages.layout import Placed
from recsieve_recall.pages.stated import column_name
from recsieve_recall.query import Query
from recsieve_shared.arrays import Floats
from recsieve_shared.schemas.lists import Item, Page, Stamp, Visit
from recsieve_shared.web import metrics


class Passage:
    def __init__(self, worker: Worker, visit: Visit) -> None:
        self._worker, self._visit = worker, visit
        self._model = worker.model()
        self._ranker = self._model.ranker(visit.ranker)
        self.live = self._model.recommender()
        self.funnel = self.live.funnel
        self.watch = metrics.Stopwatch()
        self.degraded: set[str] = set()

    async def query(self) -> Query:
        """The user as they are now, by one round trip to the store."""
        visit = self._visit
        with self._worker.overload:
            history = await self._worker.history(visit.user_id)
        self._worker.overload.admit()
        self.watch.lap("store")
        if history is None:
            self.degraded.add("store")
        later = self.live.since_training(history) if history else ()
        return self.funnel.query(visit.user_id, visit.recent_items or (), visit.context, visit.timestamp, later)

    async def score(self, query: Query, candidates: Candidates, *, bursts: bool = True) -> Floats:
        """Without a ranker every score is 0, which leaves the candidates in recall's order."""
        self.degraded.update(candidates.failed)
        ranking = self._worker.ranking
        if not len(candidates.items):
            return np.zeros(0, np.float32)
        try:
            rows = self.funnel.describe(query, candidates, history=self._ranker.needs_history)
            self.watch.lap("features")
            scores = (await ranking.score(self._model.version, self._ranker, rows))[0]
            ranking.outage.end()
        except Exception as error:
            ranking.outage.begin(error)
            self.degraded.add("ranker")
            scores = np.zeros(len(candidates.items), np.float32)
        self.watch.lap("rank")
        return self.live.bursts.lifted(candidates.items, scores) if bursts else scores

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
        ranker = None if "ranker" in self.degraded else self._ranker.name
        metrics.count_answer(self._model.version, ranker, [route for item in items for route in item["routes"]])
        page: Page = {**self.stamp(), "ranker": ranker, "items": items, "next_cursor": next_cursor}
        if why_short:
            page["why_short"] = why_short
        self.watch.lap("page")
        return page

    def stamp(self) -> Stamp:
        for part in self.degraded:
            metrics.degraded(part).inc()
        return {"request_id": secrets.token_hex(12), "model": self._model.version, "degraded": sorted(self.degraded)}
