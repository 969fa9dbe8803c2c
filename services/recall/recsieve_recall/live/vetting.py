"""What an artifact must pass before it serves."""

import time
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np

from recsieve_recall.funnel import Funnel
from recsieve_recall.live.model import LiveFunnel, Model, Ranker
from recsieve_recall.probes import Probe, answers_probes
from recsieve_recall.tables.ragged import Ragged
from recsieve_shared.artifact import Artifact
from recsieve_shared.errors import InputError
from recsieve_shared.evaluation import Evaluation
from recsieve_shared.live import LiveEvent
from recsieve_shared.registry import Summary
from recsieve_shared.table import TableEncoder, TableProbes

ReadRankers = Callable[[Artifact], Sequence[Ranker]]

_LEAST_SHARE_OF_CATALOGUE = 0.5
_PROBE_TOLERANCE = 0.02


def open_model(artifact: Artifact, read_rankers: ReadRankers, added: float) -> Model:
    """Giving the answers that training recorded shows that the model is whole, and leaves it warm."""
    try:
        rankers = read_rankers(artifact)
        if "table" in artifact:
            table = artifact.section("table", TableEncoder)
            if _scores_probes(table, rankers, artifact.section("probes", TableProbes)):
                return Model(artifact.version, rankers, table=table)
        else:
            funnel = artifact.section("funnel", Funnel)
            fits = all(ranker.schema == rankers[0].schema for ranker in rankers)
            if fits and answers_probes(funnel, rankers[0], artifact.section("probes", list[Probe])):
                _warm_live_paths(funnel, rankers)
                return Model(artifact.version, rankers, live=LiveFunnel(funnel, added))
    except InputError:
        raise
    except Exception as error:
        raise InputError(f"{artifact.path}: the artifact is damaged: using it failed with {error!r}") from error
    raise InputError(f"{artifact.path}: the artifact is damaged: it doesn't give the answers that training recorded")


def vet(path: Path, read_rankers: ReadRankers, called: str) -> Summary:
    """`called` is the name by which errors refer to the file."""
    try:
        return _summarise(Artifact(path), read_rankers)
    except InputError as error:
        raise InputError(str(error).replace(str(path), called)) from error


def _summarise(artifact: Artifact, read_rankers: ReadRankers) -> Summary:
    model = open_model(artifact, read_rankers, added=0)
    summary = Summary(version=model.version, size=artifact.path.stat().st_size, rankers=[r.name for r in model.rankers])
    if model.live:
        summary.items = int(model.live.funnel.catalogue.showable.sum())
        summary.evaluation = artifact.section("evaluation", Evaluation)
        summary.below_baseline = summary.evaluation.below_baseline
    return summary


def why_worse(new: Summary, active: Summary) -> str | None:
    """Only what is plain without a trial: the marks of training on a truncated or a broken export."""
    if active.items is not None and new.items is None:
        return "it is a click model, which gives no lists"
    if active.items and new.items is not None and new.items < _LEAST_SHARE_OF_CATALOGUE * active.items:
        return f"its catalogue has {new.items:,} items, and the active model's has {active.items:,}"
    if new.below_baseline:
        return "on its own held-out events it did worse than a baseline"
    return None


def _warm_live_paths(funnel: Funnel, rankers: Sequence[Ranker]) -> None:
    """The probes ask only the first ranker, with no filter, and write nothing. A kernel is compiled on first use."""
    item_id = funnel.catalogue.ids[0]
    event = LiveEvent(0, 0, time.time(), "", item_id, None, None, None, None, None)
    query = funnel.query(None, [item_id], later=[event])
    for ranker in rankers:
        funnel.recommend(ranker, query, funnel.gate(query), 1)
    funnel.popular.hottest(funnel.gate(query), 1)
    funnel.popular.warm()
    Ragged.of_lengths([], [], np.empty((0, 1))).put_first(0, 0, weight=0, most=1)


def _scores_probes(table: TableEncoder, rankers: Sequence[Ranker], probes: TableProbes) -> bool:
    rows = table.encode_rows(probes.rows)
    return all(
        ranker.schema == table.schema
        and np.isclose(ranker.score(rows)[:, 0], probes.scores[ranker.name], _PROBE_TOLERANCE).mean() >= 0.8
        for ranker in rankers
    )
