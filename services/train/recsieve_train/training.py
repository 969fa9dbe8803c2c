"""From files, or a dataset, to a recommender."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from threadpoolctl import threadpool_limits

from recsieve_rank.fitting import Fitted, fit_rankers, plain_ranker
from recsieve_rank.registry import check_names
from recsieve_shared.evaluation import Evaluation
from recsieve_shared.progress import Progress, silent
from recsieve_shared.settings import Settings
from recsieve_train.baselines import baselines
from recsieve_train.dataset import Dataset
from recsieve_train.plan import fit_routes
from recsieve_train.quality import K, evaluate
from recsieve_train.reading import Source, read_tables
from recsieve_train.recipe import Recipe
from recsieve_train.study import Study, check_routes
from recsieve_train.survey import RouteReport
from recsieve_train.trained import Trained

_FEWEST_TRAINING_HITS, _FEWEST_HELD_OUT_HITS = 30, 5


@dataclass(frozen=True)
class Training:
    trained: Trained
    routes: list[RouteReport]
    notes: list[str]  # what the user should know about the data


def train_on(
    source: Source,
    settings: Settings,
    rankers: Sequence[str] = ("auto",),
    *,
    repeats: bool = False,
    device: str = "auto",
    progress: Progress = silent,
) -> Training:
    check_names(rankers)
    dataset = read_dataset(source, settings, repeats=repeats, progress=progress)
    return train(dataset, settings, rankers, device=device, progress=progress)


def read_dataset(source: Source, settings: Settings, *, repeats: bool, progress: Progress = silent) -> Dataset:
    check_routes(settings.recall.routes)
    progress("Reading", 0)
    dataset = Dataset.of(read_tables(source), settings.events, repeats=repeats, context=source.context)
    progress("Reading", 1)
    return dataset


def train(
    dataset: Dataset,
    settings: Settings,
    rankers: Sequence[str] = ("auto",),
    *,
    device: str = "auto",
    progress: Progress = silent,
) -> Training:
    study, fitted = study_and_fit(dataset, settings, rankers, refit=True, device=device, progress=progress)
    kept, notes = [fit for fit in fitted if fit.kept], list(dataset.notes)
    served, tested = [fit.ranker for fit in kept], [fit.tested for fit in kept]
    if not kept:
        schema = study.funnel.features.schema
        simple = next((name for name in schema.item.numbers if name.startswith("itemcf.")), schema.item.numbers[0])
        served = tested = [plain_ranker(schema, simple)]
        notes.append(f"{too_few(study)}. The routes alone order the lists")

    evaluation = Evaluation(K, 0, [], [])
    if held_out := study.held_out:
        progress("Scoring held-out users", 0)
        routes = held_out.funnel.routes
        routes = routes if "itemcf" in routes else routes | fit_routes(held_out.past, ["itemcf"])[0]
        with threadpool_limits(1):
            evaluation = evaluate(held_out.funnel, tested, baselines(held_out.funnel, routes), held_out.cases)
        progress("Scoring held-out users", 1)
    study.funnel.last_event_by_store = dict(dataset.last_event_by_store)
    return Training(Trained(study.funnel, served, evaluation, Recipe.of(rankers, settings)), study.reports, notes)


def study_and_fit(
    dataset: Dataset, settings: Settings, rankers: Sequence[str], *, refit: bool, device: str, progress: Progress
) -> tuple[Study, list[Fitted]]:
    """No ranker is fitted if there are too few lists. With `refit`, they go on to learn from the held-out events."""
    study = Study(dataset, progress)
    with TemporaryDirectory(prefix="recsieve-") as folder:
        with threadpool_limits(1):  # requests are asked one at a time, and idle threads would spin
            study.choose_routes(settings.recall)
            study.write_examples(Path(folder), latest=refit)
        if too_few(study):
            return study, []
        examples = study.funnel.features.schema, study.train, study.valid
        fitted = fit_rankers(rankers, *examples, settings.ranker, latest=study.latest, device=device, progress=progress)
    return study, fitted


def too_few(study: Study) -> str | None:
    """Why no ranker can be learned, if none can."""
    if study.train_hits >= _FEWEST_TRAINING_HITS and study.valid_hits >= _FEWEST_HELD_OUT_HITS:
        return None
    return (
        f"there are too few events to learn a ranker from: {study.train_hits} training lists and {study.valid_hits} "
        f"held-out ones had a hit, of the {_FEWEST_TRAINING_HITS} and {_FEWEST_HELD_OUT_HITS} needed"
    )
