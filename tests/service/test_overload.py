import asyncio
import socket
from collections import Counter
from contextlib import ExitStack

import pytest

from recsieve_shared.web.overload import Overload
from recsieve_shared.web.refusal import Refusal
from tests.service.calls import API_KEY


def test_a_burst_past_the_wait_limit_gets_503_and_the_rest_are_served(start):
    service = start(max_wait=0.001)
    request = f"GET /v1/recommend?n=500 HTTP/1.1\r\nHost: x\r\nAuthorization: Bearer {API_KEY}\r\n"
    with ExitStack() as stack:
        connections = [stack.enter_context(socket.create_connection(("127.0.0.1", service.port))) for _ in range(200)]
        for connection in connections:
            connection.sendall(f"{request}Connection: close\r\n".encode())
        service.recommend()  # by its answer, the worker has taken all the connections
        for connection in connections:
            connection.sendall(b"\r\n")
        answers = [connection.makefile("rb").read() for connection in connections]

    statuses = Counter(answer.split()[1] for answer in answers)
    assert set(statuses) == {b"200", b"503"}
    assert statuses[b"200"] >= 32
    assert all(b"retry-after: 1" in answer for answer in answers if b" 503 " in answer)
    assert service.recommend()["items"]


def test_work_that_was_done_while_a_request_waited_for_the_store_counts_against_it():
    async def turns():
        overload = Overload(max_wait=1e-9)
        with overload as arrival:
            for _ in range(4):  # none of which is too long by itself
                await asyncio.sleep(0)
                for _ in range(10):
                    overload.admit()
        await asyncio.sleep(0)
        overload.admit()
        with pytest.raises(Refusal, match="overloaded"):
            overload.admit(arrival)

    asyncio.run(turns())
