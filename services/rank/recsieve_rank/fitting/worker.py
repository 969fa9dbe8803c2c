"""The fitting process: `python -m recsieve_rank.fitting.worker FILE` replaces the job in FILE with its outcome.

It prints the share done, a line at a time, and ends when its standard input closes.
"""

import os
import sys
import threading
from pathlib import Path

from recsieve_rank.fitting.job import Job
from recsieve_rank.fitting.seat import find_seat
from recsieve_shared.artifact import Artifact, write_artifact
from recsieve_shared.errors import InputError


def main(path: Path) -> None:
    threading.Thread(target=_end_with_parent, daemon=True).start()
    job = Artifact(path).section("job", Job)
    try:
        # torch and LightGBM each bring their own OpenMP, so a process imports only one of them.
        if job.wants_trees:
            from recsieve_rank.fitting.trees import fit_forest

            write_artifact(path, {"outcome": fit_forest(job, _report)})
        else:
            from recsieve_rank.fitting.devices import flush_tiny_numbers
            from recsieve_rank.fitting.network import fit_network
            from recsieve_rank.fitting.team import leading

            flush_tiny_numbers()
            with leading(find_seat(), path) as team:
                write_artifact(path, {"outcome": fit_network(job, team, _report)})
    except InputError as error:
        write_artifact(path, {"error": str(error)})
    os._exit(0)  # Unloading torch takes most of a second.


def _report(done: float) -> None:
    print(f"done {done:.3f}", flush=True)


def _end_with_parent() -> None:
    os.read(sys.stdin.fileno(), 1)
    os._exit(1)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
