"""The artifacts in a state folder, and which of them serves. Every worker of every service watches it."""

import secrets
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from pydantic import BaseModel, Field, ValidationError

from recsieve_shared.errors import InputError, first_cause
from recsieve_shared.evaluation import Evaluation
from recsieve_shared.files import replacing
from recsieve_shared.schemas.experiments import Defaults, Experiment
from recsieve_shared.state import locked, private_folder

FORMAT_VERSION = 1
LOAN_SECONDS = 300

_DRAFT_SECONDS = 3600
_MOST_LENT = 2


class Summary(BaseModel, use_attribute_docstrings=True):
    """What checking an artifact found out."""

    version: str
    size: int
    """In bytes."""
    rankers: list[str]
    items: int | None = None
    """The size of its catalogue. A click model has none."""
    below_baseline: bool = False
    """On its own held-out events it did worse than a baseline."""
    evaluation: Evaluation | None = None
    added: float = Field(default_factory=time.time)
    """Seconds since 1970."""


class Index(BaseModel):
    format: int = FORMAT_VERSION
    models: dict[str, Summary] = {}
    activated: list[str] = []  # the last serves, and a rollback returns to the one before it
    staged: list[str] | None = None  # about to serve, so workers warm them
    lent: dict[str, float] = {}  # inactive models that someone is looking at, and until when workers hold them
    known: set[str] = set()  # ever activated, though perhaps pruned since
    experiment: Experiment | None = None
    defaults: Defaults = Defaults()

    @property
    def active(self) -> str | None:
        return self.activated[-1] if self.activated else None

    @property
    def previous(self) -> str | None:
        return self.activated[-2] if len(self.activated) > 1 else None

    @property
    def in_use(self) -> list[str]:
        """The models that every worker holds."""
        arms = [arm.model for arm in self.experiment.arms] if self.experiment else []
        lent = [version for version, until in self.lent.items() if until > time.time()]
        return [version for version in (self.active, *arms, *(self.staged or ()), *lent) if version]


class Registry:
    def __init__(self, state: Path, keep: int) -> None:
        self.folder = private_folder(private_folder(state) / "models")
        self._index = self.folder / "index.json"
        self._keep = keep
        self._last_read = b"", Index()

    def path(self, version: str) -> Path:
        return self.folder / f"{version}.rsv"

    def read(self) -> Index:
        """Workers poll this, so an unchanged file isn't parsed again. Callers share the result."""
        try:
            text = self._index.read_bytes()
        except FileNotFoundError:
            return Index()
        last_text, index = self._last_read
        if text != last_text or not text:
            index = self._parse(text)
            self._last_read = text, index
        return index

    def _parse(self, text: bytes) -> Index:
        try:
            index = Index.model_validate_json(text)
        except ValidationError as error:
            raise InputError(f"{self._index}: is damaged ({first_cause(error)}); restore it from a backup") from error
        if index.format > FORMAT_VERSION:
            raise InputError(f"{self._index}: has the newer format {index.format}; upgrade recsieve to use it")
        return index

    @contextmanager
    def draft(self) -> Iterator[Path]:
        """A name for an incoming file, which is removed unless it is added. So are drafts that a crash left."""
        for left in self.folder.glob("*.draft"):
            with suppress(FileNotFoundError):
                if time.time() - left.stat().st_mtime > _DRAFT_SECONDS:
                    left.unlink()
        path = self.folder / f"{secrets.token_hex(8)}.draft"
        try:
            yield path
        finally:
            path.unlink(missing_ok=True)

    def add(self, draft: Path, summary: Summary) -> None:
        """Take in a draft that has been checked."""
        with self._editing() as index:
            draft.replace(self.path(summary.version))
            index.models[summary.version] = index.models.pop(summary.version, summary)
            self._prune(index, spare=summary.version)

    def stage(self, versions: Sequence[str]) -> None:
        with self._editing() as index:
            _check_kept(index, *versions)
            index.staged = list(versions)

    def lend(self, version: str) -> None:
        with self._editing() as index:
            _check_kept(index, version)
            index.lent.pop(version, None)
            index.lent = dict([*index.lent.items(), (version, time.time() + LOAN_SECONDS)][-_MOST_LENT:])

    def activate(self, version: str) -> None:
        with self._editing() as index:
            _check_kept(index, version)
            index.activated = [*(other for other in index.activated if other != version), version]
            index.known.add(version)
            self._prune(index)

    def roll_back(self) -> None:
        with self._editing() as index:
            index.activated.pop()

    def set_experiment(self, experiment: Experiment | None, defaults: Defaults | None = None) -> None:
        with self._editing() as index:
            index.experiment, index.defaults = experiment, defaults or index.defaults

    def _prune(self, index: Index, spare: str | None = None) -> None:
        """The oldest go first. The models in use stay, and so does the one that a rollback needs."""
        needed = {spare, index.previous, *index.in_use}
        surplus = max(len(index.models) - self._keep, 0)
        for version in [version for version in index.models if version not in needed][:surplus]:
            del index.models[version]
        index.activated = [version for version in index.activated if version in index.models]

    @contextmanager
    def _editing(self) -> Iterator[Index]:
        with locked(self.folder / "index.lock"):
            index = self.read().model_copy(deep=True)
            yield index
            with replacing(self._index) as file:
                file.write(index.model_dump_json(indent=2).encode())
            for path in self.folder.glob("*.rsv"):
                if path.stem not in index.models:
                    path.unlink()


def _check_kept(index: Index, *versions: str) -> None:
    for version in versions:
        if version not in index.models:
            raise InputError(f"model {version} was pruned meanwhile; push it again")
