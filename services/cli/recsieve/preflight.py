"""Before any worker starts: take in the artifact, and find what would stop a worker while one line can say it."""

import asyncio
import os
import shutil
from pathlib import Path

from recsieve_rank.endpoints import read_rankers
from recsieve_recall.live.vetting import vet
from recsieve_recall.routes import ROUTES
from recsieve_shared.artifact import Artifact
from recsieve_shared.errors import InputError
from recsieve_shared.registry import Registry
from recsieve_shared.settings.serving import ServingSettings
from recsieve_shared.store import open_store
from recsieve_shared.store.protocol import StoreDown, StoreUnfit


def preflight(settings: ServingSettings, artifact: Path | None) -> None:
    if settings.role != "rank":
        _check_scenarios(settings)
        asyncio.run(_check_store(settings))
    registry = Registry(settings.state, settings.keep_models)
    index, version = registry.read(), artifact and Artifact(artifact).version
    if artifact and version not in index.known:
        _activate(artifact, registry)
    elif index.active:
        try:
            Artifact(registry.path(index.active))
        except InputError:
            if not artifact or version != index.active:
                raise
            _activate(artifact, registry)  # mends the state folder's copy


def _activate(artifact: Path, registry: Registry) -> None:
    try:
        with registry.draft() as draft:
            with artifact.open("rb") as source, draft.open("wb") as copy:
                shutil.copyfileobj(source, copy)
                copy.flush()
                os.fsync(copy.fileno())
            summary = vet(draft, read_rankers, called=str(artifact))
            registry.add(draft, summary)
        registry.activate(summary.version)
    except OSError as error:
        raise InputError(f"{artifact}: can't be copied to {registry.folder}: {error.strerror}") from error


def _check_scenarios(settings: ServingSettings) -> None:
    for name, scenario in settings.scenarios.items():
        for route in scenario.routes or ():
            if route not in ROUTES:
                raise InputError(f"scenarios.{name}.routes: there is no route {route!r}; there are {', '.join(ROUTES)}")


async def _check_store(settings: ServingSettings) -> None:
    try:
        store = open_store(settings)
        try:
            await store.head()
        finally:
            await store.close()
    except StoreUnfit as error:
        raise InputError(str(error)) from error
    except StoreDown:
        pass  # lists are served without it until it is back
