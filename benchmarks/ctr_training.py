"""Training rows a second, from a file in Criteo's layout to a saved model, beside torch-rechub.

    python -m benchmarks.ctr_training [RANKER [ROWS]]        (needs the `peers` extra)

Each side is a whole process with every core, and makes one epoch over 39 fields at the paper's sizes. Our kernels
are compiled beforehand. Exits 1 if a target is missed.
"""

import re
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.ctr_rows import one_epoch, write_rows

TARGETS = {"deepfm": 2, "xdeepfm": 5}
ROWS = {"deepfm": 400_000, "xdeepfm": 40_000}


def run(command: list[str], auc_pattern: str) -> tuple[float, float]:
    """Seconds, and the held-out AUC that the command printed."""
    started = time.perf_counter()
    done = subprocess.run(command, capture_output=True, text=True)
    if done.returncode:
        sys.exit(done.stderr[-2000:])
    return time.perf_counter() - started, float(re.findall(auc_pattern, done.stdout)[0])


def meets_target(ranker: str, rows: int) -> bool:
    with TemporaryDirectory() as folder:
        table = Path(folder, "rows.txt")
        for size in (1000, rows):
            write_rows(table, size)
            ours, our_auc = run(one_epoch(table, ranker, "--preset", "paper"), rf"{ranker} +([\d.]+)")
        theirs, their_auc = run([sys.executable, "-m", "benchmarks.ctr_peer", str(table), ranker], r"auc: ([\d.]+)")
    print(
        f"{ranker}, {rows:,} rows: recsieve {rows / ours:,.0f} rows/s (AUC {our_auc:.3f}), "
        f"torch-rechub {rows / theirs:,.0f} rows/s (AUC {their_auc:.3f}): {theirs / ours:.1f} times as fast",
        flush=True,
    )
    return theirs / ours >= TARGETS.get(ranker, 0)


def main(ranker: str = "", rows: str = "") -> None:
    met = [meets_target(name, int(rows or ROWS.get(name, 100_000))) for name in ([ranker] if ranker else TARGETS)]
    sys.exit(not all(met))


if __name__ == "__main__":
    main(*sys.argv[1:])
