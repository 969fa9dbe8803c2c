"""Events, and changes to the catalogue. A write that is answered with 200 is stored."""

from collections.abc import Sequence
from dataclasses import dataclass

from recsieve_recall.known.attributes import Attributes
from recsieve_recall.live.worker import Worker
from recsieve_recall.pages.stated import fitted
from recsieve_recall.routes.embedding import Embedding
from recsieve_shared.errors import InputError
from recsieve_shared.live import Change, Table
from recsieve_shared.schemas.writes import Deleted, EventBatch, ItemBatch, LinkBatch, Receipt, Row, Stored, UserBatch
from recsieve_shared.web import metrics


@dataclass(frozen=True)
class Writes:
    worker: Worker

    async def send_events(self, body: EventBatch) -> Receipt:
        """All or nothing. An `event_id` counts once, so a batch whose events have one is safe to send again."""
        with self.worker.overload:
            accepted = await self.worker.store.add_events(body.events)
        self.worker.written.set()
        metrics.count_events(body.events, accepted)
        return {"accepted": accepted, "duplicates": len(body.events) - accepted}

    async def put_items(self, body: ItemBatch) -> Stored:
        """Sets the fields given and keeps the rest. A deleted item comes back."""
        self._check_embeddings(body)
        return await self._put(self._changes("items", body.items))

    async def put_users(self, body: UserBatch) -> Stored:
        """Sets the fields given and keeps the rest."""
        return await self._put(self._changes("users", body.users))

    async def put_links(self, body: LinkBatch) -> Stored:
        """The user follows the friend. A weight of 0 ends the link."""
        return await self._put([Change.of("links", link.model_dump()) for link in body.links])

    async def delete_item(self, item_id: str) -> Deleted:
        """The item is gone from every answer, under any model, until it is put again."""
        await self._put([Change.of("items", {"item_id": item_id}, deleted=True)])
        return {"deleted": item_id}

    async def erase_user(self, user_id: str) -> Deleted:
        """Drops the user's events, attributes and links, and hides what any model holds of them."""
        await self.worker.store.erase(user_id)
        await self.worker.catch_up()
        return {"deleted": user_id}

    def _check_embeddings(self, body: ItemBatch) -> None:
        live = self.worker.active_version and self.worker.model().live
        route = live and live.funnel.routes.get("embedding")
        if isinstance(route, Embedding) and (length := len(route.projection)):
            for place, item in enumerate(body.items):
                if item.embedding and len(item.embedding) != length:
                    raise InputError(f"items.{place}.embedding: should have {length} numbers, as in the active model")

    def _changes(self, table: Table, rows: Sequence[Row]) -> list[Change]:
        attributes = Attributes({})
        if live := self.worker.active_version and self.worker.model().live:
            attributes.columns |= (live.funnel.catalogue if table == "items" else live.funnel.people).attributes.columns
        stated = (row.model_dump(exclude_unset=True) for row in rows)
        return [Change.of(table, fitted(attributes, row, f"{table}.{place}")) for place, row in enumerate(stated)]

    async def _put(self, changes: list[Change]) -> Stored:
        await self.worker.store.put(changes)
        await self.worker.catch_up()
        return {"stored": len(changes)}
