"""Fit rankers to a labelled table, and measure them on rows that they weren't fitted to."""

import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from threadpoolctl import threadpool_limits

from recsieve_rank.fitting import Fitted, fit_rankers
from recsieve_rank.fitting.shards import read
from recsieve_rank.registry import AUTO, RANKERS, check_names
from recsieve_shared.artifact import write_artifact
from recsieve_shared.files import check_writable
from recsieve_shared.progress import Progress, silent
from recsieve_shared.settings.ranker import RankerSettings
from recsieve_shared.table import TableProbes
from recsieve_train.ctr.shards import Shards, sharded
from recsieve_train.ctr.table import Table
from recsieve_train.ctr.tally import Tally

ALL = "all"
TEST_SHARE = 0.3
_SMALL_TABLE_ROWS = 50_000  # below this, the held-out tenth is worth a second fit on all the rows


@dataclass(frozen=True)
class Result:
    ranker: str
    auc: float
    log_loss: float
    training_seconds: float
    scoring_microseconds: float  # per row, on one thread
    size_bytes: int
    kept: bool


@dataclass(frozen=True)
class Evaluation:
    rows: int
    positives: int
    held_out_rows: int
    columns: dict[str, list[str]]  # "text", "tags", "number" or "time" -> the columns read that way
    results: list[Result]
    notes: list[str]


def train_table(
    table: Table,
    output: Path,
    rankers: Sequence[str] = (AUTO,),
    settings: RankerSettings = RankerSettings(),  # noqa: B008  (it is frozen)
    device: str = "auto",
    progress: Progress = silent,
) -> Evaluation:
    """Writes the artifact. The figures come from the held-out rows that also decide when training stops."""
    check_names(rankers)
    check_writable(output, table.path)
    with sharded(table, 0, progress) as shards:
        latest = shards.valid if shards.rows < _SMALL_TABLE_ROWS else ()
        data = shards.encoder.schema, shards.train, shards.valid
        fitted = fit_rankers(rankers, *data, settings, latest=latest, device=device, progress=progress)
        evaluation = _evaluate(shards, fitted, shards.valid)
    kept = [each.ranker for each in fitted if each.kept]
    rows = shards.encoder.encode_rows(shards.probes)
    probes = TableProbes(shards.probes, {ranker.name: ranker.score(rows)[:, 0] for ranker in kept})
    # Times would make two runs on the same rows give different versions.
    quality = {each.ranker: {"auc": each.auc, "log_loss": each.log_loss} for each in evaluation.results}
    summary = {"rows": evaluation.rows, "held_out_rows": evaluation.held_out_rows, "rankers": quality}
    write_artifact(output, {"table": shards.encoder, "rankers": kept, "evaluation": summary, "probes": probes})
    return evaluation


def compare_rankers(
    table: Table, rankers: Sequence[str], settings: RankerSettings, device: str = "auto", progress: Progress = silent
) -> Evaluation:
    """The figures come from a random 30% of the rows, which plays no part in training."""
    if list(rankers) == [ALL]:
        rankers = [name for name, recipe in RANKERS.items() if not recipe.history]
    check_names(rankers)
    with sharded(table, TEST_SHARE, progress) as shards:
        data = shards.encoder.schema, shards.train, shards.valid
        return _evaluate(shards, fit_rankers(rankers, *data, settings, device=device, progress=progress), shards.test)


def _evaluate(shards: Shards, fitted: Sequence[Fitted], held_out: Sequence[Path]) -> Evaluation:
    columns: dict[str, list[str]] = {}
    for each in shards.encoder.inputs:
        if each.kind not in ("hour", "weekday"):
            columns.setdefault(each.kind, []).append(each.column)
    with threadpool_limits(1):
        results = [_measure(each, held_out) for each in fitted]
    rows = sum(len(read(path).labels) for path in held_out)
    return Evaluation(shards.rows, shards.positives, rows, columns, results, shards.notes)


def _measure(fitted: Fitted, held_out: Sequence[Path]) -> Result:
    tally, seconds = Tally(), 0.0
    for examples in map(read, held_out):
        started = time.perf_counter()
        scores = fitted.tested.score(examples.rows)
        seconds += time.perf_counter() - started
        tally.add(scores.ravel(), examples.labels.ravel())
    with TemporaryDirectory(prefix="recsieve-") as folder:
        write_artifact(path := Path(folder, "ranker.rsv"), {"ranker": fitted.ranker})
        size = path.stat().st_size
    microseconds = 1e6 * seconds / tally.rows
    return Result(fitted.ranker.name, tally.auc(), tally.log_loss(), fitted.seconds, microseconds, size, fitted.kept)
