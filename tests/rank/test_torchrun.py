import subprocess
import sys

import numpy as np
import polars as pl
import pytest

from recsieve_rank.fitting.optimisers import TableOptimiser
from recsieve_rank.fitting.seat import Seat
from recsieve_rank.fitting.team import Team
from recsieve_rank.ranker import Ranker
from recsieve_shared.artifact import Artifact
from recsieve_shared.settings.ranker import RankerSettings
from recsieve_shared.table import TableEncoder
from recsieve_train.ctr import Table, train_table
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
    np.testing.assert_allclose(two, one, atol=0.02)


def scores_of_every_pair(artifact):
    pairs = [{"left": left, "right": right} for left in range(8) for right in range(8)]
    return artifact.section("rankers", list[Ranker])[0].score(
        artifact.section("table", TableEncoder).encode_rows(pairs)
    )


@pytest.mark.parametrize("lists", [0, 2, 7])
def test_each_list_is_in_one_share(lists):
    shares = (Team(Seat(rank, 3)).share(lists) for rank in range(3))
    assert [place for share in shares for place in range(lists)[share]] == list(range(lists))


def test_gradients_that_processes_exchange_take_the_step_of_the_whole_batch():
    random, bounds = np.random.default_rng(0), np.array([0, 1, 3], np.int32)
    rows, gradient = random.integers(-1, 6, (10, 3), np.int32), random.standard_normal((10, 2, 4), np.float32)
    tables = np.ones((3, 6, 4), np.float32)
    whole, *halves = (TableOptimiser(table, rate=0.1, damping=0.1, l2=1) for table in tables)

    whole.add(rows, bounds, gradient)
    for optimiser, share in zip(halves, (slice(4), slice(4, 10)), strict=True):
        optimiser.add(rows[share], bounds, gradient[share])
    joined = [np.concatenate(arrays) for arrays in zip(*(half.withdraw() for half in halves), strict=True)]
    for half in halves:
        half.deposit(*joined)
    for optimiser in (whole, *halves):
        optimiser.step(epochs=1)

    np.testing.assert_array_equal(tables[1], tables[2])
    np.testing.assert_allclose(tables[1], tables[0], rtol=1e-5)
    assert (tables[0] != 1).all()
