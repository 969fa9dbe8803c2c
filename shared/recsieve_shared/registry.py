"""The artifacts in a state folder, and which of them serves. Every worker of every service watches it."""

import secrets
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from pydantic import BaseModel, Field, ValidationError

from recsieve_shared.errors import InputError, first_cause
from recsieve_shared.files import replacing
from recsieve_shared.state import locked, private_folder

FORMAT_VERSION = 1

_DRAFT_SECONDS = 3600


class Summary(BaseModel):
    """What checking an artifact found out."""

    version: str
    size: int
    rankers: list[str]
    items: int | None = None
    """The size of its catalogue. A click model has none."""
    below_baseline: bool = False
    added: float = Field(default_factory=time.time)


class Index(BaseModel):
    format: int = FORMAT_VERSION
    models: dict[str, Summary] = {}
    activated: list[str] = []  # the last serves, and a rollback returns to the one before it
    staged: str | None = None  # about to be activated, so workers warm it
    known: set[str] = set()  # ever activated, though perhaps pruned since

    @property
    def active(self) -> str | None:
        return self.activated[-1] if self.activated else None

    @property
    def previous(self) -> str | None:
        return self.activated[-2] if len(self.activated) > 1 else None


class Registry:
    def __init__(self, state: Path, keep: int) -> None:
        self.folder = private_folder(private_folder(state) / "models")
        self._index = self.folder / "index.json"
        self._keep = keep

    def path(self, version: str) -> Path:
        return self.folder / f"{version}.rsv"

    def read(self) -> Index:
        try:
            index = Index.model_validate_json(self._index.read_bytes())
        except FileNotFoundError:
            return Index()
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

    def stage(self, version: str | None) -> None:
        with self._editing() as index:
            index.staged = version

    def activate(self, version: str) -> None:
        with self._editing() as index:
            if version not in index.models:
                raise InputError(f"model {version} was pruned meanwhile; push it again")
            index.activated = [*(other for other in index.activated if other != version), version]
            index.known.add(version)
            self._prune(index)

    def roll_back(self) -> None:
        with self._editing() as index:
            index.activated.pop()

    def _prune(self, index: Index, spare: str | None = None) -> None:
        """The oldest go first. The active model stays, and so does the one that a rollback needs."""
        needed = {spare, index.staged, index.active, index.previous}
        surplus = max(len(index.models) - self._keep, 0)
        for version in [version for version in index.models if version not in needed][:surplus]:
            del index.models[version]
        index.activated = [version for version in index.activated if version in index.models]

    @contextmanager
    def _editing(self) -> Iterator[Index]:
        with locked(self.folder / "index.lock"):
            index = self.read()
            yield index
            with replacing(self._index) as file:
                file.write(index.model_dump_json(indent=2).encode())
            for path in self.folder.glob("*.rsv"):
                if path.stem not in index.models:
                    path.unlink()
