"""Measure every contestant on the same held-out users."""

import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Literal, NamedTuple

import numpy as np
from threadpoolctl import threadpool_limits

from recsieve_recall.merge import pick
from recsieve_recall.past import Past
from recsieve_recall.routes.route import Route
from recsieve_shared.artifact import write_artifact
from recsieve_shared.errors import InputError
from recsieve_shared.progress import Progress, silent
from recsieve_shared.settings import Settings
from recsieve_train.baselines import Lister, baselines
from recsieve_train.cases import Case
from recsieve_train.dataset import Dataset
from recsieve_train.plan import fit_routes
from recsieve_train.quality import K, Scorecard, mean_and_error, score_cases
from recsieve_train.study import HeldOut
from recsieve_train.survey import RouteReport
from recsieve_train.training import study_and_fit, too_few

NEWCOMERS_BELOW = 3  # items in their history
_FEWEST_TAKEN = 5  # in a band of scores, for its share to mean anything

Kind = Literal["baseline", "route", "merged", "ranker"]


class Figure(NamedTuple):
    mean: float
    error: float


class _Cost(NamedTuple):
    seconds: float  # to fit
    size: int  # bytes


@dataclass(frozen=True)
class Contestant:
    name: str
    kind: Kind
    ndcg: Figure
    recall: Figure
    reach: Figure  # the recall of all its candidates
    newcomers: Figure | None  # NDCG
    regulars: Figure | None
    coverage: float  # the share of the catalogue that is in some list
    novelty: float  # bits: how surprising a listed item is, given the share of users who have it
    training_seconds: float | None  # its own part: a ranker's leaves out the routes
    request_seconds: float  # the median, recall included
    size: int | None  # bytes
    calibration: list[tuple[float, float]]  # a band's mean score, and the share of it that was taken


@dataclass(frozen=True)
class Sample:
    """One held-out user, by the titles of items."""

    history: list[str]
    listed: list[tuple[str, bool]]  # the winner's list, and whether the user went on to take each


@dataclass(frozen=True)
class Comparison:
    k: int
    users: int
    newcomers: int
    contestants: list[Contestant]
    winner: Contestant
    routes: list[RouteReport]
    sample: Sample
    notes: list[str]


def compare(
    dataset: Dataset, settings: Settings, rankers: Sequence[str], *, device: str = "auto", progress: Progress = silent
) -> Comparison:
    study, fitted = study_and_fit(dataset, settings, rankers, refit=False, device=device, progress=progress)
    if not fitted or not (held_out := study.held_out):
        raise InputError(f"nothing can be compared, because {too_few(study)}")
    funnel = held_out.funnel
    fitted = list({fit.ranker.name: fit for fit in fitted}.values())  # `auto` may have fitted one that was named too

    with threadpool_limits(1):
        routes, costs = _fit_each_alone(held_out.past, [report.name for report in study.reports])
        costs["merged"] = _Cost(sum(costs[name].seconds for name in funnel.routes), _size(funnel))
        costs |= {fit.ranker.name: _Cost(fit.seconds, _size(fit.ranker)) for fit in fitted}

        simple = baselines(funnel, routes)
        listers = simple | {name: _alone(route) for name, route in routes.items()}
        listers["merged"] = lambda query, gate, _: funnel.recall(query, gate, K).items
        cases = _counted(held_out.cases, progress)
        ranked, listed = score_cases(funnel, [fit.ranker for fit in fitted], listers, cases, K, funnel.candidates)

    new = np.array([len(case.query.history.items) < NEWCOMERS_BELOW for case in held_out.cases])
    kinds: dict[str, Kind] = {"merged": "merged"}
    kinds |= dict.fromkeys(simple, "baseline")
    kinds |= dict.fromkeys(routes, "route")
    kinds |= {card.name: "ranker" for card in ranked}
    contestants = [
        _contestant(card, kinds[card.name], held_out, new, costs.get(card.name)) for card in (*listed, *ranked)
    ]
    best = max(ranked, key=lambda card: np.mean(card.ndcg))
    winner = next(one for one in contestants if one.name == best.name)
    sample = _sample(best, held_out)
    return Comparison(K, len(new), int(new.sum()), contestants, winner, study.reports, sample, dataset.notes)


def _fit_each_alone(past: Past, names: list[str]) -> tuple[dict[str, Route], dict[str, _Cost]]:
    """Those that the data can feed. Each gets a copy of the past, so that none finds a table already worked out."""
    routes: dict[str, Route] = {}
    costs = {}
    for name in names:
        start = time.perf_counter()
        routes |= fit_routes(replace(past), [name])[0]
        if name in routes:
            costs[name] = _Cost(time.perf_counter() - start, _size(routes[name]))
    return routes, costs


def _alone(route: Route) -> Lister:
    return lambda query, gate, most: pick(route.retrieve(query), gate, most).items


def _counted(cases: list[Case], progress: Progress) -> Iterator[Case]:
    for done, case in enumerate(cases, 1):
        yield case
        progress("Scoring held-out users", done / len(cases))


def _size(record: object) -> int:
    with TemporaryDirectory(prefix="recsieve-") as folder:
        write_artifact(path := Path(folder, "size.rsv"), {"record": record})
        return path.stat().st_size


def _contestant(card: Scorecard, kind: Kind, held_out: HeldOut, new: np.ndarray, cost: _Cost | None) -> Contestant:
    past, listed, ndcg = held_out.past, np.concatenate(card.lists), np.array(card.ndcg)
    shares = (past.popularity[listed] + 1) / (np.count_nonzero(past.taken.lengths) + 1)
    bands = card.bands.T.tolist()
    return Contestant(
        name=card.name,
        kind=kind,
        ndcg=Figure(*mean_and_error(ndcg)),
        recall=Figure(*mean_and_error(card.recall)),
        reach=Figure(*mean_and_error(card.reach)),
        newcomers=Figure(*mean_and_error(ndcg[new])) if new.any() else None,
        regulars=Figure(*mean_and_error(ndcg[~new])) if not new.all() else None,
        coverage=len(np.unique(listed)) / np.count_nonzero(past.catalogue.showable),
        novelty=float(-np.log2(shares).sum() / max(len(listed), 1)),
        training_seconds=cost.seconds if cost else None,
        request_seconds=float(np.median(card.seconds)),
        size=cost.size if cost else None,
        calibration=[(scores / count, taken / count) for count, scores, taken in bands if taken >= _FEWEST_TAKEN],
    )


def _sample(card: Scorecard, held_out: HeldOut) -> Sample:
    """The first user with a full page of history, whatever came of their list."""
    catalogue = held_out.funnel.catalogue
    place = max(range(len(held_out.cases)), key=lambda place: min(len(held_out.cases[place].query.history.items), K))
    case = held_out.cases[place]

    def title(item: int) -> str:
        return str(catalogue.attributes.get(item, "title") or catalogue.ids[item])

    history = [title(item) for item in case.query.history.items[:K].tolist()]
    return Sample(history, [(title(item), item in case.wanted) for item in card.lists[place].tolist()])
