"""Upload, activate and roll back."""

import asyncio
import os
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Annotated

from fastapi import Query, Request
from fastapi.responses import FileResponse

from recsieve_recall.live.vetting import vet, why_worse
from recsieve_recall.live.worker import Worker
from recsieve_shared.registry import Index, Summary
from recsieve_shared.schemas.models import Activation, Listing, Outcome, Upload
from recsieve_shared.state import locked
from recsieve_shared.web.endpoint import Incoming
from recsieve_shared.web.refusal import Refusal


@dataclass(frozen=True)
class Models:
    worker: Worker

    async def upload(self, query: Annotated[Upload, Query()], request: Request) -> Outcome:
        """The body is the artifact's bytes. One that is refused leaves nothing behind."""
        registry = self.worker.registry
        with _writing(), registry.draft() as draft:
            await self._receive(request, draft)
            summary = await asyncio.to_thread(vet, draft, self.worker.read_rankers, called="body")
            with self._alone() as index:
                if query.activate and not query.force:
                    _refuse_if_worse(summary, index)
                await asyncio.to_thread(registry.add, draft, summary)
                if query.activate:
                    await self._switch(summary.version, partial(registry.activate, summary.version))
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
        with _writing(), self._alone() as index:
            summary = self.worker.summary(version)
            if not query.force:
                _refuse_if_worse(summary, index)
            await self._switch(version, partial(self.worker.registry.activate, version))
        return Outcome(version=version, active=True)

    async def rollback(self) -> Outcome:
        """Return to the model that served before this one. Doing it again goes further back."""
        with _writing(), self._alone() as index:
            if index.previous is None:
                raise Refusal(409, "there is no earlier model to roll back to")
            await self._switch(index.previous, self.worker.registry.roll_back)
        return Outcome(version=index.previous, active=True)

    async def _receive(self, request: Request, draft: Path) -> None:
        body = Incoming(request, self.worker.settings.max_upload_bytes)
        with draft.open("wb") as file:
            while body.more:
                await asyncio.to_thread(file.write, await body.chunk())
            file.flush()
            await asyncio.to_thread(os.fsync, file.fileno())

    async def _switch(self, version: str, commit: Callable[[], None]) -> None:
        """Every worker warms a staged model, so that all can move as soon as it is active."""
        worker = self.worker
        await asyncio.to_thread(worker.registry.stage, [version])
        try:
            await worker.before_serving(await worker.fetch_everywhere(version))
            await asyncio.to_thread(commit)
        finally:
            await asyncio.to_thread(worker.registry.stage, [])
        await worker.sync()

    @contextmanager
    def _alone(self) -> Iterator[Index]:
        with ExitStack() as stack:
            try:
                stack.enter_context(locked(self.worker.registry.folder / "switch.lock", wait=False))
            except BlockingIOError as error:
                raise Refusal(409, "another model is being activated; try again when that is done") from error
            yield self.worker.registry.read()


def _refuse_if_worse(summary: Summary, index: Index) -> None:
    """A model that has served before was accepted then."""
    if (
        index.active
        and summary.version not in index.known
        and (cause := why_worse(summary, index.models[index.active]))
    ):
        raise Refusal(409, f"model {summary.version} is plainly worse: {cause}; to activate it anyway, use force")


@contextmanager
def _writing() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise Refusal(503, f"the state folder can't be written: {error.strerror}") from error
