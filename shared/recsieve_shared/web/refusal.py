"""Errors as HTTP answers them."""

import orjson
from starlette.responses import Response

_HEADERS = {401: {"WWW-Authenticate": "Bearer"}, 503: {"Retry-After": "1"}}


class Refusal(Exception):
    """For any status but 422, which an InputError gets."""

    def __init__(self, status: int, detail: str) -> None:
        super().__init__(detail)
        self.status = status

    def response(self) -> Response:
        detail = str(self).encode(errors="backslashreplace").decode()
        return Response(orjson.dumps({"detail": detail}), self.status, _HEADERS.get(self.status), "application/json")
