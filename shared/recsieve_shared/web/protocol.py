"""uvicorn keeps all of a request's head, whatever its size, before any key is checked. This sets a limit."""

from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

from recsieve_shared import limits


class BoundedProtocol(HttpToolsProtocol):
    _head_bytes = 0  # received since the last piece of a body, or the end of a request

    def data_received(self, data: bytes | memoryview) -> None:
        self._head_bytes += len(data)
        super().data_received(bytes(data))
        if self._head_bytes > limits.HEAD_BYTES and not self.transport.is_closing():
            self.send_400_response(f"The headers are larger than the limit of {limits.HEAD_BYTES:,} bytes.")

    def on_body(self, body: bytes) -> None:
        self._head_bytes = 0
        super().on_body(body)

    def on_message_complete(self) -> None:
        self._head_bytes = 0
        super().on_message_complete()
