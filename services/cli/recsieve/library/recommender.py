"""An artifact that answers in this process."""

import shutil
import threading
import weakref
from collections.abc import Coroutine, Mapping, Sequence
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from pydantic import ValidationError

from recsieve.library.asking import Answer, Asking, Question, as_json
from recsieve_rank.endpoints import read_rankers
from recsieve_recall.experiments.assignment import Assignment, plain_request_id
from recsieve_recall.known.events import NO_EVENTS
from recsieve_recall.live.answers import Answers
from recsieve_recall.live.passage import Passage
from recsieve_recall.live.ranking import Ranking
from recsieve_recall.live.vetting import open_model
from recsieve_shared.artifact import Artifact
from recsieve_shared.errors import InputError, first_cause
from recsieve_shared.evaluation import Evaluation
from recsieve_shared.files import replacing
from recsieve_shared.schemas import lists
from recsieve_shared.settings import Settings, load_settings
from recsieve_shared.web.refusal import Refusal

if TYPE_CHECKING:
    import polars as pl

Config = str | PathLike[str] | Mapping[str, Any] | None
Request = TypeVar("Request", bound=lists.Visit)

_QUESTIONS: dict[Question, tuple[type[lists.Visit], Any]] = {
    "recommend": (lists.RecommendRequest, Answers.recommend),
    "similar": (lists.SimilarRequest, Answers.similar),
    "recall": (lists.RecallRequest, Answers.recall),
    "rank": (lists.RankRequest, Answers.rank),
    "why-not": (lists.WhyNotRequest, Answers.why_not),
}


def load(path: str | PathLike[str], config: Config = None) -> "Recommender":
    """Open an artifact. `config` is a TOML file of settings, or the same as a dictionary, for its scenarios."""
    return Recommender(Path(path), settings_of(config))


def settings_of(config: Config) -> Settings:
    if isinstance(config, Mapping):
        return load_settings(None, **config)
    return load_settings(None if config is None else Path(config))


class Recommender(Asking):
    """Answers as a service would that has had no writes. Threads may share one, and take turns."""

    def __init__(self, path: Path, settings: Settings, notes: Sequence[str] = ()) -> None:
        artifact = Artifact(path)
        self._rankers = read_rankers(artifact)
        self._model = open_model(artifact, lambda _: self._rankers, added=0)
        if self._model.live is None:
            raise InputError(f"{path}: is a click model, which gives no lists; use `recsieve ctr predict`")
        self._answers, self._ranking, self._lock = Answers(settings.scenarios), Ranking(), threading.Lock()
        self._file = path.open("rb")  # so that it can be saved after its path has gone, or been written over
        weakref.finalize(self, self._file.close)
        self.version = artifact.version
        self.evaluation = artifact.section("evaluation", Evaluation)
        self.notes = list(notes)

    def __repr__(self) -> str:
        funnel, rankers = self._model.recommender().funnel, ", ".join(ranker.name for ranker in self._rankers)
        sizes = f"{len(funnel.people.ids):,} users, {funnel.catalogue.showable.sum():,} items"
        return f"<Recommender {self.version}: {sizes}, ranked by {rankers}>"

    def save(self, path: str | PathLike[str]) -> None:
        """Write the artifact, for `load`, `recsieve serve` or `Client.push`."""
        with self._lock, replacing(Path(path)) as copy:
            self._file.seek(0)
            shutil.copyfileobj(self._file, copy)

    def batch(self, n: int = 10) -> "pl.DataFrame":
        """Every user's list, as `recsieve batch` writes it: user_id, item_id, rank and score."""
        from recsieve_train.batch import every_list
        from recsieve_train.trained import Trained

        n = _request(lists.RecommendRequest, as_json({"n": n})).n
        with self._lock:
            return every_list(Trained(self._model.recommender().funnel, self._rankers, self.evaluation), n)

    def _ask(self, question: Question, kind: type[Answer], body: bytes) -> Answer:
        schema, answer = _QUESTIONS[question]
        request = _request(schema, body)
        scenario = getattr(request, "scenario", None)
        assignment = Assignment(self._model, request.ranker, scenario, None, plain_request_id())
        with self._lock:
            passage = Passage(assignment, request, self._ranking, names_friends=True)
            passage.meet(NO_EVENTS)
            try:
                return _finished(answer(self._answers, passage, request))
            except Refusal as refusal:
                raise InputError(str(refusal)) from None


def _request(schema: type[Request], body: bytes) -> Request:
    try:
        return schema.model_validate_json(body)
    except ValidationError as error:
        raise InputError(first_cause(error)) from None


def _finished(work: Coroutine[Any, None, Answer]) -> Answer:
    """With the ranker at hand nothing is waited for, so no event loop is needed, and a notebook's isn't in the way."""
    try:
        while True:
            work.send(None)
    except StopIteration as end:
        return end.value
