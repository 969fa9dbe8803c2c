"""What `recsieve export` and `recsieve retrain` download. A page passes through a worker without being parsed."""

from dataclasses import dataclass
from typing import Annotated

from fastapi import Query, Response
from fastapi.responses import FileResponse

from recsieve_recall.endpoints.models import Models
from recsieve_recall.live.worker import Worker
from recsieve_shared.errors import InputError
from recsieve_shared.export import FORMAT_VERSION
from recsieve_shared.schemas.exports import ChangeRange, EventRange, Extent
from recsieve_shared.store.protocol import Store
from recsieve_shared.web.refusal import Refusal
from recsieve_shared.web.service import Service


def offer_exports(service: Service, worker: Worker) -> None:
    exports = Exports(worker.store)
    service.offer("GET", "/v1/export", exports.extent, admin=True)
    service.offer("GET", "/v1/export/events", exports.events, admin=True)
    service.offer("GET", "/v1/export/changes", exports.changes, admin=True)
    service.offer("GET", "/v1/models/{version}", Models(worker).download, admin=True, response_class=FileResponse)


@dataclass(frozen=True)
class Exports:
    store: Store

    async def extent(self) -> Extent:
        """Where an export that begins now ends."""
        head, earlier = await self.store.head(), await self.store.earlier_stores()
        return Extent(
            format=FORMAT_VERSION,
            store=head.store,
            last_change=head.change,
            last_event=head.event,
            earlier_stores=earlier,
        )

    async def events(self, query: Annotated[EventRange, Query()]) -> Response:
        """A page of events, each as an array, with the `last` number that it covers and how many are `missing`."""
        if query.through <= query.after:
            raise InputError("through: should be greater than `after`")
        if query.store != (await self.store.head()).store and query.store not in await self.store.earlier_stores():
            raise _replaced()
        page = await self.store.export_events(query.store, query.after, query.through)
        return _json(b'{"last":%d,"missing":%d,"events":[%s]}' % (page.last, page.missing, page.lines))

    async def changes(self, query: Annotated[ChangeRange, Query()]) -> Response:
        """A page of items, users, links and erasures, in the order of their last changes. An empty one is the end."""
        page = await self.store.export_changes(query.after)
        if query.store != (await self.store.head()).store:
            raise _replaced()
        return _json(page)


def _json(body: bytes) -> Response:
    return Response(body, media_type="application/json")


def _replaced() -> Refusal:
    return Refusal(409, "store: is not this service's, or has lost its data meanwhile; export again")
