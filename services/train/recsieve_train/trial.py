"""Is a new model worse than the active one? Both are asked, as if served, about events that neither has seen."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self

import numpy as np
import polars as pl
from threadpoolctl import threadpool_limits

from recsieve_recall.known.events import IMPRESSION
from recsieve_shared.export import EVENT_NUMBER, EVENT_RECEIVED
from recsieve_shared.live import LiveEvent
from recsieve_shared.settings.serving import StoreSettings
from recsieve_train.meaning import meaning_of
from recsieve_train.quality import K, mean_and_error, ndcg
from recsieve_train.reading.exports import Export
from recsieve_train.replay import live_events, replayed
from recsieve_train.trained import Trained

FEWEST_USERS, _MOST_USERS = 100, 4000
_ERRORS_ALLOWED = 2.0
_MOST_LOSS_ALLOWED = 0.1  # of the active model's NDCG, however noisy the trial


@dataclass(frozen=True)
class Verdict:
    users: int
    new: float  # NDCG
    active: float
    error: float  # the standard error of the difference, user by user

    @classmethod
    def of(cls, new: np.ndarray, active: np.ndarray) -> Self:
        return cls(len(new), float(new.mean()), float(active.mean()), mean_and_error(new - active)[1])

    @property
    def worse(self) -> bool:
        return self.active - self.new > min(_ERRORS_ALLOWED * self.error, _MOST_LOSS_ALLOWED * self.active)


@dataclass(frozen=True)
class Trial:
    export: Export
    events: pl.DataFrame  # all of the export's
    wanted: pl.DataFrame  # those that the lists should foresee
    counts_clicks: bool  # on the service's own lists, for lack of other events; that favours the active model

    @classmethod
    def plan(cls, export: Export, active: Trained, added: float) -> Self:
        """`added` is when the active model came to the service."""
        events = export.rows("events")
        if events is None or EVENT_NUMBER not in events:
            return cls(export, pl.DataFrame(), pl.DataFrame(schema={"user_id": pl.String}), counts_clicks=False)
        events = events.drop_nulls(EVENT_NUMBER)
        if "request_id" not in events:
            events = events.with_columns(request_id=None)
        new = events.filter(_unseen_by(active, export, added))
        liked = new.filter(meaning_of(new, active.funnel.rules)[0] > 0)
        clicked = liked.filter(pl.col("request_id").is_not_null())
        trial = cls(export, events, _latest(liked.join(clicked, ["user_id", "item_id"], "anti")), counts_clicks=False)
        return trial if trial.is_possible else cls(export, events, _latest(liked), counts_clicks=True)

    @property
    def users(self) -> int:
        return self.wanted["user_id"].n_unique()

    @property
    def is_possible(self) -> bool:
        return self.users >= FEWEST_USERS

    @property
    def last_known(self) -> int:
        """The number of the last event that either model may know of."""
        return int(self.wanted[EVENT_NUMBER][0]) - 1

    def scores(self, trained: Trained, added: float, store: StoreSettings) -> np.ndarray:
        """Each user's NDCG. The model is left with the export's changes and events laid over it."""
        known = pl.col(EVENT_NUMBER) <= self.last_known
        live = replayed(trained.funnel, added, self.export, self.events.filter(known).tail(store.log_events))
        funnel, theirs = live.funnel, self.events.join(self.wanted, "user_id", "semi", maintain_order="left")
        if "event" in theirs:
            theirs = theirs.filter(pl.col("event").ne_missing(IMPRESSION))
        histories = _by_user(live_events(theirs.filter(known)))
        # What the active model's own lists brought is in neither list, so that it gains and loses nothing by them.
        clicks = _by_user(
            live_events(theirs.filter(~known, pl.col("request_id").is_not_null(), not self.counts_clicks))
        )

        def score(user_id: str, wanted: list[LiveEvent]) -> float:
            later = live.since_training(histories[user_id][-store.user_events :])
            query = funnel.query(user_id, context=wanted[0].context, timestamp=wanted[0].timestamp, later=later)
            gate = funnel.gate(query, exclude=[click.item_id for click in clicks[user_id]])
            listed = funnel.recommend(trained.rankers[0], query, gate, K).item_ids
            item_ids = {event.item_id for event in wanted}
            return ndcg(np.array([item_id in item_ids for item_id in listed], bool), len(item_ids), K)

        with threadpool_limits(1):
            wanted = _by_user(live_events(self.wanted, self.export.manifest.context))
            return np.array([score(user_id, events) for user_id, events in wanted.items()])


def _unseen_by(active: Trained, export: Export, added: float) -> pl.Expr:
    funnel, store = active.funnel, export.manifest.store
    if store in funnel.last_event_by_store:
        return pl.col(EVENT_NUMBER) > funnel.last_event_by_store[store]
    if funnel.last_time is not None:
        return pl.col("timestamp").dt.epoch("us") / 1e6 > funnel.last_time
    return pl.col(EVENT_RECEIVED).dt.epoch("us") / 1e6 > added


def _latest(events: pl.DataFrame) -> pl.DataFrame:
    """The later half, or less of it if that has users enough. The rest is for the new model to learn from."""
    half = events.sort(EVENT_NUMBER).tail(events.height // 2)
    return half.filter(pl.col("user_id").is_last_distinct().cum_sum(reverse=True) <= _MOST_USERS)


def _by_user(events: Iterable[LiveEvent]) -> dict[str, list[LiveEvent]]:
    grouped = defaultdict(list)
    for event in events:
        grouped[event.user_id].append(event)
    return grouped
