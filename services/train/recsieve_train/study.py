"""Everything between the data and the ranker: choose the routes, then label their candidates at every cut."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path

from recsieve_recall.funnel import Funnel
from recsieve_recall.past import Past
from recsieve_recall.routes import ROUTES
from recsieve_recall.routes.route import Route, Unfed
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

_SURVEYED_CUTS = 4
_CASES_PER_LIST = 4  # where hits are rarer than one case in this many, fewer lists have to do
_HELD_OUT_CASES = 4000


@dataclass
class Study:
    """Its steps are taken in order: `choose_routes`, `write_examples`, and then the held-out cases may be asked."""

    dataset: Dataset
    progress: Progress
    plan: Plan = field(init=False)
    reports: list[RouteReport] = field(init=False)
    funnel: Funnel = field(init=False)  # fitted on all the events
    held_out: Funnel | None = None  # fitted on those before the held-out cut
    train: list[Path] = field(default_factory=list)
    valid: list[Path] = field(default_factory=list)
    train_hits: int = 0  # lists with a hit
    valid_hits: int = 0
    _fitted: dict[int, tuple[Past, dict[str, Route]]] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self._held_out_cut, self._cuts = cuts_of(self.dataset)

    def choose_routes(self, settings: RecallSettings) -> None:
        named = check_routes(settings.routes)
        self.progress("Choosing routes", 0)
        past = self.dataset.past()
        fitted, unfed = fit_routes(past, named)
        if settings.routes and not fitted:
            raise InputError(f"recall.routes: the data feeds none of them; {named[0]} {unfed[named[0]]}")

        survey = Survey(list(fitted), settings.candidates)
        for place, cut in enumerate(self._cuts[:_SURVEYED_CUTS]):
            self.progress("Choosing routes", (place + 1) / (_SURVEYED_CUTS + 1))
            if not survey.done and (funnel := self._funnel_at(cut, survey.plan, keep_as=place)):
                survey.ask(funnel, self._cases(funnel, cut, varied=True))
        self.plan, reports = survey.decide(choose=settings.routes is None)
        self.reports = [*reports, *(RouteReport(name, f"off: {need}") for name, need in unfed.items())]
        self.funnel = self.plan.funnel(past, fitted)
        self.progress("Choosing routes", 1)

    def write_examples(self, folder: Path) -> None:
        for place, cut in enumerate(self._cuts):
            self.progress("Labelling candidates", place / (len(self._cuts) + 1))
            past, fitted = self._fitted.pop(place, (None, {}))
            if funnel := self.plan.funnel(past, fitted) if past else self._funnel_at(cut, self.plan):
                lists, share = Lists(), (WANTED_LISTS - self.train_hits) // (len(self._cuts) - place)
                for case in islice(self._cases(funnel, cut, varied=True), share * _CASES_PER_LIST):
                    lists.add(funnel, case, funnel.recall(case.query, case.gate, 1))
                    if len(lists) == share:
                        break
                self.train += _written(lists, folder / f"train-{place}.rsv")
                self.train_hits += lists.with_hit

        self.held_out, lists = self._funnel_at(self._held_out_cut, self.plan), Lists()
        for case in self.held_out_cases():
            assert self.held_out
            lists.add(self.held_out, case, self.held_out.recall(case.query, case.gate, 1), needs_hit=False)
        self.valid, self.valid_hits = _written(lists, folder / "valid-0.rsv"), lists.with_hit
        self.progress("Labelling candidates", 1)

    def held_out_cases(self) -> Iterator[Case]:
        return islice(self._cases(self.held_out, self._held_out_cut) if self.held_out else (), _HELD_OUT_CASES)

    def _funnel_at(self, cut: Cut, plan: Plan, keep_as: int | None = None) -> Funnel | None:
        """None if so little came before the cut that a route can't be fitted."""
        if not cut.after.any() or not self.dataset.events[cut.before].liked.any():
            return None
        past = self.dataset.past(cut.before)
        try:
            funnel = plan.funnel(past)
        except Unfed:
            return None
        if keep_as is not None:
            self._fitted[keep_as] = past, funnel.routes
        return funnel

    def _cases(self, funnel: Funnel, cut: Cut, *, varied: bool = False) -> Iterator[Case]:
        return cases_of(funnel, self.dataset.events[cut.after], self.dataset.impressions[cut.after], varied=varied)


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
