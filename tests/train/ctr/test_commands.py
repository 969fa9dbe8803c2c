import json
import re

import numpy as np
import polars as pl
import pytest
from typer.testing import CliRunner

from recsieve.commands.ctr import app
from recsieve_rank.ranker import Ranker
from recsieve_shared.artifact import Artifact
from recsieve_shared.errors import InputError
from recsieve_shared.table import TableEncoder, TableProbes
from recsieve_train.ctr.tally import Tally


def run(*arguments):
    result = CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.stdout


def pairwise_auc(scores, labels):
    return (np.sign(scores[labels == 1][:, None] - scores[labels == 0]).mean() + 1) / 2


@pytest.fixture(scope="module")
def model(clicks, save):
    table = save(clicks[:3000], "train.csv")
    run(
        "train", table, "--label", "clicked", "--ignore", "request", "--ranker", "lr,gbdt", "-o", table.parent / "m.rsv"
    )
    return table.parent / "m.rsv"


@pytest.mark.parametrize("ranker", ["lr", "gbdt"])
def test_new_rows_get_calibrated_scores_in_order(model, clicks, save, tmp_path, ranker):
    later = clicks[3000:]
    shuffled_columns = later.select(reversed(later.drop("clicked", "request").columns)).rename(str.upper)
    run("predict", model, save(shuffled_columns, "rows.parquet"), "-o", tmp_path / "s.parquet", "--ranker", ranker)
    scores = pl.read_parquet(tmp_path / "s.parquet")["score"].to_numpy()
    assert pairwise_auc(scores, later["clicked"].to_numpy()) > 0.82
    assert scores.mean() == pytest.approx(later["clicked"].mean(), abs=0.05)


def test_a_request_gets_the_scores_of_a_file_and_of_the_probes(model, clicks, save, tmp_path):
    artifact = Artifact(model)
    encoder, probes = artifact.section("table", TableEncoder), artifact.section("probes", TableProbes)
    first = artifact.section("rankers", list[Ranker])[0]
    run("predict", model, save(clicks[:50], "rows.csv"), "-o", tmp_path / "s.csv")
    served = first.score(encoder.encode_rows(json.loads(clicks[:50].write_json())))[:, 0]
    np.testing.assert_allclose(served, pl.read_csv(tmp_path / "s.csv")["score"], rtol=1e-5)
    np.testing.assert_allclose(served[: len(probes.rows)], probes.scores["lr"], rtol=1e-5)


def test_a_row_of_only_missing_values_keeps_its_place(model, clicks, save, tmp_path):
    rows = pl.concat([clicks[:1], clicks.clear(1), clicks[:1]])
    run("predict", model, save(rows, "rows.csv"), "-o", tmp_path / "s.parquet")
    before, _, after = pl.read_parquet(tmp_path / "s.parquet")["score"]
    assert before == after


def test_rows_that_cannot_be_scored_write_nothing(model, clicks, save, tmp_path):
    with pytest.raises(InputError, match="lacks 'price'"):
        run("predict", model, save(clicks.drop("price"), "rows.csv"), "-o", tmp_path / "s.parquet")
    with pytest.raises(InputError, match=r"rows.csv, line 2: price 'cheap' isn't a number"):
        run(
            "predict", model, save(clicks.with_columns(price=pl.lit("cheap")), "rows.csv"), "-o", tmp_path / "s.parquet"
        )
    with pytest.raises(InputError, match="has only lr, gbdt"):
        run("predict", model, save(clicks, "rows.csv"), "-o", tmp_path / "s.parquet", "--ranker", "fm")
    with pytest.raises(InputError, match="is also an input"):
        run("predict", model, save(clicks, "rows.csv"), "-o", model)
    assert not list(tmp_path.iterdir())


def test_compare_shows_each_rankers_figures_on_test_rows(clicks, save):
    printed = run("compare", save(clicks, "t.parquet"), "--label", "clicked", "--ranker", "gbdt")
    assert re.search(r"On 1,20\d test rows", printed)
    auc, log_loss, *costs = map(float, re.search(r"gbdt((?: +[\d.]+){5})", printed)[1].split())
    assert (auc > 0.82, log_loss < 0.55, min(costs) > 0) == (True, True, True)


def test_a_ranker_of_histories_says_that_a_table_has_none(clicks, save, tmp_path):
    with pytest.raises(InputError, match=r"din .* history"):
        run("train", save(clicks, "t.parquet"), "--label", "clicked", "--ranker", "din", "-o", tmp_path / "m.rsv")


def test_streamed_figures_equal_their_definitions():
    random, tally = np.random.default_rng(0), Tally()
    scores = random.uniform(0.01, 0.99, 2000).round(2).astype(np.float32)
    labels = (random.random(2000) < scores).astype(np.float32)
    for piece in np.array_split(np.arange(2000), 3):
        tally.add(scores[piece], labels[piece])
    assert tally.auc() == pytest.approx(pairwise_auc(scores, labels))
    assert tally.log_loss() == pytest.approx(-np.log(np.where(labels, scores, 1 - scores)).mean())
