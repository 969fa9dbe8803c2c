"""Run fitting jobs side by side, each in a fresh process."""

import os
import subprocess
import sys
import threading
import time
from collections import deque
from collections.abc import Sequence
from concurrent.futures import FIRST_EXCEPTION, ThreadPoolExecutor, wait
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NoReturn

from recsieve_rank.fitting.job import Job, Outcome
from recsieve_rank.fitting.seat import Seat, find_seat
from recsieve_rank.scoring.forest import Forest
from recsieve_shared.artifact import Artifact, write_artifact
from recsieve_shared.cores import cores
from recsieve_shared.errors import InputError
from recsieve_shared.progress import Progress

_MOST_THREADS = 8  # more only slow these small steps down
_ENVIRONMENT = {
    "OPENBLAS_NUM_THREADS": "1",
    "OMP_WAIT_POLICY": "PASSIVE",
    # By default glibc gives each step's tensors back to the system, and the next step faults them in again.
    "MALLOC_MMAP_THRESHOLD_": str(32 << 20),
    "MALLOC_TRIM_THRESHOLD_": str(128 << 20),
}


def run_jobs(jobs: Sequence[Job], progress: Progress) -> dict[str, Outcome]:
    seat = find_seat()
    at_once = min(cores(), len(jobs)) if seat.processes == 1 else 1  # Helpers take one job at a time.
    threads = _threads(at_once * seat.local_processes)
    with TemporaryDirectory(prefix="recsieve-") as folder, ThreadPoolExecutor(at_once) as pool:
        runs = [_Run(replace(job, threads=threads), Path(folder, job.name)) for job in jobs]
        futures = [pool.submit(run.finish) for run in runs]
        try:
            waiting = set(futures)
            while waiting:
                finished, waiting = wait(waiting, timeout=0.2, return_when=FIRST_EXCEPTION)
                for future in finished:
                    future.result()
                for run in runs:
                    run.report(progress)
            return {job.name: future.result() for job, future in zip(jobs, futures, strict=True)}
        finally:
            for run in runs:
                run.stop()


def become_helper(seat: Seat) -> NoReturn:
    """Start this process afresh, since libraries read the environment as they are loaded."""
    os.execve(sys.executable, _command("helper"), _environment(_threads(seat.local_processes)))


def _threads(processes: int) -> int:
    return min(max(cores() // processes, 1), _MOST_THREADS)


def _command(module: str) -> list[str]:
    return [sys.executable, "-P", "-m", f"recsieve_rank.fitting.{module}"]


def _environment(threads: int) -> dict[str, str]:
    return os.environ | {"OMP_NUM_THREADS": str(threads), "MKL_NUM_THREADS": str(threads)} | _ENVIRONMENT


class _Run:
    def __init__(self, job: Job, path: Path) -> None:
        self._job, self._path = job, path
        self._done = self._reported = -1.0
        self._lock = threading.Lock()
        self._stopped = False
        self._process: subprocess.Popen[str] | None = None

    def finish(self) -> Outcome:
        started = time.perf_counter()
        outcome = self._fit(self._job)
        if isinstance(outcome.model, Forest) and self._job.recipe.network:
            outcome = self._fit(replace(self._job, forest=outcome.model))
        self._done = 1
        return replace(outcome, seconds=time.perf_counter() - started)

    def report(self, progress: Progress) -> None:
        if (done := self._done) > self._reported:
            self._reported = done
            progress(f"{'Fitting' if self._job.effort is None else 'Refitting'} {self._job.name}", done)

    def stop(self) -> None:
        with self._lock:
            self._stopped = True
            if self._process:
                self._process.kill()

    def _fit(self, job: Job) -> Outcome:
        write_artifact(self._path, {"job": job})
        last_words: deque[str] = deque(maxlen=20)
        with self._start(job) as process:
            for line in process.stdout or ():
                if line.startswith("done "):
                    self._done = min(float(line.split()[1]), 0.99)
                else:
                    last_words.append(line)
            status = process.wait()
        if status < 0:
            raise InputError(f"fitting {job.name} was ended by signal {-status}; if memory ran out, use smaller sizes")
        if status:
            raise RuntimeError(f"fitting {job.name} failed:\n{''.join(last_words)}")
        outcome = Artifact(self._path)
        if "error" in outcome:
            raise InputError(outcome.section("error", str))
        return outcome.section("outcome", Outcome)

    def _start(self, job: Job) -> "subprocess.Popen[str]":
        with self._lock:
            if self._stopped:
                raise InterruptedError
            self._done = max(self._done, 0)
            self._process = subprocess.Popen(
                [*_command("worker"), str(self._path)],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                text=True,
                errors="replace",
                env=_environment(job.threads),
            )
            return self._process
