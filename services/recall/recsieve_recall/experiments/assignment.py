"""Which model, ranker and scenario serve a request."""

import os
from collections.abc import Collection, Mapping
from typing import NamedTuple

from recsieve_recall.experiments.split import Split
from recsieve_recall.live.model import Model
from recsieve_shared.registry import Index, Summary
from recsieve_shared.schemas.experiments import Design
from recsieve_shared.schemas.lists import Visit


class Assignment(NamedTuple):
    model: Model
    ranker: str | None
    scenario: str | None
    arm: str | None
    request_id: str

    def uncounted(self) -> "Assignment":
        """For an answer that doesn't count as a list served: the same arm, under an id that no event can take."""
        return self._replace(request_id=plain_request_id())


def plain_request_id() -> str:
    return os.urandom(12).hex()


class Assigner:
    """The registry's experiment and defaults, as far as this worker can serve them."""

    def __init__(self, index: Index, active: str | None, ready: Collection[str], scenarios: Collection[str]) -> None:
        """`ready` holds the versions that are loaded and up to date."""
        models = {version: index.models[version] for version in ready if version in index.models}
        self.paused = index.experiment and why_unfit(index.experiment, models, active, scenarios)
        self._split = Split(index.experiment) if index.experiment and not self.paused else None
        promoted = index.defaults.ranker
        self._rankers = {version: promoted for version, model in index.models.items() if promoted in model.rankers}
        self._scenarios = {asked or None: own for asked, own in index.defaults.scenarios.items() if own in scenarios}

    def assign(
        self, models: Mapping[str, Model], active: str, visit: Visit, scenario: str | None, own_list: bool
    ) -> Assignment:
        split, user_id, ranker = self._split, visit.user_id, visit.ranker
        if not (split and own_list and user_id and split.covers(ranker, scenario)):
            return self.outside_experiment(models[active], ranker, scenario, own_list)
        arm = split.experiment.arms[split.arm_of(user_id)]
        version = arm.model or active
        ranker, scenario = arm.ranker or self._rankers.get(version), arm.scenario or self._scenario_for(scenario)
        return Assignment(models[version], ranker, scenario, arm.name, split.request_id(user_id))

    def outside_experiment(self, model: Model, ranker: str | None, scenario: str | None, own_list: bool) -> Assignment:
        """What the request names, or else what has been promoted."""
        scenario = self._scenario_for(scenario) if own_list else scenario
        return Assignment(model, ranker or self._rankers.get(model.version), scenario, None, plain_request_id())

    def _scenario_for(self, asked: str | None) -> str | None:
        return self._scenarios.get(asked, asked)


def why_unfit(
    design: Design, models: Mapping[str, Summary], active: str | None, scenarios: Collection[str]
) -> str | None:
    """What keeps some arm from being served. Then none is, so that the arms stay comparable."""
    if design.scenario and design.scenario not in scenarios:
        return f"scenario: the settings have none named {design.scenario!r}"
    for place, arm in enumerate(design.arms):
        model = models.get(arm.model or active or "")
        if model is None:
            wanted = f"model {arm.model!r}" if arm.model else "an active model"
            return f"arms.{place}.model: needs {wanted}, and the service has {', '.join(models) or 'none'}"
        if model.items is None:
            return f"arms.{place}.model: {model.version} is a click model, which gives no lists"
        if arm.ranker and arm.ranker not in model.rankers:
            rankers = ", ".join(model.rankers)
            return f"arms.{place}.ranker: model {model.version} has no ranker {arm.ranker!r}; it has {rankers}"
        if arm.scenario and arm.scenario not in scenarios:
            return f"arms.{place}.scenario: the settings have none named {arm.scenario!r}"
    return None
