"""What the benchmarks over HTTP share: the models that they train, the servers that they start, and their verdicts."""

import subprocess
import sys
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from benchmarks.live import Run, wrk
from tests.service.calls import Caller
from tests.service.processes import BIN, ENVIRONMENT, Process, Server, free_port

ROUTES = ["popular", "tags", "itemcf", "social", "context", "embedding"]
CANDIDATES, DIM, HIDDEN, CIN = 300, 16, [512, 256, 128], [128, 128]
RANKERS = ("deepfm", "xdeepfm")

_ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")


class Yardstick(Process, Caller):
    """One uvicorn worker on the app that `build` in a module returns. `variables` are its settings."""

    def __init__(self, module: str, folder: Path, **variables: object) -> None:
        Caller.__init__(self, free_port())
        words = [BIN / "uvicorn", f"{module}:build", "--factory", "--app-dir", Path(__file__).parents[1]]
        words += ["--port", self.port, "--ws", "none", "--no-access-log", "--no-proxy-headers", "--no-server-header"]
        environment = ENVIRONMENT | _ONE_THREAD | {name: str(value) for name, value in variables.items()}
        super().__init__(words, folder / f"{module}-{self.port}.log", environment)

    probe = Server.probe


class Cost(NamedTuple):
    seconds: float
    peak_bytes: int


def train(data: Path, model: Path, rankers: Sequence[str], epochs: int | None = None) -> Cost:
    """Six routes, 300 candidates and the Atte-xDeepFM paper's sizes. Memory is that of all the processes together."""
    config = model.with_suffix(".toml")
    config.write_text(
        f"[recall]\ncandidates = {CANDIDATES}\nroutes = {ROUTES}\n"
        f"[ranker]\nembedding_dim = {DIM}\nhidden = {HIDDEN}\ncin = {CIN}\n" + (f"epochs = {epochs}" if epochs else "")
    )
    words = [BIN / "recsieve", "train", data, "--ranker", ",".join(rankers), "--config", config, "-o", model]
    peak, started = 0, time.perf_counter()
    with subprocess.Popen(words, env=ENVIRONMENT, stdout=sys.stderr) as process:
        while process.poll() is None:
            peak = max(peak, sum(kilobytes(pid, "status", "VmRSS") for pid in family(process.pid)) * 1024)
            time.sleep(0.1)
    if process.returncode:
        sys.exit("training failed")
    return Cost(time.perf_counter() - started, peak)


def family(pid: int) -> list[int]:
    """A process and its descendants."""
    with suppress(OSError):
        children = " ".join(file.read_text() for file in Path(f"/proc/{pid}/task").glob("*/children")).split()
        return [pid, *(member for child in children for member in family(int(child)))]
    return []


def disk_faults(pid: int) -> int:
    """Major page faults. A model's pages are the system's file cache, which it may take back."""
    return int(Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[9])


def kilobytes(pid: int, file: str, *names: str) -> int:
    """The sum of the named lines of a file under /proc. A process that has ended has none."""
    with suppress(OSError):
        lines = (line.split() for line in Path(f"/proc/{pid}/{file}").read_text().splitlines())
        return sum(int(words[1]) for words in lines if words[0].removesuffix(":") in names)
    return 0


class Load(NamedTuple):
    server: Caller
    path: str
    bodies: Path
    connections: int

    def run(self, seconds: int) -> Run:
        run = wrk(self.server, self.path, self.bodies, seconds, self.connections)
        if run.failed or not run.requests:
            answer = self.server.api.post(self.path, content=self.bodies.read_text().splitlines()[0]).text
            sys.exit(f"{self.path}: {run.failed:.0f} of {run.requests:.0f} requests failed; one more got {answer}")
        self.server.api.get("/healthz")  # answered once the requests that wrk left behind are done
        return run


def in_turns(loads: Mapping[str, Load], seconds: int, rounds: int) -> dict[str, Run]:
    """Each load's best round. They take turns, so that a busy moment favours none."""
    runs = [[load.run(seconds) for load in loads.values()] for _ in range(rounds)]
    columns = zip(loads, zip(*runs, strict=True), strict=True)
    return {name: max(column, key=lambda run: run.rate) for name, column in columns}


class Verdicts:
    """Prints each figure beside its target."""

    def __init__(self) -> None:
        self.missed = False

    def at_least(self, what: str, figure: float, target: float) -> None:
        self._print(what, figure, f"at least {target:g}", figure >= target)

    def at_most(self, what: str, figure: float, target: float) -> None:
        self._print(what, figure, f"at most {target:g}", figure <= target)

    def _print(self, what: str, figure: float, target: str, met: bool) -> None:
        self.missed |= not met
        print(f"{'met   ' if met else 'MISSED'} {what}: {figure:.3g} ({target})", flush=True)
