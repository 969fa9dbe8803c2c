"""Generated rows in Criteo's raw layout, and the command that trains on them."""

import sys
from pathlib import Path

import numpy as np
import polars as pl

# How many values each text column can take: from a handful to the millions of an id.
TEXT_VALUES = np.geomspace(4, 10_000_000, 26).astype(np.int64)
_AT_ONCE = 200_000


def write_rows(path: Path, rows: int) -> None:
    """13 heavy-tailed counts and 26 Zipf-like texts, with gaps, and a label that depends on both."""
    random = np.random.default_rng(0)
    with path.open("wb") as file:
        for start in range(0, rows, _AT_ONCE):
            count = min(_AT_ONCE, rows - start)
            counts = random.lognormal(np.linspace(0, 7, 13), 1.5, (count, 13)).astype(np.int64)
            texts = (TEXT_VALUES ** random.random((count, 26))).astype(np.int64)
            logits = np.log1p(counts[:, 2]) / 2 + np.sin(texts[:, :8]).sum(1) / 3 + (texts[:, 8] + texts[:, 9]) % 2 - 3
            labels = pl.Series("label", random.random(count) < 1 / (1 + np.exp(-logits))).cast(pl.Int8)
            numbers = pl.DataFrame(counts, [f"I{place}" for place in range(13)])
            hashes = pl.DataFrame(texts * 2654435761 % 9_000_000 + 1_000_000).select(
                ("c" + pl.all().cast(pl.String)).name.keep()
            )
            columns = [
                column.scatter(np.flatnonzero(random.random(count) < 0.1), None) for column in (*numbers, *hashes)
            ]
            pl.DataFrame([labels, *columns]).write_csv(file, separator="\t", include_header=False)


def one_epoch(table: Path, ranker: str, *flags: str) -> list[str]:
    """The command line, with its settings and its artifact beside the table."""
    config = table.with_suffix(".toml")
    config.write_text("[ranker]\nepochs = 1\n")
    command = [str(Path(sys.executable).with_name("recsieve")), "ctr", "train", str(table), "--format", "criteo"]
    options = ["--ranker", ranker, "--device", "cpu", "--config", str(config), "-o", str(table.with_suffix(".rsv"))]
    return [*command, *options, *flags]
