"""Calls to a running service, over connections that are kept alive."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any, TypeVar
from urllib.parse import quote

import httpx
from pydantic import TypeAdapter, ValidationError

from recsieve_shared.errors import InputError

_STRANGE = "that isn't how recsieve answers; check the address"
_KEPT_ALIVE = httpx.Limits(keepalive_expiry=60)  # the service closes an idle connection after 75 s
# A proxy from the environment would be sent the key in the clear, and would then call its own machine.
_NEVER_BY_PROXY = dict.fromkeys(("all://127.0.0.1", "all://[::1]", "all://localhost"))

Answer = TypeVar("Answer")

_adapter: Callable[[Any], TypeAdapter] = cache(TypeAdapter)


class ServiceError(InputError):
    """The service refused a call, or couldn't be reached, and then `status` is None."""

    def __init__(self, message: str, status: int | None = None) -> None:
        super().__init__(message)
        self.status = status


class Connection:
    def __init__(self, url: str, key: str, timeout: float) -> None:
        key = (key or "").strip()
        if not (key and key.isascii() and key.isprintable()):
            raise InputError("key: is one line of ASCII text, and not empty")
        self._url, headers = url.rstrip("/"), {"Authorization": f"Bearer {key}"}
        patience = httpx.Timeout(timeout, connect=10)
        self._http = httpx.Client(headers=headers, timeout=patience, limits=_KEPT_ALIVE, mounts=_NEVER_BY_PROXY)

    def call(self, kind: type[Answer], method: str, path: str, **options: Any) -> Answer:
        with self.stream(method, path, **options) as response:
            try:
                return _adapter(kind).validate_json(response.read())
            except ValidationError as error:
                raise self._refusal(response, _STRANGE) from error

    @contextmanager
    def stream(self, method: str, path: str, **options: Any) -> Iterator[httpx.Response]:
        """A successful response, whose body is yet to be read. `options` are httpx's."""
        try:
            with self._http.stream(method, self._url + path, **options) as response:
                if not response.is_success:
                    response.read()
                    raise self._refusal(response, _cause(response))
                yield response
        except (httpx.HTTPError, httpx.InvalidURL) as error:
            raise ServiceError(f"{self._url}: can't be reached ({error}); is the service running there?") from error

    def close(self) -> None:
        self._http.close()

    def _refusal(self, response: httpx.Response, cause: str) -> ServiceError:
        return ServiceError(f"{self._url} answered {response.status_code}: {cause}", response.status_code)


def in_path(text: str | int) -> str:
    """Dots too, or an id such as `..` would be read as a step up the path."""
    return quote(str(text), safe="").replace(".", "%2E")


def _cause(response: httpx.Response) -> str:
    try:
        return response.json()["detail"]
    except (ValueError, LookupError, TypeError):
        return _STRANGE
