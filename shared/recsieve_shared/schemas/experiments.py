"""A/B tests: what is tried, and what has been found."""

from typing import Annotated, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, StringConstraints, model_validator

from recsieve_shared import limits
from recsieve_shared.schemas.lists import Body
from recsieve_shared.schemas.values import Kind, Name, refusal

Label = Annotated[str, StringConstraints(min_length=1, max_length=limits.EXPERIMENT_NAME_LENGTH)]


class Arm(Body):
    """What an arm leaves out is as it would be without the experiment."""

    name: Label
    """Answers carry it as `arm`."""
    model: Name | None = None
    """A version that has been uploaded. By default, whichever is active."""
    ranker: Name | None = None
    """One of the model's rankers."""
    scenario: Name | None = None
    """One from the settings, which serves in the place of the request's."""
    weight: float = Field(1, ge=0.001, le=1000)
    """Users are shared out in proportion to the arms' weights."""


class Design(Body):
    model_config = ConfigDict(
        json_schema_extra={"examples": [{"name": "trees", "arms": [{"name": "a"}, {"name": "b", "ranker": "gbdt"}]}]}
    )

    name: Label
    """What its report is called."""
    arms: list[Arm] = Field(min_length=2, max_length=limits.EXPERIMENT_ARMS)
    """The first is the control, with which the others are compared."""
    scenario: Name | None = None
    """Split only the requests that name this scenario."""
    events: list[Kind] | None = Field(None, min_length=1, max_length=limits.EXPERIMENT_EVENTS)
    """The kinds of event that take a list. By default, all but impressions, dislikes and low ratings."""
    level: float = Field(0.05, ge=0.001, le=0.2)
    """The chance of ever calling identical arms different, however often one looks."""

    @model_validator(mode="after")
    def _names_differ(self) -> Self:
        if len({arm.name for arm in self.arms}) < len(self.arms):
            raise refusal("arms: two have the same name")
        return self


class Experiment(Design):
    id: str
    started: float
    """Seconds since 1970."""


class Estimate(BaseModel):
    value: float
    low: float
    high: float


class ArmResult(BaseModel, use_attribute_docstrings=True):
    name: str
    users: int
    lists: int
    taken: int
    """Lists from which the user took something."""
    rate: Estimate | None
    """The share of a user's lists that they took something from, averaged over users. None without users."""
    gain: Estimate | None
    """This arm's rate less the control's. None for the control, and while either has too few users."""


class Report(BaseModel, use_attribute_docstrings=True):
    experiment: Experiment
    arms: list[ArmResult]
    verdict: Literal["too_early", "winner", "uneven_split"]
    winner: str | None
    summary: str
    """The verdict as a sentence."""
    paused: str | None = None
    """Why no user is being split just now."""
    stopped: float | None = None
    """Seconds since 1970."""
    promoted: str | None = None
    """The arm that was promoted."""


class Defaults(BaseModel, use_attribute_docstrings=True):
    """What promoted arms have changed, besides the active model."""

    ranker: str | None = None
    """Serves requests that name no ranker, in any model that has it."""
    scenarios: dict[str, str] = {}
    """The scenario that serves in the place of each that is asked for. The key "" is for requests that name none."""


class Experiments(BaseModel, use_attribute_docstrings=True):
    running: Report | None
    finished: list[Report]
    """Newest first."""
    defaults: Defaults
    scenarios: list[str]
    """Those in the settings, which an arm may name."""


class Promotion(Body):
    arm: Label | None = None
    """By default the winner, which there must then be."""
    force: bool = False
    """Activate the arm's model even if it is plainly worse than the active one."""
