"""Talk to a running service."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any, TypeVar
from urllib.parse import quote

import httpx
from pydantic import BaseModel, ValidationError

from recsieve_shared.errors import InputError
from recsieve_shared.progress import Progress, silent
from recsieve_shared.schemas.models import Listing, Outcome

_TIMEOUT = httpx.Timeout(600, connect=10)  # a large model takes a while to check and warm
_CHUNK_BYTES = 1 << 20

Answer = TypeVar("Answer", bound=BaseModel)


class Client:
    """A refusal by the service is raised as an InputError with the service's reason."""

    def __init__(self, url: str, key: str) -> None:
        self._url = url.rstrip("/")
        self._headers = {"Authorization": f"Bearer {key}"}

    def models(self) -> Listing:
        return self._call(Listing, "GET", "/v1/models")

    def push(
        self, artifact: Path, *, activate: bool = True, force: bool = False, progress: Progress = silent
    ) -> Outcome:
        try:
            with artifact.open("rb") as file:
                size = artifact.stat().st_size

                def chunks() -> Iterator[bytes]:
                    while chunk := file.read(_CHUNK_BYTES):
                        yield chunk
                        progress("Uploading", file.tell() / size)

                self.models()  # a wrong address or key shows before the upload, not after it
                options = {"activate": activate, "force": force}
                return self._call(Outcome, "POST", "/v1/models", params=options, content=chunks())
        except OSError as error:
            raise InputError(f"{artifact}: can't be read: {error.strerror}") from error

    def activate(self, version: str, *, force: bool = False) -> Outcome:
        return self._call(Outcome, "POST", f"/v1/models/{quote(version, safe='')}/activate", params={"force": force})

    def rollback(self) -> Outcome:
        return self._call(Outcome, "POST", "/v1/models/rollback")

    def _call(self, kind: type[Answer], method: str, path: str, **options: Any) -> Answer:
        try:
            response = httpx.request(method, self._url + path, headers=self._headers, timeout=_TIMEOUT, **options)
        except (httpx.HTTPError, httpx.InvalidURL) as error:
            raise InputError(f"{self._url}: can't be reached ({error}); is the service running at --url?") from error
        try:
            if response.is_success:
                return kind.model_validate_json(response.content)
            cause = response.json()["detail"]
        except (ValidationError, ValueError, LookupError, TypeError):
            cause = "that isn't how recsieve answers; check --url"
        raise InputError(f"{self._url} answered {response.status_code}: {cause}")
