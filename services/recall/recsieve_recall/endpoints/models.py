"""Upload, activate and roll back."""

import asyncio
import os
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Annotated

from fastapi import Query, Request
from fastapi.responses import FileResponse

from recsieve_recall.live.switching import alone, refuse_if_worse, warmed, writing
from recsieve_recall.live.vetting import vet
from recsieve_recall.live.worker import Worker
from recsieve_shared.background import with_pauses
from recsieve_shared.schemas.models import Activation, Listing, Outcome, Upload
from recsieve_shared.web.endpoint import Incoming
from recsieve_shared.web.refusal import Refusal


@dataclass(frozen=True)
class Models:
    worker: Worker

    async def upload(self, query: Annotated[Upload, Query()], request: Request) -> Outcome:
        """The body is the artifact's bytes. One that is refused leaves nothing behind."""
        registry = self.worker.registry
        with writing(), registry.draft() as draft:
            await self._receive(request, draft)
            summary = await with_pauses(partial(vet, draft, self.worker.read_rankers, called="body"))
            with alone(self.worker) as index:
                if query.activate and not query.force:
                    refuse_if_worse(summary, index)
                await asyncio.to_thread(registry.add, draft, summary)
                if query.activate:
                    await self._activate(summary.version)
        return Outcome(version=summary.version, active=query.activate or summary.version == index.active)

    async def list_models(self) -> Listing:
        """The versions that the service keeps."""
        index = self.worker.registry.read()
        return Listing(active=index.active, previous=index.previous, models=list(index.models.values()))

    async def download(self, version: str) -> FileResponse:
        """The artifact's bytes."""
        self.worker.summary(version)
        return FileResponse(self.worker.registry.path(version), media_type="application/octet-stream")

    async def activate(self, version: str, query: Annotated[Activation, Query()]) -> Outcome:
        """Serve a model that was uploaded before."""
        with alone(self.worker) as index:
            summary = self.worker.summary(version)
            if not query.force:
                refuse_if_worse(summary, index)
            await self._activate(version)
        return Outcome(version=version, active=True)

    async def rollback(self) -> Outcome:
        """Return to the model that served before this one. Doing it again goes further back."""
        with alone(self.worker) as index:
            if index.previous is None:
                raise Refusal(409, "there is no earlier model to roll back to")
            async with warmed(self.worker, index.previous):
                await asyncio.to_thread(self.worker.registry.roll_back)
        return Outcome(version=index.previous, active=True)

    async def _receive(self, request: Request, draft: Path) -> None:
        body = Incoming(request, self.worker.settings.max_upload_bytes)
        with draft.open("wb") as file:
            while body.more:
                await asyncio.to_thread(file.write, await body.chunk())
            file.flush()
            await asyncio.to_thread(os.fsync, file.fileno())

    async def _activate(self, version: str) -> None:
        async with warmed(self.worker, version):
            await asyncio.to_thread(self.worker.registry.activate, version)
