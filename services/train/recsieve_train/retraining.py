"""Train the active model's successor on the original data and an export, and try it against the active one."""

import time
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import polars as pl

from recsieve_rank.registry import check_names
from recsieve_shared.export import EVENT_NUMBER
from recsieve_shared.progress import Progress, silent
from recsieve_shared.settings import Settings
from recsieve_train.dataset import Dataset
from recsieve_train.reading import Source, Tables, read_tables
from recsieve_train.reading.exports import Export
from recsieve_train.reading.folders import find_files
from recsieve_train.study import check_routes
from recsieve_train.trained import Trained
from recsieve_train.training import Training, train
from recsieve_train.trial import Trial, Verdict


@dataclass(frozen=True)
class Retraining:
    """An option that is None wasn't given."""

    original: Source
    settings: Settings
    rankers: Sequence[str] | None = None
    context: Sequence[str] | None = None
    repeats: bool | None = None
    device: str = "auto"

    def check(self) -> None:
        """Refuse what is plainly wrong now, and not on the first day with events enough to train."""
        check_names(self.rankers or ["auto"])
        check_routes(self.settings.recall.routes)
        for path in self.original.paths:
            find_files(path)

    def like(self, active: Trained) -> "Retraining":
        """With the active model's options wherever none was given."""
        funnel = active.funnel
        return replace(
            self,
            settings=active.recipe.settings_under(self.settings),
            rankers=self.rankers or active.recipe.rankers,
            context=list(funnel.context.values) if self.context is None else self.context,
            repeats=funnel.rules.repeats if self.repeats is None else self.repeats,
        )

    def train(self, export: Export, last_event: int | None = None, progress: Progress = silent) -> Training:
        """Events after `last_event` are left out, and the service will lay them over the model as live ones."""
        context = self.context or ()
        progress("Reading", 0)
        tables = read_tables(replace(self.original, paths=[*self.original.paths, export.folder], context=context))
        if last_event is not None:
            tables = _until(tables, export.manifest.store, last_event)
        dataset = Dataset.of(tables, self.settings.events, repeats=bool(self.repeats), context=context)
        del tables  # as large as the dataset, and training needs the room
        progress("Reading", 1)
        return train(dataset, self.settings, self.rankers or ["auto"], device=self.device, progress=progress)

    def judge(self, trial: Trial, new: Path, active: Path, added: float, progress: Progress = silent) -> Verdict:
        """`added` is when the active model came to the service."""
        progress("Trying both models", 0)
        new_scores = trial.scores(Trained.load(new), time.time(), self.settings.store)
        progress("Trying both models", 0.5)
        active_scores = trial.scores(Trained.load(active), added, self.settings.store)
        progress("Trying both models", 1)
        return Verdict.of(new_scores, active_scores)


def _until(tables: Tables, store: str, last_event: int) -> Tables:
    """An event that the original has too carries the export's number, so it is left out of both."""
    events = tables.events.filter(pl.col(EVENT_NUMBER).fill_null(0) <= last_event)
    return replace(tables, events=events, last_event_by_store={**tables.last_event_by_store, store: last_event})
