"""Lists and scores."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Annotated

import fastapi
import numpy as np

from recsieve_recall.candidates import Candidates
from recsieve_recall.funnel import best_first
from recsieve_recall.gate import Gate
from recsieve_recall.live.passage import Passage
from recsieve_recall.live.selection import Selection
from recsieve_recall.live.worker import Worker
from recsieve_recall.pages.cursor import write_cursor
from recsieve_recall.pages.layout import Layout, placed
from recsieve_recall.query import Query
from recsieve_shared.schemas.lists import (
    Candidate,
    Page,
    PredictRequest,
    RankRequest,
    Recalled,
    RecallRequest,
    RecommendQuery,
    RecommendRequest,
    Scores,
    SimilarRequest,
)
from recsieve_shared.vocabulary import MISSING
from recsieve_shared.web import metrics
from recsieve_shared.web.refusal import Refusal

_MOST_ROUNDS = 16  # of recalling again because a diversity rule turned the candidates away


@dataclass(frozen=True)
class Lists:
    worker: Worker

    async def recommend(self, body: RecommendRequest) -> Page:
        """The user's best items: exactly `n`, whenever that many may be shown."""
        passage = Passage(self.worker, body)
        selection = Selection(passage.live, body, self.worker.settings.scenarios)
        user = await passage.query()

        def recall(gate: Gate) -> Candidates:
            return passage.funnel.recall(user, gate, body.n, selection.scenario.routes)

        return await _fill(passage, selection, recall, body.n, user, scored_for=user)

    async def recommend_by_query(self, query: Annotated[RecommendQuery, fastapi.Query()]) -> Page:
        """The same as the POST. A list repeats its name, and `filter` and `context` are JSON."""
        return await self.recommend(query)

    async def similar(self, body: SimilarRequest) -> Page:
        """Items like this one."""
        passage = Passage(self.worker, body)
        if passage.funnel.catalogue.ids.number(body.item_id) == MISSING:
            raise Refusal(404, f"item_id: there is no item {body.item_id!r}; put it, or ask /v1/recommend")
        body.exclude = [body.item_id, *(body.exclude or ())]
        selection = Selection(passage.live, body, self.worker.settings.scenarios)
        user = await passage.query()
        viewer = passage.funnel.query(None, [body.item_id], body.context, body.timestamp)

        def recall(gate: Gate) -> Candidates:
            return passage.funnel.similar(viewer, gate, body.n)

        return await _fill(passage, selection, recall, body.n, user, scored_for=viewer)

    async def recall(self, body: RecallRequest) -> Recalled:
        """The first stage alone: the candidates, with the score of each route that offered them."""
        passage = Passage(self.worker, body)
        selection = Selection(passage.live, body, self.worker.settings.scenarios)
        user = await passage.query()
        found = passage.funnel.recall(user, selection.gate(user), body.n or 1, selection.scenario.routes)
        passage.degraded.update(found.failed)
        passage.watch.lap("recall")
        ids, pairs = (
            passage.funnel.catalogue.ids,
            zip(found.items[: body.n].tolist(), found.route_scores(), strict=False),
        )
        return {
            **passage.stamp(),
            "candidates": [Candidate(item_id=ids[item], routes=routes) for item, routes in pairs],
        }

    async def rank(self, body: RankRequest) -> Page:
        """The second stage alone: the given items, sorted. Ids that the model has never met come last, scored 0."""
        passage = Passage(self.worker, body)
        user = await passage.query()
        funnel, item_ids = passage.funnel, list(dict.fromkeys(body.item_ids))
        items = funnel.catalogue.ids.numbers(item_ids)
        candidates = funnel.given(user, items[funnel.gate(user, exclude_seen=False).admitted(items)])
        passage.watch.lap("recall")
        scores = await passage.score(user, candidates)
        ranked = passage.items(placed(candidates, scores, best_first(scores)))
        for place in np.flatnonzero(items == MISSING).tolist():
            ranked.append({"item_id": item_ids[place], "score": 0.0, "routes": []})
            if body.fields:
                ranked[-1]["fields"] = dict.fromkeys(body.fields)
        left_out = len(item_ids) - len(ranked)
        why_short = f"deleted, unavailable, outside the catalogue or disliked: {left_out:,}" if left_out else None
        return passage.page(ranked, why_short=why_short)

    async def predict(self, body: PredictRequest) -> Scores:
        """A probability for each row, from an artifact of `recsieve ctr train`."""
        model, ranking = self.worker.model(), self.worker.ranking
        if model.table is None:
            raise Refusal(409, f"model {model.version} gives lists; /v1/predict needs one from `recsieve ctr train`")
        ranker = model.ranker(body.ranker)
        self.worker.overload.admit()
        rows = model.table.encode_rows(body.rows)
        try:
            scores = (await ranking.score(model.version, ranker, rows))[:, 0].tolist() if body.rows else []
        except Exception as error:
            ranking.outage.begin(error)
            raise Refusal(503, "the ranker is unavailable, and there are no scores without it") from error
        ranking.outage.end()
        metrics.count_answer(model.version, ranker.name, [])
        return {"model": model.version, "ranker": ranker.name, "scores": scores}


async def _fill(
    passage: Passage, selection: Selection, recall: Callable[[Gate], Candidates], n: int, user: Query, scored_for: Query
) -> Page:
    """gate → candidates → scores → page, and round again for as long as a diversity rule leaves room."""
    layout = Layout(selection.scenario, passage.funnel.catalogue, passage.live.filters, n, len(selection.shown))
    gate = selection.gate(user, layout.spoken_for())
    for _ in range(_MOST_ROUNDS):
        candidates = layout.with_pins(recall(gate), gate)
        passage.watch.lap("recall")
        layout.take(candidates, await passage.score(scored_for, candidates, bursts=scored_for is user))
        if not layout.room or len(candidates.items) < n:
            break
        gate = selection.gate(user, layout.spoken_for(), layout.full_values())

    items = passage.items(layout.entries())
    cursor = write_cursor(selection.shown, [item["item_id"] for item in items])
    if not layout.room:
        return passage.page(items, cursor)
    more = items and selection.scenario.diversity
    return passage.page(items, cursor if more else None, selection.why_short(user, len(items)))
