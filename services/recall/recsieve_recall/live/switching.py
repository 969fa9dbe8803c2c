"""Changing what serves: one change at a time, and only to models that are warm everywhere."""

import asyncio
from collections.abc import AsyncIterator, Iterator
from contextlib import ExitStack, asynccontextmanager, contextmanager

from recsieve_recall.live.vetting import why_worse
from recsieve_recall.live.worker import Worker
from recsieve_shared.registry import Index, Summary
from recsieve_shared.state import locked
from recsieve_shared.web.refusal import Refusal


@contextmanager
def writing() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise Refusal(503, f"the state folder can't be written: {error.strerror}") from error


@contextmanager
def alone(worker: Worker) -> Iterator[Index]:
    with writing(), ExitStack() as stack:
        try:
            stack.enter_context(locked(worker.registry.folder / "switch.lock", wait=False))
        except BlockingIOError as error:
            cause = "another model is being activated, or an experiment changed"
            raise Refusal(409, f"{cause}; try again when that is done") from error
        yield worker.registry.read()


@asynccontextmanager
async def warmed(worker: Worker, *versions: str) -> AsyncIterator[None]:
    """Every worker warms the models first, so that all can move as soon as the block has changed the registry."""
    await asyncio.to_thread(worker.registry.stage, versions)
    try:
        for version in versions:
            await worker.before_serving(await worker.fetch_everywhere(version))
        yield
    finally:
        await asyncio.to_thread(worker.registry.stage, [])
    await worker.try_sync()


def refuse_if_worse(summary: Summary, index: Index) -> None:
    """A model that has served before was accepted then."""
    if (
        index.active
        and summary.version not in index.known
        and (cause := why_worse(summary, index.models[index.active]))
    ):
        raise Refusal(409, f"model {summary.version} is plainly worse: {cause}; to activate it anyway, use force")
