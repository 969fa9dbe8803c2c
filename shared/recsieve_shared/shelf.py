"""The models that one worker holds, kept in step with the registry."""

import asyncio
import logging
from abc import ABC, abstractmethod
from contextlib import suppress
from time import monotonic, time
from typing import Generic, TypeVar

from recsieve_shared.background import in_background
from recsieve_shared.registry import LOAN_SECONDS, Index, Registry, Summary
from recsieve_shared.state import locked
from recsieve_shared.web import metrics
from recsieve_shared.web.logs import Outage
from recsieve_shared.web.refusal import Refusal

POLL_SECONDS = 0.05

_RETRY_SECONDS = 2.0
_PATIENCE_SECONDS = 10.0

Model = TypeVar("Model")

log = logging.getLogger("recsieve")


class Shelf(ABC, Generic[Model]):
    """A request takes its model once, so a swap never changes the model under it."""

    linger = 0.0  # seconds for which a model stays loaded after it was last needed

    def __init__(self, registry: Registry) -> None:
        self.registry = registry
        self.loaded: dict[str, Model] = {}
        self.ready: set[str] = set()  # the loaded versions that have passed `before_serving`
        self.active_version: str | None = None
        self._needed: dict[str, float] = {}
        self._loading: dict[str, asyncio.Task[Model]] = {}
        self._syncing = asyncio.Lock()
        self._outage = Outage("model")
        self._loading_lock = registry.folder / "loading.lock"  # shared by the workers that are loading a model

    @abstractmethod
    async def load(self, summary: Summary) -> Model:
        """Open a model and warm it, off the event loop."""

    async def before_serving(self, model: Model) -> None:
        """The model takes over as soon as this returns."""

    def follow(self, index: Index) -> None:
        """Called at each poll, and whenever `active_version` or `ready` has changed."""

    def serving_version(self) -> str:
        if self.active_version is None:
            cause = "the active model can't be loaded (see the log)" if self._outage.ongoing else "no model is active"
            raise Refusal(503, f"{cause}; upload one with `recsieve push`")
        return self.active_version

    def summary(self, version: str) -> Summary:
        models = self.registry.read().models
        if version not in models:
            raise Refusal(
                404, f"there is no model {version!r} in the state folder; it has {', '.join(models) or 'none'}"
            )
        return models[version]

    async def fetch(self, version: str) -> Model:
        """The model, which is loaded once however many ask for it."""
        self._needed[version] = monotonic()
        if version in self.loaded:
            return self.loaded[version]
        if version not in self._loading:
            self._loading[version] = asyncio.create_task(self._load(version))
        return await asyncio.shield(self._loading[version])

    async def _load(self, version: str) -> Model:
        try:
            summary = self.summary(version)
            with locked(self._loading_lock, shared=True):
                model = self.loaded[version] = await self.load(summary)
        except Exception:
            metrics.model_loads("failed").inc()
            raise
        finally:
            del self._loading[version]
        metrics.model_loads("loaded").inc()
        self._needed[version] = monotonic()
        return model

    async def fetch_everywhere(self, staged: str) -> Model:
        """Also wait for the other workers of both services, though not for one that takes far longer than this one."""
        began = monotonic()
        model, _ = await asyncio.gather(self.fetch(staged), asyncio.sleep(2 * POLL_SECONDS))  # for all to notice
        deadline = monotonic() + 2 * (monotonic() - began) + _PATIENCE_SECONDS
        while monotonic() < deadline:
            with suppress(BlockingIOError), locked(self._loading_lock, wait=False):
                break
            await asyncio.sleep(POLL_SECONDS)
        return model

    async def borrow(self, version: str) -> Model:
        """Any stored model, up to date. Both services hold the last two that were borrowed, for a few minutes."""
        if version == self.active_version:
            return self.loaded[version]
        self.summary(version)
        if self.registry.read().lent.get(version, 0) < time() + LOAN_SECONDS / 2:
            await asyncio.to_thread(self.registry.lend, version)
        model = await (self.fetch(version) if version in self.loaded else self.fetch_everywhere(version))
        await self.before_serving(model)
        return model

    async def sync(self) -> None:
        async with self._syncing:
            index = self.registry.read()
            try:
                if index.active and index.active != self.active_version:
                    await self._prepare(index.active)
                    self.active_version = index.active
                    log.info("serving", extra={"facts": {"model": index.active}})
                for version in index.in_use:
                    if version not in self.ready:
                        self.follow(index)
                        await self._prepare(version)
            finally:
                unloaded = self._unload_all_but(self.active_version, *index.in_use)
                self.follow(index)
            if unloaded:
                await asyncio.sleep(POLL_SECONDS)  # for the requests that still hold them
                await in_background(unloaded.clear)  # giving back a large model's memory would stall the loop

    async def _prepare(self, version: str) -> None:
        await self.before_serving(await self.fetch(version))
        self.ready.add(version)

    async def reload(self, version: str) -> None:
        """Put a fresh copy in the place of a loaded model."""
        async with self._syncing:
            model = await self.load(self.summary(version))
            await self.before_serving(model)
            self.loaded[version] = model

    def _unload_all_but(self, *versions: str | None) -> list[Model]:
        now = monotonic()
        self._needed |= {version: now for version in versions if version}
        self._needed = {version: then for version, then in self._needed.items() if now - then <= self.linger}
        unloaded = [self.loaded.pop(version) for version in self.loaded.keys() - self._needed.keys()]
        self.ready &= self.loaded.keys()
        return unloaded

    async def try_sync(self) -> None:
        """While a model can't be loaded, the one before it goes on serving. With none, the worker takes a push."""
        try:
            await self.sync()
            self._outage.end()
        except Exception as error:
            self._outage.begin(error)

    async def watch(self) -> None:
        while True:
            await asyncio.sleep(_RETRY_SECONDS if self._outage.ongoing else POLL_SECONDS)
            await self.try_sync()
