"""From a dataset to an artifact."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from threadpoolctl import threadpool_limits

from recsieve_rank.fitting import Fitted, fit_rankers, plain_ranker
from recsieve_shared.evaluation import Evaluation
from recsieve_shared.progress import Progress, silent
from recsieve_shared.settings import Settings
from recsieve_train.dataset import Dataset
from recsieve_train.quality import K, evaluate
from recsieve_train.study import Study
from recsieve_train.survey import RouteReport
from recsieve_train.trained import Trained

_FEWEST_TRAINING_HITS, _FEWEST_HELD_OUT_HITS = 30, 5


@dataclass(frozen=True)
class Training:
    trained: Trained
    routes: list[RouteReport]
    notes: list[str]  # what the user should know about the data


def train(
    dataset: Dataset,
    settings: Settings,
    rankers: Sequence[str] = ("auto",),
    *,
    device: str = "auto",
    progress: Progress = silent,
) -> Training:
    study, fitted = study_and_fit(dataset, settings, rankers, device=device, progress=progress)
    kept, notes = [fit.ranker for fit in fitted if fit.kept], list(dataset.notes)
    if not kept:
        schema = study.funnel.features.schema
        simple = next((name for name in schema.item.numbers if name.startswith("itemcf.")), schema.item.numbers[0])
        kept = [plain_ranker(schema, simple)]
        notes.append(
            f"too few events to learn a ranker from: {study.train_hits} training lists and {study.valid_hits} held-out "
            f"ones had a hit, of the {_FEWEST_TRAINING_HITS} and {_FEWEST_HELD_OUT_HITS} needed. "
            "The routes order the lists"
        )
    progress("Scoring held-out users", 0)
    with threadpool_limits(1):
        evaluation = (
            evaluate(study.held_out, kept, study.held_out_cases()) if study.held_out else Evaluation(K, 0, [], [])
        )
    progress("Scoring held-out users", 1)
    return Training(Trained(study.funnel, kept, evaluation), study.reports, notes)


def study_and_fit(
    dataset: Dataset, settings: Settings, rankers: Sequence[str], *, device: str, progress: Progress
) -> tuple[Study, list[Fitted]]:
    """No ranker is fitted if the data gives too few lists to learn from."""
    study = Study(dataset, progress)
    with TemporaryDirectory(prefix="recsieve-") as folder:
        with threadpool_limits(1):  # requests are asked one at a time, and idle threads would spin
            study.choose_routes(settings.recall)
            study.write_examples(Path(folder))
        if study.train_hits < _FEWEST_TRAINING_HITS or study.valid_hits < _FEWEST_HELD_OUT_HITS:
            return study, []
        schema = study.funnel.features.schema
        fitted = fit_rankers(
            rankers, schema, study.train, study.valid, settings.ranker, device=device, progress=progress
        )
    return study, fitted
