"""Where rows get their scores: in this process, or in the rank service."""

import asyncio
from urllib.parse import quote

from recsieve_recall.live.model import Ranker
from recsieve_shared.arrays import Floats
from recsieve_shared.rows import Rows
from recsieve_shared.web.logs import Outage
from recsieve_shared.wire import pack_rows, unpack_scores


class Ranking:
    def __init__(self) -> None:
        self.outage = Outage("ranker")

    async def score(self, version: str, ranker: Ranker, rows: Rows) -> Floats:
        return ranker.score(rows)

    async def close(self) -> None:
        """There is nothing to release."""


class RemoteRanking(Ranking):
    """Each call names its model, so a swap between recall and rank can't mix two versions."""

    def __init__(self, url: str, key: str, timeout: float) -> None:
        import aiohttp

        super().__init__()
        self._url, self._timeout = url.rstrip("/"), timeout
        self._calls = 0
        self._session = aiohttp.ClientSession(
            connector=aiohttp.TCPConnector(limit=256),
            headers={"Authorization": f"Bearer {key}"},
            cookie_jar=aiohttp.DummyCookieJar(),
        )

    async def score(self, version: str, ranker: Ranker, rows: Rows) -> Floats:
        if self.outage.ongoing and self._calls:
            raise ConnectionError("one request at a time waits to see whether the rank service is back")
        url = f"{self._url}/v1/score/{version}/{quote(ranker.name)}"
        self._calls += 1
        try:
            async with asyncio.timeout(self._timeout), self._session.post(url, data=pack_rows(rows)) as response:
                body = await response.read()
        finally:
            self._calls -= 1
        if response.status != 200:
            raise ConnectionError(f"the rank service answered {response.status}: {body[:300].decode(errors='replace')}")
        return unpack_scores(body, rows)

    async def close(self) -> None:
        await self._session.close()
