"""Peak memory of `recsieve ctr train`, on generated rows in Criteo's layout, at two sizes ten times apart.

    python -m benchmarks.ctr_memory [ROWS] [RANKER]        (Linux)

ROWS is the smaller size. Memory is the resident size of the command and its fitting process together, sampled 20 times
a second. Exits 1 if ten times the rows take over 1.5 times the memory.
"""

import os
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.ctr_rows import one_epoch, write_rows

MOST_GROWTH = 1.5


def resident_bytes(process: int | str) -> int:
    """With its children's."""
    with suppress(OSError):
        pages = int(Path(f"/proc/{process}/statm").read_text().split()[1])
        children = " ".join(file.read_text() for file in Path(f"/proc/{process}/task").glob("*/children")).split()
        return pages * os.sysconf("SC_PAGE_SIZE") + sum(map(resident_bytes, children))
    return 0


def measure(rows: int, ranker: str) -> int:
    with TemporaryDirectory() as folder:
        write_rows(table := Path(folder, "rows.txt"), rows)
        peak, started = 0, time.perf_counter()
        with subprocess.Popen(one_epoch(table, ranker), stdout=subprocess.DEVNULL) as process:
            while process.poll() is None:
                peak = max(peak, resident_bytes(process.pid))
                time.sleep(0.05)
        if process.returncode:
            sys.exit("training failed")
        seconds, size = time.perf_counter() - started, table.stat().st_size
        print(
            f"{rows:>11,} rows, {size / 1e6:6,.0f} MB on disk: peak {peak / 1e6:5,.0f} MB, {seconds:4.0f} s", flush=True
        )
        return peak


def main(rows: str = "600000", ranker: str = "deepfm") -> None:
    measure(1000, ranker)  # compiles the kernels, and shows what the libraries alone take
    small, large = measure(int(rows), ranker), measure(10 * int(rows), ranker)
    print(f"Ten times the rows take {large / small:.2f} times the memory")
    sys.exit(large > MOST_GROWTH * small)


if __name__ == "__main__":
    main(*sys.argv[1:])
