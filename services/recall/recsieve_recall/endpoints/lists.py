"""Lists and scores."""

from functools import partial
from typing import Annotated

import fastapi
from starlette.requests import Request

from recsieve_recall.experiments.assignment import Assignment
from recsieve_recall.live.answers import Answers
from recsieve_recall.live.passage import Passage
from recsieve_recall.live.worker import Worker
from recsieve_shared.schemas.lists import (
    Page,
    PredictRequest,
    RankRequest,
    Recalled,
    RecallRequest,
    RecommendQuery,
    RecommendRequest,
    Scores,
    SimilarRequest,
    Stamp,
    Verdict,
    Visit,
    WhyNotRequest,
)
from recsieve_shared.web import metrics
from recsieve_shared.web.refusal import Refusal

_REHEARSAL = (b"recsieve-rehearsal", b"1")


class Lists:
    def __init__(self, worker: Worker) -> None:
        self._worker, self._answers = worker, Answers(worker.settings.scenarios)

    async def recommend(self, body: RecommendRequest, request: Request) -> Page:
        """The user's best items: exactly `n`, whenever that many may be shown."""
        assignment = self._worker.assign(body, body.scenario, own_list=True)
        unseen = body.explain or _REHEARSAL in request.scope["headers"]  # by any user
        passage = await self._begin(assignment.uncounted() if unseen else assignment, body, request)
        page = await self._answers.recommend(passage, body)
        if not unseen:
            self._worker.note_served(body, assignment)
        return _counted(page)

    async def recommend_by_query(self, query: Annotated[RecommendQuery, fastapi.Query()], request: Request) -> Page:
        """The same as the POST. A list repeats its name, and `filter` and `context` are JSON."""
        return await self.recommend(query, request)

    async def similar(self, body: SimilarRequest, request: Request) -> Page:
        """Items like this one. An item that the model has never met gets 404."""
        passage = await self._begin(self._worker.assign(body, body.scenario), body, request)
        return _counted(await self._answers.similar(passage, body))

    async def recall(self, body: RecallRequest, request: Request) -> Recalled:
        """The first stage alone: the candidates, with the score of each route that offered them."""
        passage = await self._begin(self._worker.assign(body, body.scenario, own_list=True).uncounted(), body, request)
        recalled = await self._answers.recall(passage, body)
        _count_degraded(recalled)
        return recalled

    async def rank(self, body: RankRequest, request: Request) -> Page:
        """The second stage alone: the given items, sorted. Ids that the model has never met come last, scored 0."""
        passage = await self._begin(self._worker.assign(body), body, request)
        return _counted(await self._answers.rank(passage, body))

    async def why_not(self, body: WhyNotRequest, request: Request) -> Verdict:
        """The stage that keeps an item out of the list that this request would get."""
        passage = await self._begin(self._worker.assign(body, body.scenario, own_list=True).uncounted(), body, request)
        return await self._answers.why_not(passage, body)

    async def recommend_by_version(self, version: str, body: RecommendRequest, request: Request) -> Page:
        """A list from any stored model, active or not. It counts in no experiment, and as no list served."""
        passage = await self._begin(await self._assign_to(version, body), body, request)
        return await self._answers.recommend(passage, body)

    async def why_not_by_version(self, version: str, body: WhyNotRequest, request: Request) -> Verdict:
        """The stage that keeps an item out of that model's list."""
        passage = await self._begin(await self._assign_to(version, body), body, request)
        return await self._answers.why_not(passage, body)

    async def predict(self, body: PredictRequest) -> Scores:
        """A probability for each row, from an artifact of `recsieve ctr train`."""
        model, ranking = self._worker.model(), self._worker.ranking
        if model.table is None:
            raise Refusal(409, f"model {model.version} gives lists; /v1/predict needs one from `recsieve ctr train`")
        ranker = model.ranker(body.ranker)
        self._worker.overload.admit()
        rows = model.table.encode_rows(body.rows)
        try:
            scores = (await ranking.score(model.version, ranker, rows))[:, 0].tolist() if body.rows else []
        except Exception as error:
            ranking.outage.begin(error)
            raise Refusal(503, "the ranker is unavailable, and there are no scores without it") from error
        ranking.outage.end()
        metrics.count_answer(model.version, ranker.name, [])
        return {"model": model.version, "ranker": ranker.name, "scores": scores}

    async def _assign_to(self, version: str, body: RecommendRequest) -> Assignment:
        model = await self._worker.borrow(version)
        return self._worker.assigner.outside_experiment(model, body.ranker, body.scenario, own_list=True)

    async def _begin(self, assignment: Assignment, visit: Visit, request: Request) -> Passage:
        """With one round trip to the store."""
        worker = self._worker
        passage = Passage(assignment, visit, worker.ranking, names_friends=request.scope["holder"] == "admin")
        with worker.overload as arrival:
            later = await passage.live.later_events(visit.user_id, partial(worker.history, visit.user_id))
        worker.overload.admit(arrival)
        passage.meet(later)
        return passage


def _counted(page: Page) -> Page:
    metrics.count_answer(page["model"], page["ranker"], [route for item in page["items"] for route in item["routes"]])
    _count_degraded(page)
    return page


def _count_degraded(answer: Stamp) -> None:
    for part in answer["degraded"]:
        metrics.degraded(part).inc()
