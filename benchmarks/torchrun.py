"""The seconds that a network takes to fit on one core, and shared by two processes with a core each.

    python -m benchmarks.torchrun

It makes one epoch of xdeepfm at the paper's sizes, on generated rows in Criteo's layout.
"""

import os
import re
import socket
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.ctr_rows import one_epoch, write_rows

ROWS = (60_000, 250_000)


def fitting_seconds(command: list[str], cores: list[int]) -> float:
    done = subprocess.run(command, capture_output=True, text=True, preexec_fn=lambda: os.sched_setaffinity(0, cores))
    if done.returncode:
        sys.exit(done.stderr[-2000:])
    return float(re.findall(r"xdeepfm +[\d.]+ +[\d.]+ +([\d.]+)", done.stdout)[0])


def main() -> None:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    torchrun = [sys.executable, "-m", "torch.distributed.run", "--nproc-per-node=2", "--no-python"]
    torchrun += ["--master-addr=127.0.0.1", f"--master-port={port}"]
    cores = sorted(os.sched_getaffinity(0))[:2]
    with TemporaryDirectory() as folder:
        for rows in ROWS:
            write_rows(table := Path(folder, "rows.txt"), rows)
            command = one_epoch(table, "xdeepfm", "--preset", "paper")
            one, two = fitting_seconds(command, cores[:1]), fitting_seconds([*torchrun, *command], cores)
            print(f"{rows:,} rows: one process {one:.1f} s, two {two:.1f} s: {one / two:.2f} times as fast", flush=True)


if __name__ == "__main__":
    main()
