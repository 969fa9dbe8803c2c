"""What one recall worker holds, and the loops that keep it current."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager, suppress
from time import thread_time

from recsieve_recall.experiments.assignment import Assigner, Assignment
from recsieve_recall.experiments.counting import Counting
from recsieve_recall.live.model import LiveFunnel, Model
from recsieve_recall.live.ranking import Ranking, RemoteRanking
from recsieve_recall.live.replay import replay
from recsieve_recall.live.vetting import ReadRankers, open_model
from recsieve_shared.artifact import Artifact
from recsieve_shared.background import with_pauses
from recsieve_shared.keys import Keys
from recsieve_shared.live import LiveEvent
from recsieve_shared.registry import Index, Registry, Summary
from recsieve_shared.schemas.lists import Visit
from recsieve_shared.settings.serving import ServingSettings
from recsieve_shared.shelf import POLL_SECONDS, Shelf
from recsieve_shared.store import open_store
from recsieve_shared.store.protocol import StoreDown
from recsieve_shared.web.logs import Outage
from recsieve_shared.web.overload import Overload
from recsieve_shared.web.service import running

_TIDY_SECONDS = 2.0
_COUNT_SECONDS = 1.0


class Worker(Shelf[Model]):
    def __init__(self, settings: ServingSettings, keys: Keys, read_rankers: ReadRankers) -> None:
        super().__init__(Registry(settings.state, settings.keep_models))
        self.settings, self.read_rankers = settings, read_rankers
        self.store = open_store(settings)
        self.store_outage = Outage("store")
        self.overload = Overload(settings.max_wait)
        self.ranking = Ranking()
        self.assigner = Assigner(Index(), None, (), ())
        self.counting = Counting(settings.state / "experiments", self.registry, self.store)
        self.written = asyncio.Event()  # wakes the follower before its next poll
        self._keys = keys
        self._following = asyncio.Lock()

    @asynccontextmanager
    async def lifespan(self, _app: object) -> AsyncIterator[None]:
        if self.settings.role == "recall":
            self.ranking = RemoteRanking(str(self.settings.rank_url), self._keys.api, self.settings.rank_timeout)
        await self.try_sync()
        upkeep = _every(_TIDY_SECONDS, "upkeep", self._tidy), _every(_COUNT_SECONDS, "experiment", self.counting.settle)
        async with running(self.watch(), self._follow_log(), *upkeep):
            yield
        with suppress(StoreDown, OSError):
            await self.counting.settle()
        await self.ranking.close()
        await self.store.close()

    def model(self) -> Model:
        return self.loaded[self.serving_version()]

    def assign(self, visit: Visit, scenario: str | None = None, *, own_list: bool = False) -> Assignment:
        """Experiments and promoted scenarios apply only to a user's own list, and not to similar items, say."""
        return self.assigner.assign(self.loaded, self.serving_version(), visit, scenario, own_list)

    def note_served(self, visit: Visit, assignment: Assignment) -> None:
        """The user was given a list, which counts towards its arm's rate."""
        if assignment.arm and visit.user_id:
            self.counting.note_served(visit.user_id, assignment.request_id)

    def follow(self, index: Index) -> None:
        self.assigner = Assigner(index, self.active_version, self.ready, self.settings.scenarios)
        if live := self.active_version and self.model().live:
            self.counting.lowest_liked = live.funnel.rules.lowest_liked

    async def history(self, user_id: str | None, most: int | None = None) -> list[LiveEvent] | None:
        """None while the store is down. No request waits for it then: the follower finds out when it is back."""
        if self.store_outage.ongoing:
            return None
        try:
            return [] if user_id is None else await self.store.history(user_id, most)
        except StoreDown as error:
            self.store_outage.begin(error)
            return None

    async def load(self, summary: Summary) -> Model:
        path = self.registry.path(summary.version)
        model = await with_pauses(lambda: open_model(Artifact(path), self.read_rankers, summary.added))
        if live := model.live:
            with suppress(StoreDown):  # `before_serving` decides whether it may serve without
                await replay(self.store, live, gently=self.active_version is not None)
            live.texts_when_loaded = live.texts
        return model

    async def before_serving(self, model: Model) -> None:
        """No model takes over unless it knows every deletion that the one before it knew."""
        try:
            async with self._following:
                if model.live:
                    await self._catch_up(model.live)
        except StoreDown as error:
            self.store_outage.begin(error)
            if self.active_version:
                raise

    async def catch_up(self) -> None:
        """Bring every loaded model up to the end of the log."""
        try:
            async with self._following:
                for model in list(self.loaded.values()):
                    if model.live:
                        await self._catch_up(model.live)
            self.store_outage.end()
        except Exception as error:
            self.store_outage.begin(error)

    async def _catch_up(self, live: LiveFunnel) -> None:
        while True:
            news = await self.store.read(live.position)
            live.apply(news)
            if not news.more:
                return
            await asyncio.sleep(0)

    async def _follow_log(self) -> None:
        while True:
            with suppress(TimeoutError):
                async with asyncio.timeout(POLL_SECONDS):
                    await self.written.wait()
            self.written.clear()
            began = thread_time()
            await self.catch_up()
            # Under a stream of writes, a pause lets them be taken in fewer and larger batches.
            await asyncio.sleep(min(8 * (thread_time() - began), POLL_SECONDS))

    async def _tidy(self) -> None:
        await self.store.tidy()
        # A model remembers each id and value that it meets. A fresh copy has only those that are still stored.
        for version, model in list(self.loaded.items()):
            if model.live and model.live.texts - model.live.texts_when_loaded > self.settings.store.log_events:
                await self.reload(version)


async def _every(seconds: float, part: str, work: Callable[[], Awaitable[object]]) -> None:
    outage = Outage(part)
    while True:
        await asyncio.sleep(seconds)
        try:
            await work()
            outage.end()
        except Exception as error:
            outage.begin(error)
