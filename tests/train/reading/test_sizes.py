import gzip
import json
import subprocess
import sys

import polars as pl
import pytest

# The data limit is what a process may write to, so the address space that libraries merely reserve doesn't count.
READ_UNDER_CAPS = """
import resource, sys
from pathlib import Path
from recsieve_shared.errors import InputError
from recsieve_train.reading import Source, read_tables

resource.setrlimit(resource.RLIMIT_CPU, (20, 20))
resource.setrlimit(resource.RLIMIT_DATA, (1500 << 20, 1500 << 20))
for path in sorted(Path(sys.argv[1]).iterdir()):
    try:
        read_tables(Source([path]))
    except InputError as error:
        print(error)
"""


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces the cap on memory")
def test_small_files_that_unpack_to_gigabytes_are_refused_under_a_cap_on_memory_and_time(tmp_path):
    def gzipped(name, start, piece):
        (tmp_path / name).write_bytes(gzip.compress(start) + gzip.compress(piece * (2**20 // len(piece))) * 4000)

    def parquet(name, item_ids, **options):
        pl.DataFrame({"item_id": item_ids}).with_columns(user_id=1).write_parquet(tmp_path / name, **options)

    gzipped("rows.csv.gz", b"user_id,item_id\n", b"1,2\n")
    gzipped("blank.csv.gz", b"user_id,item_id\n", b"\n")
    gzipped("line.jsonl.gz", b"{", b" ")
    parquet("rows.parquet", pl.repeat(1, 5_000_000, dtype=pl.Int8, eager=True))
    parquet("cell.parquet", ["x" * 40_000_000], statistics=False)
    parquet("list.parquet", pl.repeat(True, 17_000_000, eager=True).implode())
    for kind in (pl.String, pl.Categorical):
        parquet(f"{kind}.parquet", pl.Series(["x" * 10_000], dtype=kind).new_from_index(0, 200_000), statistics=False)
    (tmp_path / "sparse.jsonl").write_text(json.dumps(dict.fromkeys(map(str, range(2000)), 1)) + "\n{}" * 200_000)

    words = [sys.executable, "-c", READ_UNDER_CAPS, tmp_path]
    refusals = subprocess.run(words, capture_output=True, text=True, check=True, env={"POLARS_MAX_THREADS": "2"}).stdout
    assert refusals.count("unpacks to over 200 times its size") == len(list(tmp_path.iterdir()))
