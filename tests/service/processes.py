"""Real servers on loopback, started and stopped as an operator would."""

import os
import shutil
import signal
import socket
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import httpx
import pytest
import redis

from tests.service.calls import ADMIN_KEY, API_KEY, Caller

ENVIRONMENT = {name: value for name, value in os.environ.items() if not name.startswith("RECSIEVE_")} | {
    "RECSIEVE_API_KEY": API_KEY,
    "RECSIEVE_ADMIN_KEY": ADMIN_KEY,
}
BIN = Path(sys.executable).parent


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def wait_for(condition, seconds=20):
    """Returns the first true value. The limit is generous, so that a busy machine fails no test."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.02)
    return value


class Process:
    """A command in a process group of its own, which can be stopped and started again."""

    def __init__(self, words, log, environment=ENVIRONMENT):
        self.words, self.log, self.environment = list(map(str, words)), log, environment

    def start(self):
        with self.log.open("a") as output:
            self.process = subprocess.Popen(
                self.words, env=self.environment, stdout=output, stderr=output, start_new_session=True
            )
        return self

    def ready(self):
        def answers():
            assert self.process.poll() is None, self.log.read_text()
            with suppress(httpx.TransportError, redis.ConnectionError):
                return self.probe()

        wait_for(answers, 180)
        return self

    def signal(self, number):
        with suppress(ProcessLookupError):
            os.killpg(self.process.pid, number)

    def kill(self):
        if self.process.returncode is None:
            self.signal(signal.SIGKILL)
            self.process.wait()

    def __enter__(self):
        try:
            return self.start().ready()
        except BaseException:
            self.kill()
            raise

    def __exit__(self, *_):
        self.kill()


class RedisServer(Process):
    def __init__(self, folder, flags=("--appendonly", "yes", "--appendfsync", "always")):
        program = shutil.which("redis-server", path=os.pathsep.join([str(BIN), os.environ["PATH"]]))
        if not program:
            pytest.fail("these tests need redis-server, which `make test` installs")
        self.port = free_port()
        self.url = f"redis://127.0.0.1:{self.port}/0"
        self.client = redis.Redis.from_url(self.url, retry=None)
        words = [program, *flags, "--port", self.port, "--bind", "127.0.0.1", "--dir", folder]
        super().__init__(words, folder / "redis.log")

    def probe(self):
        return self.client.ping()

    def command(self, *words):
        return self.client.execute_command(*words)


class RedisCluster:
    """Three primaries, each with a third of the slots."""

    def __init__(self, stack, folder):
        self.nodes, buses = [], []
        for number in range(3):
            (folder / f"node-{number}").mkdir()
            buses.append(free_port())
            flags = ["--cluster-enabled", "yes", "--cluster-port", buses[-1], "--appendonly", "yes"]
            self.nodes.append(stack.enter_context(RedisServer(folder / f"node-{number}", flags)))
        for number, node in enumerate(self.nodes):
            node.command("CLUSTER ADDSLOTSRANGE", number * 16384 // 3, (number + 1) * 16384 // 3 - 1)
            for other, bus in zip(self.nodes[:number], buses, strict=False):
                node.command("CLUSTER MEET", "127.0.0.1", other.port, bus)
        self.url = self.nodes[0].url

    def ready(self):
        wait_for(lambda: all(node.command("CLUSTER INFO")["cluster_state"] == "ok" for node in self.nodes))
        return self


class Server(Process, Caller):
    def __init__(self, state, *flags, environment=ENVIRONMENT):
        Caller.__init__(self, free_port())
        self.state = state
        words = [BIN / "recsieve", "serve", *flags, "--port", self.port, "--state", state]
        super().__init__(words, state.with_name(f"serve-{self.port}.log"), environment)

    def probe(self):
        return self.api.get("/healthz").is_success
