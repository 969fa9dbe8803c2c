"""Everything between the data and the ranker: choose the routes, then label their candidates at every cut."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path

from recsieve_recall.funnel import Funnel
from recsieve_recall.past import Past
from recsieve_recall.routes import ROUTES
from recsieve_recall.routes.route import Unfed
from recsieve_shared.artifact import write_artifact
from recsieve_shared.errors import InputError
from recsieve_shared.progress import Progress
from recsieve_shared.settings.funnel import RecallSettings
from recsieve_train.cases import Case, cases_of
from recsieve_train.cuts import WANTED_LISTS, Cut, cuts_of
from recsieve_train.dataset import Dataset
from recsieve_train.examples import Lists
from recsieve_train.plan import Plan, fit_routes
from recsieve_train.survey import RouteReport, Survey

_SURVEYED_CUTS = 6
_SURVEY_SPACING = 10  # they lie this fraction of all the cuts apart, since neighbours overlap
_CASES_PER_LIST = 4  # where hits are rarer than one case in this many, fewer lists have to do
_HELD_OUT_CASES = 4000


@dataclass(frozen=True)
class HeldOut:
    past: Past
    funnel: Funnel
    cases: list[Case]


@dataclass
class Study:
    """Its steps are taken in order: `choose_routes`, then `write_examples`."""

    dataset: Dataset
    progress: Progress
    plan: Plan = field(init=False)
    reports: list[RouteReport] = field(init=False)
    funnel: Funnel = field(init=False)  # fitted on all the events
    held_out: HeldOut | None = None
    train: list[Path] = field(default_factory=list)
    latest: list[Path] = field(default_factory=list)
    valid: list[Path] = field(default_factory=list)
    train_hits: int = 0  # lists with a hit
    valid_hits: int = 0
    _surveyed: dict[int, tuple[Past, Funnel]] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self._cuts = cuts_of(self.dataset)

    def choose_routes(self, settings: RecallSettings) -> None:
        named = check_routes(settings.routes)
        self.progress("Choosing routes", 0)
        past = self.dataset.past()
        fitted, unfed = fit_routes(past, named)
        if settings.routes and not fitted:
            raise InputError(f"recall.routes: the data feeds none of them; {named[0]} {unfed[named[0]]}")

        survey = Survey(list(fitted), settings.candidates)
        cuts = list(enumerate(self._cuts.training))
        for done, (place, cut) in enumerate(cuts[:: max(len(cuts) // _SURVEY_SPACING, 1)][:_SURVEYED_CUTS], 1):
            self.progress("Choosing routes", done / (_SURVEYED_CUTS + 1))
            if not survey.done and (surveyed := self._fitted_at(cut, survey.plan)):
                _, funnel = self._surveyed[place] = surveyed
                survey.ask(funnel, self._cases(funnel, cut, seed=place + 1))
        self.plan, reports = survey.decide(choose=settings.routes is None)
        self.reports = [*reports, *(RouteReport(name, f"off: {need}") for name, need in unfed.items())]
        self.funnel = self.plan.funnel(past, fitted)
        self.progress("Choosing routes", 1)

    def write_examples(self, folder: Path, *, latest: bool = True) -> None:
        training = self._cuts.training
        cuts = [*training, *self._cuts.latest] if latest else training
        for place, cut in enumerate(cuts):
            self.progress("Labelling candidates", place / (len(cuts) + 1))
            if place < len(training):
                lists = self._labelled(cut, place, (WANTED_LISTS - self.train_hits) // (len(training) - place))
                self.train += _written(lists, folder / f"train-{place}.rsv")
                self.train_hits += lists.with_hit
            else:
                lists = self._labelled(cut, place, WANTED_LISTS // len(training))
                self.latest += _written(lists, folder / f"latest-{place}.rsv")

        lists, cut = Lists(), self._cuts.held_out
        if fitted := self._fitted_at(cut, self.plan):
            past, funnel = fitted
            self.held_out = HeldOut(past, funnel, list(islice(self._cases(funnel, cut), _HELD_OUT_CASES)))
            for case in self.held_out.cases:
                lists.add(funnel, case, funnel.recall(case.query, case.gate, 1), needs_hit=False)
        self.valid, self.valid_hits = _written(lists, folder / "valid-0.rsv"), lists.with_hit
        self.progress("Labelling candidates", 1)

    def _labelled(self, cut: Cut, place: int, most: int) -> Lists:
        lists = Lists()
        if fitted := self._surveyed.pop(place, None) or self._fitted_at(cut, self.plan):
            past, funnel = fitted
            funnel = self.plan.funnel(past, funnel.routes)  # the survey had more routes, and equal quotas
            for case in islice(self._cases(funnel, cut, seed=place + 1), most * _CASES_PER_LIST):
                lists.add(funnel, case, funnel.recall(case.query, case.gate, 1))
                if len(lists) == most:
                    break
        return lists

    def _fitted_at(self, cut: Cut, plan: Plan) -> tuple[Past, Funnel] | None:
        """None if so little came before the cut that a route can't be fitted."""
        if not cut.after.any() or not self.dataset.events[cut.before].liked.any():
            return None
        past = self.dataset.past(cut.before)
        try:
            return past, plan.funnel(past)
        except Unfed:
            return None

    def _cases(self, funnel: Funnel, cut: Cut, seed: int | None = None) -> Iterator[Case]:
        return cases_of(funnel, self.dataset.events[cut.after], self.dataset.impressions[cut.after], seed)


def check_routes(names: Sequence[str] | None) -> list[str]:
    """The named routes, by default all, in their usual order."""
    for name in names or ():
        if name not in ROUTES:
            raise InputError(f"recall.routes: there is no route {name!r}; choose from {', '.join(ROUTES)}")
    return [name for name in ROUTES if names is None or name in names]


def _written(lists: Lists, path: Path) -> list[Path]:
    if not len(lists):
        return []
    write_artifact(path, {"examples": lists.examples()})
    return [path]
