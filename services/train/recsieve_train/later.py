"""Score a trained recommender on events that came after it."""

from collections.abc import Iterator

import numpy as np
import polars as pl
from threadpoolctl import threadpool_limits

from recsieve_recall.funnel import Funnel
from recsieve_recall.known.events import Events
from recsieve_shared.arrays import Ints
from recsieve_shared.errors import InputError
from recsieve_shared.evaluation import Evaluation
from recsieve_shared.export import EVENT_NUMBER
from recsieve_shared.progress import Progress, silent
from recsieve_shared.vocabulary import Vocabulary
from recsieve_train.baselines import baselines
from recsieve_train.cases import Case, cases_of
from recsieve_train.frames import context_codes, numbered, unix_times
from recsieve_train.meaning import meaning_of
from recsieve_train.quality import K, evaluate
from recsieve_train.reading import Tables
from recsieve_train.trained import Trained


def not_trained_on(funnel: Funnel, tables: Tables) -> pl.DataFrame:
    """An export holds all of a store's events, those that the model learned from too."""
    if EVENT_NUMBER not in tables.events:
        return tables.events
    store = list(tables.last_event_by_store)[-1]  # only the last export's events keep their numbers
    known = pl.col(EVENT_NUMBER) <= funnel.last_event_by_store.get(store, 0)
    return tables.events.filter(~known.fill_null(False))


def evaluate_later(trained: Trained, frame: pl.DataFrame, k: int = K, progress: Progress = silent) -> Evaluation:
    """One list per user who took something, newcomers included. An item that the model doesn't know is a miss."""
    funnel = trained.funnel
    events = _numbered_events(funnel, frame)
    users = len(np.unique(events.users))

    def cases() -> Iterator[Case]:
        for done, case in enumerate(cases_of(funnel, events)):
            progress("Scoring users", done / users)
            yield case
        progress("Scoring users", 1)

    with threadpool_limits(1):
        evaluation = evaluate(funnel, trained.rankers, baselines(funnel, funnel.routes), cases(), k)
    if not evaluation.users:
        raise InputError("no user takes an item that is new to them; give events that came after the training data")
    return evaluation


def _numbered_events(funnel: Funnel, frame: pl.DataFrame) -> Events:
    times = unix_times(frame["timestamp"]) if "timestamp" in frame.columns else np.zeros(len(frame))
    users, items = _numbers(frame["user_id"], funnel.people.ids), _numbers(frame["item_id"], funnel.catalogue.ids)
    return Events(users, items, times, *meaning_of(frame, funnel.rules), context_codes(frame, funnel.context))


def _numbers(column: pl.Series, known: Vocabulary) -> Ints:
    """Ids that the model doesn't know get numbers after those that it does."""
    texts, (codes,) = numbered(column)
    numbers = known.numbers(texts)
    return np.where(numbers < 0, len(known) + np.arange(len(texts), dtype=np.int32), numbers)[codes]
