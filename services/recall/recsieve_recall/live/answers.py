"""From a request to its answer. The endpoints and `recsieve.Recommender` both call these."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

import numpy as np

from recsieve_recall.candidates import Candidates
from recsieve_recall.funnel import best_first
from recsieve_recall.gate import Gate
from recsieve_recall.live.passage import Passage
from recsieve_recall.live.selection import Selection
from recsieve_recall.pages.cursor import write_cursor
from recsieve_recall.pages.layout import Layout, placed
from recsieve_recall.query import Query
from recsieve_recall.reasons.why import explain
from recsieve_recall.reasons.why_not import verdict
from recsieve_shared.schemas.lists import (
    Candidate,
    ListRequest,
    Page,
    RankRequest,
    Recalled,
    RecallRequest,
    RecommendRequest,
    SimilarRequest,
    Verdict,
    WhyNotRequest,
)
from recsieve_shared.settings.scenario import Scenario
from recsieve_shared.vocabulary import MISSING
from recsieve_shared.web.refusal import Refusal

_MOST_ROUNDS = 16  # of recalling again because a diversity rule turned the candidates away


@dataclass(frozen=True)
class Answers:
    scenarios: Mapping[str, Scenario]

    async def recommend(self, passage: Passage, request: RecommendRequest) -> Page:
        selection = self._selection(passage, request)
        return await _page(passage, request, selection, await _fill_for_user(passage, selection, request.n))

    async def why_not(self, passage: Passage, request: WhyNotRequest) -> Verdict:
        selection = self._selection(passage, request)
        return await verdict(request, passage, selection, await _fill_for_user(passage, selection, request.n))

    async def similar(self, passage: Passage, request: SimilarRequest) -> Page:
        funnel = passage.funnel
        if funnel.catalogue.ids.number(request.item_id) == MISSING:
            raise Refusal(404, f"item_id: there is no item {request.item_id!r}; put it first")
        request.exclude = [request.item_id, *(request.exclude or ())]
        selection = self._selection(passage, request)
        viewer = funnel.query(None, [request.item_id], request.context, request.timestamp)
        layout = await _fill(
            passage, selection, request.n, viewer, lambda gate: funnel.similar(viewer, gate, request.n)
        )
        return await _page(passage, request, selection, layout)

    async def recall(self, passage: Passage, request: RecallRequest) -> Recalled:
        selection, funnel, user = self._selection(passage, request), passage.funnel, passage.user
        found = funnel.recall(user, selection.gate(user), request.n or 1, selection.scenario.routes)
        passage.leave_unscored(found)
        pairs = zip(found.items[: request.n].tolist(), found.route_scores(), strict=False)
        candidates = [Candidate(item_id=funnel.catalogue.ids[item], routes=routes) for item, routes in pairs]
        recalled: Recalled = {**passage.stamp(), "candidates": candidates}
        if request.explain:
            recalled["trace"] = await explain(candidates, passage)
        return recalled

    async def rank(self, passage: Passage, request: RankRequest) -> Page:
        funnel, user, item_ids = passage.funnel, passage.user, list(dict.fromkeys(request.item_ids))
        items = funnel.catalogue.ids.numbers(item_ids)
        candidates = funnel.given(user, items[funnel.gate(user, exclude_seen=False).admitted(items)])
        scores = await passage.score(user, candidates)
        ranked = passage.items(placed(candidates, scores, best_first(scores)))
        for place in np.flatnonzero(items == MISSING).tolist():
            ranked.append({"item_id": item_ids[place], "score": 0.0, "routes": []})
            if request.fields:
                ranked[-1]["fields"] = dict.fromkeys(request.fields)
        left_out = len(item_ids) - len(ranked)
        why_short = f"deleted, unavailable, outside the catalogue or disliked: {left_out:,}" if left_out else None
        page = passage.page(ranked, why_short=why_short)
        if request.explain:
            page["trace"] = await explain(ranked, passage)
        return page

    def _selection(self, passage: Passage, request: ListRequest) -> Selection:
        return Selection(passage.live, request, passage.assignment.scenario, self.scenarios)


async def _fill_for_user(passage: Passage, selection: Selection, n: int) -> Layout:
    funnel, user, routes = passage.funnel, passage.user, selection.scenario.routes
    return await _fill(passage, selection, n, user, lambda gate: funnel.recall(user, gate, n, routes))


async def _fill(
    passage: Passage, selection: Selection, n: int, scored_for: Query, recall: Callable[[Gate], Candidates]
) -> Layout:
    """gate → candidates → scores → page, and round again for as long as a diversity rule leaves room."""
    layout = Layout(selection.scenario, passage.funnel.catalogue, passage.live.filters, n, len(selection.shown))
    gate = selection.gate(passage.user, layout.spoken_for())
    for _ in range(_MOST_ROUNDS):
        candidates = layout.with_pins(recall(gate), gate)
        layout.take(candidates, await passage.score(scored_for, candidates))
        if not layout.room or len(candidates.items) < n:
            break
        gate = selection.gate(passage.user, layout.spoken_for(), layout.full_values())
    return layout


async def _page(passage: Passage, request: RecommendRequest, selection: Selection, layout: Layout) -> Page:
    items = passage.items(layout.entries())
    more = not layout.room or (items and selection.scenario.diversity)
    cursor = write_cursor(selection.shown, [item["item_id"] for item in items]) if more else None
    page = passage.page(items, cursor, selection.why_short(passage.user, len(items)) if layout.room else None)
    if request.explain:
        page["trace"] = await explain(items, passage, layout)
    return page
