"""Start the workers of one service. This is where recall and rank are joined."""

import os
import signal
import socket
import sys
import tempfile
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from multiprocessing import parent_process
from pathlib import Path

import uvicorn
from starlette.types import ASGIApp
from uvicorn.supervisors import Multiprocess

from recsieve_shared.errors import InputError
from recsieve_shared.keys import Keys, ensure_keys
from recsieve_shared.settings.serving import ServingSettings
from recsieve_shared.web.logs import LOG_CONFIG
from recsieve_shared.web.protocol import BoundedProtocol

# Libraries read these as they are imported, which is why this module imports the services late.
_THREAD_COUNTS = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "POLARS_MAX_THREADS")
_ACCEPTS_PER_TURN = 64


def serve(settings: ServingSettings, artifact: Path | None, announce: Callable[[str, Keys], None]) -> None:
    """Serve until SIGTERM or Ctrl-C. `announce` gets the address and the keys just before the workers start."""
    if (settings.role == "recall") != (settings.rank_url is not None):
        raise InputError("--role recall and --rank-url go together: give both, or neither")
    os.environ.update(dict.fromkeys(_THREAD_COUNTS, "1"))
    with _bound(settings.host, settings.port) as listener, _shared_metrics(settings.workers):
        from recsieve.preflight import preflight

        keys = ensure_keys(settings)
        preflight(settings, artifact)
        config = uvicorn.Config(
            partial(build_app, settings, keys),
            factory=True,
            workers=settings.workers,
            lifespan="on",
            http=BoundedProtocol,
            ws="none",
            log_config=LOG_CONFIG,
            access_log=False,
            proxy_headers=False,
            server_header=False,
            timeout_keep_alive=75,  # longer than clients and load balancers keep an idle connection
            timeout_lame_duck=settings.drain,
            timeout_graceful_shutdown=20,
            timeout_worker_healthcheck=60,
        )
        host = f"[{settings.host}]" if listener.family == socket.AF_INET6 else settings.host
        announce(f"http://{host}:{settings.port}", keys)
        _run(config, listener)


def build_app(settings: ServingSettings, keys: Keys) -> ASGIApp:
    """One worker's app."""
    from recsieve_rank.endpoints import rank_service, read_rankers
    from recsieve_recall.endpoints import recall_service
    from recsieve_recall.live.worker import Worker
    from recsieve_shared.web.guard import Guard

    # A request gives up the interpreter dozens of times, and waits this long for it whenever a thread loads a model.
    sys.setswitchinterval(0.0001)
    _end_with_parent()
    service = (
        rank_service(settings) if settings.role == "rank" else recall_service(Worker(settings, keys, read_rankers))
    )
    return Guard(service, keys, settings.log_requests)


def _run(config: uvicorn.Config, listener: socket.socket) -> None:
    # In each turn, the loop accepts one connection from each socket. With a single socket, an overload's new
    # connections would time out in the kernel's queue in place of getting 503.
    sockets = [listener.dup() for _ in range(_ACCEPTS_PER_TURN)]
    listener.close()  # or it would go on listening while the workers drain
    if config.workers > 1:
        supervisor = Multiprocess(config, sockets=sockets)
        supervisor.run()
        started = all(worker.exitcode != uvicorn.config.STARTUP_FAILURE for worker in supervisor.processes)
    else:
        # uvicorn raises the signal again once it has drained, and that is no failure.
        signal.signal(signal.SIGTERM, signal.default_int_handler)
        server = uvicorn.Server(config)
        with suppress(KeyboardInterrupt):
            server.run(sockets)
        started = server.started
    if not started:
        raise InputError("the service could not start; the log above says why")


def _bound(host: str, port: int) -> socket.socket:
    """Not yet listening, so that no request waits on a worker that is still loading its model."""
    listener = socket.socket(socket.AF_INET6 if ":" in host else socket.AF_INET, proto=socket.IPPROTO_TCP)
    listener.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
    try:
        listener.bind((host, port))
    except OSError as error:
        listener.close()
        raise InputError(f"can't listen on {host} port {port}: {error.strerror}; see --host and --port") from error
    return listener


@contextmanager
def _shared_metrics(workers: int) -> Iterator[None]:
    """Several workers keep their counts in files, so that any of them can answer for all."""
    if workers == 1:
        yield
        return
    with tempfile.TemporaryDirectory(prefix="recsieve-metrics-") as folder:
        os.environ["PROMETHEUS_MULTIPROC_DIR"] = folder
        yield


def _end_with_parent() -> None:
    """A worker that outlived a killed supervisor would keep the port from its successor."""
    if parent := parent_process():

        def wait() -> None:
            parent.join()
            os.kill(os.getpid(), signal.SIGTERM)

        threading.Thread(target=wait, daemon=True).start()
