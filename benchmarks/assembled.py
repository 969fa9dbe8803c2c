"""The service that a capable engineer would assemble from FastAPI, Redis, FAISS, numpy and torch-rechub.

`benchmarks.driving.Yardstick` serves it, given MODEL and REDIS_URL. Its tables and FAISS index come from that
artifact, so only serving is compared. It has the same six routes, quotas and number of candidates, makes one round trip
to Redis, and loops over no candidate in Python. Its networks have as many fields as the artifact's and the same sizes,
with random weights, which don't change the time.

It is spared some of recsieve's work: it checks no key, keeps no metrics and no live trends, and gives the ranker one
score per route in place of each route's evidence on every candidate.
"""

import os
from collections.abc import Iterator
from itertools import chain, cycle
from pathlib import Path

import numpy as np
import orjson
import torch
from fastapi import FastAPI, Response
from pydantic import BaseModel
from redis.asyncio import Redis

from benchmarks.driving import CANDIDATES, CIN, DIM, HIDDEN, RANKERS
from benchmarks.floor import lean_app
from benchmarks.rankers_peers import peer
from recsieve_rank.models.model import Sizes
from recsieve_recall.funnel import Funnel
from recsieve_recall.known.history import MOST_SEEDS
from recsieve_recall.tables.ragged import Ragged
from recsieve_train.trained import Trained

TAG_SEEDS, TAGS, NEAREST, BINS = 60, 16, 80, 64  # all but the last as in recsieve's routes

Scored = tuple[np.ndarray, np.ndarray]  # items, and a score for each


class Table:
    """A sparse matrix. numpy sums its rows, since scipy's product takes time for every item of the catalogue."""

    def __init__(self, rows: Ragged) -> None:
        self.starts, self.lengths, self.columns = rows.spans[:, 0].copy(), rows.lengths, rows.values
        self.weights = rows.weights.sum(axis=1)

    def weighted_sum(self, rows: np.ndarray, weights: np.ndarray) -> Scored:
        lengths = self.lengths[rows]
        places = np.arange(lengths.sum()) + (self.starts[rows] - lengths.cumsum() + lengths).repeat(lengths)
        columns, slots = np.unique(self.columns[places], return_inverse=True)
        return columns, np.bincount(slots, self.weights[places] * weights.repeat(lengths))


def best(found: Scored, count: int) -> Scored:
    items, scores = found
    places = np.argpartition(-scores, count)[:count] if len(items) > count else np.arange(len(items))
    places = places[np.argsort(-scores[places])]
    return items[places], scores[places]


class Recall:
    def __init__(self, funnel: Funnel) -> None:
        routes, self.people, space = funnel.routes, funnel.people, funnel.routes["embedding"].learned
        self.showable = funnel.catalogue.showable
        # Popular items fill whatever room the other routes leave.
        self.quotas = {name: quota.items for name, quota in funnel.quotas.items()} | {"popular": CANDIDATES}
        self.popular = funnel.popular.leaders, funnel.popular.heat[funnel.popular.leaders]
        self.tags_of, self.tagged = Table(routes["tags"].terms.of_items), Table(routes["tags"].holders)
        self.neighbours, self.alike = Table(routes["itemcf"].neighbours), Table(routes["context"].alike)
        self.activity = Table(self.people.activity)
        self.index = space.index
        self.vectors = space.vectors.leading(np.arange(len(self.showable), dtype=np.int32), self.index.d)

    def routes(self, user: int, seeds: np.ndarray) -> Iterator[tuple[str, Scored]]:
        yield "popular", self.popular
        friends = self.people.friends.span(user)
        if friends.stop:
            closeness = self.people.friends.weights[friends, 0]
            yield "social", self.activity.weighted_sum(self.people.friends.values[friends], closeness)
        if len(seeds):
            recency = 0.95 ** np.arange(len(seeds), dtype=np.float32)
            tastes = self.tags_of.weighted_sum(seeds[:TAG_SEEDS], recency[:TAG_SEEDS])
            yield "tags", self.tagged.weighted_sum(*best(tastes, TAGS))
            yield "itemcf", self.neighbours.weighted_sum(seeds, recency)
            yield "context", self.alike.weighted_sum(seeds[:1], recency[:1])
            (scores,), (items,) = self.index.search((recency @ self.vectors[seeds])[None], NEAREST + len(seeds))
            yield "embedding", (items[items >= 0], scores[items >= 0])

    def candidates(self, user: int, live: np.ndarray) -> tuple[np.ndarray, list[str], np.ndarray]:
        """The items, merged by reciprocal rank; the routes; and [routes, items] of their scores."""
        seeds = np.concatenate([live, self.people.history[user]])[:MOST_SEEDS]
        seen = np.concatenate([live, self.people.seen[user]])
        found = {name: best(scored, self.quotas[name] + len(seen)) for name, scored in self.routes(user, seeds)}
        lengths = [len(items) for items, _ in found.values()]
        items, slots = np.unique(np.concatenate([items for items, _ in found.values()]), return_inverse=True)
        votes = np.bincount(slots, 1 / (10 + np.concatenate([np.arange(length) for length in lengths])))
        evidence = np.zeros((len(found), len(items)), np.float32)
        evidence[np.arange(len(found)).repeat(lengths), slots] = np.concatenate([s for _, s in found.values()])
        allowed = np.flatnonzero(self.showable[items] & ~np.isin(items, seen, kind="sort"))
        kept, _ = best((allowed, votes[allowed]), CANDIDATES)
        return items[kept], list(found), evidence[:, kept]


class Rank:
    """The fields are the user's traits, the item's, and routes' scores in bins."""

    def __init__(self, trained: Trained) -> None:
        funnel, sizes = trained.funnel, Sizes.of(trained.rankers[0].parts[0].model.encoder, DIM, HIDDEN, CIN)
        users, items = (np.arange(len(side.ids), dtype=np.int32) for side in (funnel.people, funnel.catalogue))
        self.users = funnel.traits.codes(funnel.people.attributes, users).clip(0)[:, : sizes.request.categorical]
        item_traits = funnel.features.traits.codes(funnel.catalogue.attributes, items)
        self.items = item_traits.clip(0)[:, : sizes.item.categorical]
        values = [int(column.max()) + 1 for column in (*self.users.T, *self.items.T)]
        values += [BINS] * (sizes.fields - len(values))
        self.fields = {f"field{place}": size for place, size in enumerate(values)}
        self.models = {name: peer(name, self.fields, DIM, HIDDEN, CIN).eval() for name in RANKERS}

    @torch.inference_mode()
    def scores(self, ranker: str, user: int, items: np.ndarray, evidence: np.ndarray) -> np.ndarray:
        bins = (np.log1p(evidence.clip(0)) * 16).clip(max=BINS - 1).astype(np.int32)
        traits = np.concatenate([self.users[user, :, None].repeat(len(items), axis=1), self.items[items].T])
        columns = chain(torch.from_numpy(traits).long(), cycle(torch.from_numpy(bins).long()))
        return self.models[ranker](dict(zip(self.fields, columns, strict=False))).numpy()


class Ask(BaseModel):
    user_id: str | None = None
    n: int = 10
    ranker: str = "deepfm"


class Events(BaseModel):
    events: list[dict[str, str]]


def build() -> FastAPI:
    torch.set_num_threads(1)
    app, redis = lean_app(), Redis.from_url(os.environ["REDIS_URL"])
    trained = Trained.load(Path(os.environ["MODEL"]))
    recall, rank = Recall(trained.funnel), Rank(trained)
    people, catalogue = trained.funnel.people, trained.funnel.catalogue
    item_ids = [catalogue.ids[item] for item in range(len(catalogue.ids))]
    item_numbers = {item_id: item for item, item_id in enumerate(item_ids)}
    user_numbers = {people.ids[user]: user for user in range(len(people.ids))}

    @app.post("/v1/recommend")
    async def recommend(ask: Ask) -> Response:
        live = np.array(await redis.lrange(f"history:{ask.user_id}", 0, MOST_SEEDS), np.int32)
        user = user_numbers.get(ask.user_id, -1)
        items, routes, evidence = recall.candidates(user, live)
        places, scores = best((np.arange(len(items)), rank.scores(ask.ranker, user, items, evidence)), ask.n)
        rows = zip(items[places].tolist(), scores.tolist(), evidence.T[places].tolist(), strict=True)
        page = [
            {"item_id": item_ids[item], "score": score, "routes": [r for r, s in zip(routes, votes, strict=True) if s]}
            for item, score, votes in rows
        ]
        return Response(orjson.dumps({"items": page, "candidates": len(items)}), media_type="application/json")

    @app.post("/v1/events")
    async def send_events(body: Events) -> None:
        pipeline = redis.pipeline(transaction=False)
        for event in body.events:
            pipeline.lpush(f"history:{event['user_id']}", item_numbers[event["item_id"]])
        await pipeline.execute()

    return app
