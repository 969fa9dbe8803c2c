import subprocess
import sys

import numpy as np
import polars as pl
import pytest

from recsieve_rank.fitting.seat import Seat
from recsieve_rank.fitting.shards import together
from recsieve_rank.fitting.team import Team
from recsieve_rank.ranker import Ranker
from recsieve_shared.artifact import Artifact
from recsieve_shared.settings.ranker import RankerSettings
from recsieve_shared.table import TableEncoder
from recsieve_train.ctr import Table, train_table
from tests.rank.planted import LISTS, planted
from tests.service.processes import free_port


def test_two_processes_write_the_model_that_one_would(tmp_path):
    """After one epoch a model is far from settled, so a gradient that got lost would show in its scores."""
    random = np.random.default_rng(0)
    left, right = random.integers(0, 8, (2, 60_000))
    clicked = random.random((8, 8))[left, right] > random.random(len(left))
    pl.DataFrame({"label": clicked, "left": left, "right": right}).write_csv(tmp_path / "clicks.csv")
    (tmp_path / "recsieve.toml").write_text("[ranker]\nepochs = 1\n")

    torchrun = [sys.executable, "-m", "torch.distributed.run", "--nproc-per-node=2", "--master-addr=127.0.0.1"]
    command = "-m recsieve ctr train clicks.csv --ranker deepfm --device cpu --config recsieve.toml -o two.rsv"
    done = subprocess.run(
        [*torchrun, f"--master-port={free_port()}", *command.split()], cwd=tmp_path, capture_output=True, timeout=300
    )
    assert done.returncode == 0, done.stderr.decode()
    assert done.stdout.count(b"Wrote two.rsv") == 1

    train_table(Table(tmp_path / "clicks.csv", "label"), tmp_path / "one.rsv", ["deepfm"], RankerSettings(epochs=1))
    one, two = (scores_of_every_pair(Artifact(tmp_path / name)) for name in ("one.rsv", "two.rsv"))
    assert one.std() > 0.1
    np.testing.assert_allclose(two, one, atol=0.001)


def scores_of_every_pair(artifact):
    pairs = [{"left": left, "right": right} for left in range(8) for right in range(8)]
    return artifact.section("rankers", list[Ranker])[0].score(
        artifact.section("table", TableEncoder).encode_rows(pairs)
    )


@pytest.mark.parametrize("lists", [2, 7])
def test_each_list_is_in_one_share(lists):
    examples = planted(LISTS, "single", lists=lists)
    shares = together([Team(Seat(rank, 3)).share(examples) for rank in range(3)])
    np.testing.assert_array_equal(shares.rows.numbers, examples.rows.numbers)
