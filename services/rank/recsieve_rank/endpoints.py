"""The rank service: a stateless scorer, which is told by each request which model to use."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from fastapi import FastAPI, Request, Response

from recsieve_rank.ranker import Ranker
from recsieve_shared import limits
from recsieve_shared.artifact import Artifact
from recsieve_shared.background import with_pauses
from recsieve_shared.errors import InputError
from recsieve_shared.registry import Registry, Summary
from recsieve_shared.settings.serving import ServingSettings
from recsieve_shared.shelf import Shelf
from recsieve_shared.web.endpoint import BINARY_BODY, Incoming
from recsieve_shared.web.metrics import Stopwatch
from recsieve_shared.web.overload import Overload
from recsieve_shared.web.refusal import Refusal
from recsieve_shared.web.service import Service, running
from recsieve_shared.wire import pack_scores, unpack_rows


def read_rankers(artifact: Artifact) -> list[Ranker]:
    """Checked and warm. The first serves by default."""
    rankers = artifact.section("rankers", list[Ranker])
    if not rankers:
        raise InputError(f"{artifact.path}: the artifact is damaged: it has no ranker")
    return rankers


class RankerShelf(Shelf[dict[str, Ranker]]):
    linger = 30.0  # recall's workers move on at their own pace, and go on asking for the old model until then

    async def load(self, summary: Summary) -> dict[str, Ranker]:
        rankers = await with_pauses(lambda: read_rankers(Artifact(self.registry.path(summary.version))))
        return {ranker.name: ranker for ranker in rankers}


def rank_service(settings: ServingSettings) -> Service:
    shelf = RankerShelf(Registry(settings.state, settings.keep_models))
    overload = Overload(settings.max_wait)

    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        await shelf.try_sync()
        async with running(shelf.watch()):
            yield

    async def score(version: str, name: str, request: Request) -> Response:
        """Rows from the recall service in, and a float32 for each candidate out."""
        body = await Incoming(request, limits.RANK_BODY_BYTES).whole()
        ranker = (await shelf.fetch(version)).get(name)
        if ranker is None:
            raise Refusal(404, f"model {version} has no ranker {name!r}")
        overload.admit()
        watch = Stopwatch()
        try:
            scores = ranker.score(unpack_rows(body, ranker.schema))
        except ValueError as error:
            raise InputError(f"body: {error}") from error
        watch.lap("score")
        return Response(pack_scores(scores), media_type="application/octet-stream")

    service = Service("recsieve rank", lifespan)
    service.offer("POST", "/v1/score/{version}/{name}", score, response_class=Response, openapi_extra=BINARY_BODY)
    service.offer_health(shelf.serving_version)
    return service
