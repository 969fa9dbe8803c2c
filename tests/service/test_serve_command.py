import socket
import subprocess

import pytest

from recsieve.client import Client
from recsieve.server import serve
from recsieve_shared import limits
from recsieve_shared.errors import InputError
from recsieve_shared.settings import Settings
from tests.service.calls import API_KEY, ok
from tests.service.processes import BIN, ENVIRONMENT, Server, free_port, wait_for

LOADED_LIBRARIES = """
import atexit, sys, threadpoolctl
from recsieve.cli import main

@atexit.register
def report():
    print("imported:", sorted({"torch", "lightgbm", "implicit"} & set(sys.modules)))
    print("threads:", {pool["num_threads"] for pool in threadpoolctl.threadpool_info()})

main()
"""


def assert_an_endless_head_is_cut_off(port):
    """It shares another test's server, since only a real one has the protocol."""
    with socket.create_connection(("127.0.0.1", port), timeout=60) as connection:
        connection.sendall(b"GET /healthz HTTP/1.1\r\nCookie: ".ljust(limits.HEAD_BYTES + 1, b"x"))
        assert connection.recv(1000).startswith(b"HTTP/1.1 400")


def test_serving_needs_no_training_library_and_runs_one_thread_in_each(artifact, second, tmp_path):
    server = Server(tmp_path / "state", artifact, environment=ENVIRONMENT | {"RECSIEVE_LOG_REQUESTS": "true"})
    server.words[:1] = [str(BIN / "python"), "-c", LOADED_LIBRARIES]
    with server:
        server.recommend(user_id="7", ranker="deepfm")
        ok(server.push(second))
        ok(server.admin.delete("/v1/users/private-person"))
        assert_an_endless_head_is_cut_off(server.port)
        server.process.terminate()
        assert server.process.wait(30) == 0
    log = server.log.read_text()
    assert log.endswith("imported: []\nthreads: {1}\n")
    assert '"endpoint": "/v1/recommend", "status": 200' in log
    assert "private-person" not in log
    assert API_KEY not in log


def test_workers_end_with_a_killed_supervisor(tmp_path):
    def port_is_free():
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", server.port)) != 0

    with Server(tmp_path / "state", "--workers", 2, "--role", "rank") as server:
        server.process.kill()
        wait_for(port_is_free)


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"role": "recall"}, "--rank-url"),
        ({"redis": "localhost:6379"}, "--redis: should be a URL"),
        ({"state": __file__}, "can't be used as a folder"),
        ({}, "absent.rsv: can't be read"),
    ],
)
def test_what_would_stop_a_worker_is_said_in_one_line(tmp_path, monkeypatch, settings, cause):
    monkeypatch.setattr("recsieve.server._THREAD_COUNTS", ())
    with pytest.raises(InputError, match=cause):
        serve(Settings(**{"state": tmp_path, "port": free_port()} | settings), tmp_path / "absent.rsv", print)


def test_a_port_in_use_is_said_in_one_line(reader, tmp_path):
    words = [BIN / "recsieve", "serve", "--port", str(reader.port), "--state", tmp_path]
    done = subprocess.run(words, env=ENVIRONMENT, capture_output=True, text=True)
    assert done.returncode == 1
    assert done.stderr.startswith(f"recsieve: can't listen on 127.0.0.1 port {reader.port}: Address already in use")


def test_the_client_passes_on_why_it_failed(reader, artifact, tmp_path):
    with pytest.raises(InputError, match="answered 403: this endpoint needs the admin key"):
        Client(reader.url, API_KEY).push(artifact)
    with pytest.raises(InputError, match="can't be reached"):
        Client(f"http://127.0.0.1:{free_port()}", API_KEY).models()
    with pytest.raises(InputError, match=r"absent\.rsv: can't be read"):
        Client(reader.url, API_KEY).push(tmp_path / "absent.rsv")
