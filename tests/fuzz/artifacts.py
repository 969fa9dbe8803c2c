"""Damage an artifact in many ways. No copy may end the process, hang or read out of bounds.

    python -m tests.fuzz.artifacts model.rsv FIRST_SEED LAST_SEED

It exits 1 on such a fault. It also prints two lesser ones: a copy that was accepted and then "raised" in a request,
and a "greedy" one, which was refused only when it ran into the cap on memory.

To find reads out of bounds in the kernels that don't check, set NUMBA_BOUNDSCHECK=1, and NUMBA_CACHE_DIR to an empty
folder: numba's cache doesn't tell the two apart.
"""

import gc
import logging
import os
import resource
import signal
import sys
import traceback
import warnings
from collections import Counter
from pathlib import Path
from tempfile import TemporaryDirectory

from numba.core.registry import CPUDispatcher
from threadpoolctl import threadpool_limits

from recsieve_rank.endpoints import read_rankers
from recsieve_recall.live.vetting import open_model
from recsieve_shared.artifact import Artifact
from recsieve_shared.errors import InputError
from tests.fuzz.damage import damaged
from tests.fuzz.serving import serve

SECONDS, EXTRA_MEMORY = 60, 1 << 30  # for one copy


def main(model, first, last):
    threadpool_limits(1)  # as in a worker; and OpenMP's threads wouldn't survive a fork
    warnings.simplefilter("ignore", RuntimeWarning)  # numpy's, on overflow
    logging.getLogger().addHandler(Failing(logging.ERROR))
    sound = open_model(Artifact(model), read_rankers, added=0)
    warm = compiled()
    serve(sound)
    for name in (late := compiled() - warm):
        print(f"compiled only once it served: {name}", flush=True)
    for kernel in kernels():
        if not kernel.targetoptions.get("boundscheck"):
            kernel.__class__ = Unchecked

    data, outcomes = model.read_bytes(), Counter()
    with TemporaryDirectory() as folder:
        path = Path(folder, "damaged.rsv")
        for seed in range(first, last + 1):
            damage = damaged(data, seed)
            path.write_bytes(damage.data)
            outcome = in_own_process(path)
            outcomes[outcome.partition(":")[0]] += 1
            if outcome not in ("refused", "served"):
                print(f"seed {seed}, {damage.description} -> {outcome}", flush=True)
    print(dict(outcomes))
    return bool(late or outcomes.keys() - {"refused", "served", "raised", "greedy"})


def in_own_process(path):
    """A copy may end its process, hang, or ask for all the memory."""
    reader, writer = os.pipe()
    if not (child := os.fork()):
        os.dup2(writer, sys.stdout.fileno())
        used = int(Path("/proc/self/statm").read_text().split()[5]) * resource.getpagesize()
        resource.setrlimit(resource.RLIMIT_DATA, (used + EXTRA_MEMORY,) * 2)
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        signal.alarm(SECONDS)
        end(tried(path))
    os.close(writer)
    with os.fdopen(reader) as said:
        outcome = said.read()
    status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    return outcome if status == 0 else "a hang" if status == -signal.SIGALRM else f"the process ended with {status}"


def tried(path):
    try:
        try:
            model = open_model(Artifact(path), read_rankers, added=0)
        except InputError as error:
            return f"greedy: {error}" if "MemoryError" in str(error) or "alloc" in str(error) else "refused"
        serve(model)
    except Exception as error:
        return explained(error)
    return "served"


def explained(error):
    ours = [frame for frame in traceback.extract_tb(error.__traceback__) if "recsieve_" in frame.filename]
    where = ", ".join(f"{Path(frame.filename).stem}.{frame.name}" for frame in ours[-2:])
    return f"{'out of memory' if isinstance(error, MemoryError) else 'raised'}: {error!r:.150} in {where}"


def end(outcome):
    print(outcome, end="", flush=True)
    os._exit(0)


class Failing(logging.Handler):
    """A route or a live change that fails is only logged."""

    def emit(self, record):
        end(explained(record.exc_info[1]))


class Unchecked(CPUDispatcher):
    """A kernel that would have read out of bounds, were numba not told to check. No handler may hide that."""

    def __call__(self, *arguments):
        try:
            return super().__call__(*arguments)
        except IndexError as error:
            if str(error) == "index is out of bounds":  # numba's words; a kernel may also raise one of its own
                end(f"out of bounds in {self.__module__}.{self.__name__}")
            raise


def kernels():
    return [one for one in gc.get_objects() if type(one) is CPUDispatcher and "recsieve" in one.__module__]


def compiled():
    return {f"{one.py_func.__module__}.{one.__name__}{types}" for one in kernels() for types in one.signatures}


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1]), int(sys.argv[2]), int(sys.argv[3])))
