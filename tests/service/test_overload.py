import socket
from collections import Counter
from contextlib import ExitStack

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
