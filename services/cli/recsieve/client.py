"""Talk to a running service."""

from collections.abc import Iterable, Iterator, Mapping
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self, TypeAlias, Unpack

from recsieve.library.asking import Answer, Asking, Id, ListOptions, PandasFrame, Question, as_json
from recsieve.library.connection import Connection, in_path
from recsieve_shared.errors import InputError
from recsieve_shared.files import replacing
from recsieve_shared.progress import Progress, silent
from recsieve_shared.schemas.experiments import Defaults, Design, Experiments, Report
from recsieve_shared.schemas.lists import Page, Scores, Verdict
from recsieve_shared.schemas.models import Listing, Outcome
from recsieve_shared.schemas.users import UserSample
from recsieve_shared.schemas.writes import Deleted, Receipt, Stored

if TYPE_CHECKING:
    import polars as pl

Rows: TypeAlias = "Iterable[Mapping[str, Any]] | pl.DataFrame | PandasFrame"

_PATIENCE = 600  # seconds, for a call that may load a model or read a whole store
_CHUNK_BYTES = 1 << 20


class Client(Asking):
    """A method for each endpoint. A refusal raises ServiceError, with the service's reason. Threads may share one."""

    def __init__(self, url: str, key: str, *, timeout: float = 30) -> None:
        self._service = Connection(url, key, timeout)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._service.close()

    def _ask(self, question: Question, kind: type[Answer], body: bytes) -> Answer:
        return self._call(kind, "POST", f"/v1/{question}", content=body)

    def predict(self, rows: Rows, ranker: str | None = None) -> Scores:
        """A probability for each row, from an artifact of `recsieve ctr train`."""
        return self._call(Scores, "POST", "/v1/predict", content=as_json({"rows": rows, "ranker": ranker}))

    # Writes

    def send_events(self, events: Rows) -> Receipt:
        """All or nothing. An `event_id` counts once, so events that have one are safe to send again."""
        return self._call(Receipt, "POST", "/v1/events", content=as_json({"events": events}))

    def put_items(self, items: Rows) -> Stored:
        """Sets the fields given and keeps the rest."""
        return self._call(Stored, "PUT", "/v1/items", content=as_json({"items": items}))

    def put_users(self, users: Rows) -> Stored:
        return self._call(Stored, "PUT", "/v1/users", content=as_json({"users": users}))

    def put_links(self, links: Rows) -> Stored:
        return self._call(Stored, "PUT", "/v1/links", content=as_json({"links": links}))

    def delete_item(self, item_id: Id) -> Deleted:
        return self._call(Deleted, "DELETE", f"/v1/items/{in_path(item_id)}")

    def erase_user(self, user_id: Id) -> Deleted:
        return self._patiently(Deleted, "DELETE", f"/v1/users/{in_path(user_id)}")

    # Models

    def models(self) -> Listing:
        return self._call(Listing, "GET", "/v1/models")

    def push(
        self, artifact: str | PathLike[str], *, activate: bool = True, force: bool = False, progress: Progress = silent
    ) -> Outcome:
        try:
            with Path(artifact).open("rb") as file:
                size = Path(artifact).stat().st_size

                def chunks() -> Iterator[bytes]:
                    while chunk := file.read(_CHUNK_BYTES):
                        yield chunk
                        progress("Uploading", file.tell() / size)

                self.models()  # a wrong address or key shows before the upload, not after it
                options = {"activate": activate, "force": force}
                return self._patiently(Outcome, "POST", "/v1/models", params=options, content=chunks())
        except OSError as error:
            raise InputError(f"{artifact}: can't be read: {error.strerror}") from error

    def download(self, version: str, path: str | PathLike[str], progress: Progress = silent) -> None:
        with self._service.stream("GET", f"/v1/models/{in_path(version)}") as response, replacing(Path(path)) as file:
            size = int(response.headers.get("content-length", 0))
            for chunk in response.iter_bytes(_CHUNK_BYTES):
                file.write(chunk)
                progress("Downloading", file.tell() / max(size, file.tell()))

    def activate(self, version: str, *, force: bool = False) -> Outcome:
        return self._patiently(Outcome, "POST", f"/v1/models/{in_path(version)}/activate", params={"force": force})

    def rollback(self) -> Outcome:
        return self._patiently(Outcome, "POST", "/v1/models/rollback")

    def recommend_from(
        self, version: str, user_id: Id | None = None, n: int = 10, **options: Unpack[ListOptions]
    ) -> Page:
        """A list from any stored model, active or not."""
        body = as_json({"user_id": user_id, "n": n, **options})
        return self._patiently(Page, "POST", f"/v1/models/{in_path(version)}/recommend", content=body)

    def why_not_from(
        self, version: str, user_id: Id | None, item_id: Id, n: int = 10, **options: Unpack[ListOptions]
    ) -> Verdict:
        body = as_json({"user_id": user_id, "item_id": item_id, "n": n, **options})
        return self._patiently(Verdict, "POST", f"/v1/models/{in_path(version)}/why-not", content=body)

    # Experiments

    def experiments(self) -> Experiments:
        return self._patiently(Experiments, "GET", "/v1/experiments")

    def start_experiment(self, design: Design | Mapping[str, Any]) -> Report:
        return self._patiently(Report, "POST", "/v1/experiments", content=as_json(design))

    def stop_experiment(self) -> Report:
        return self._patiently(Report, "POST", "/v1/experiments/stop")

    def promote(self, arm: str | None = None, *, force: bool = False) -> Report:
        """By default the winner, which there must then be."""
        return self._patiently(Report, "POST", "/v1/experiments/promote", json={"arm": arm, "force": force})

    def reset_defaults(self) -> Defaults:
        """Undo the choices of ranker and scenario that promoted arms made."""
        return self._call(Defaults, "DELETE", "/v1/experiments/defaults")

    # The rest

    def sample_users(self, n: int = 1000) -> list[str]:
        """Drawn in proportion to their histories, as traffic would be."""
        return self._call(UserSample, "GET", "/v1/users/sample", params={"n": n}).user_ids

    def ready(self) -> str:
        """The version that serves. Raises ServiceError while there is none."""
        return self._call(dict[str, str], "GET", "/readyz")["model"]

    def fetch(self, path: str, **params: str | int) -> bytes:
        """The body of any GET, such as /metrics or a page of an export."""
        with self._service.stream("GET", path, params=params, timeout=_PATIENCE) as response:
            return response.read()

    def _call(self, kind: type[Answer], method: str, path: str, **options: Any) -> Answer:
        return self._service.call(kind, method, path, **options)

    def _patiently(self, kind: type[Answer], method: str, path: str, **options: Any) -> Answer:
        return self._call(kind, method, path, timeout=_PATIENCE, **options)
