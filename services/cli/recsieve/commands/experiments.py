"""`recsieve experiments`"""

from datetime import UTC, datetime
from typing import TYPE_CHECKING, Annotated

import typer

from recsieve.commands.service_options import LOCAL_URL, Force, State, Url, admin_client
from recsieve.terminal import console, print_table
from recsieve_shared.errors import InputError

if TYPE_CHECKING:
    from recsieve_shared.schemas.experiments import Estimate, Report

experiments = typer.Typer(help="Test models, rankers or scenarios on a running service's users.", no_args_is_help=True)

_ARM_HELP = (
    "What an arm changes, as model=VERSION, ranker=NAME, scenario=NAME, weight=N or name=TEXT, joined by commas."
)
_CHOICES = ("model", "ranker", "scenario")


@experiments.command()
def start(
    name: Annotated[str, typer.Argument(metavar="NAME", help="What to call the experiment.")],
    arms: Annotated[list[str], typer.Argument(metavar="ARM...", help=_ARM_HELP)],
    control: Annotated[
        str, typer.Option(metavar="ARM", help="What the others are compared with.", show_default="what serves now")
    ] = "",
    scenario: Annotated[str | None, typer.Option(help="Split only the requests that name this scenario.")] = None,
    events: Annotated[
        str | None, typer.Option(metavar="KINDS", help="The kinds that take a list: cart,purchase.", show_default="all")
    ] = None,
    level: Annotated[float, typer.Option(help="The chance of ever calling identical arms different.")] = 0.05,
    url: Url = LOCAL_URL,
    state: State = None,
) -> None:
    """Split users between a control and one or more other arms."""
    described = [{"name": "control"} | _read_arm(control), *(_named(_read_arm(arm)) for arm in arms)]
    kinds = events.split(",") if events else None
    design = {"name": name, "arms": described, "scenario": scenario, "events": kinds, "level": level}
    started = admin_client(url, state).start_experiment(design).experiment
    console.print(f"Started {started.name}, with the arms {', '.join(arm.name for arm in started.arms)}")


@experiments.command()
def show(url: Url = LOCAL_URL, state: State = None) -> None:
    """Show what the running experiment has found, or else the last one."""
    listing = admin_client(url, state).experiments()
    if report := listing.running or next(iter(listing.finished), None):
        _print(report)
    else:
        console.print("There has been no experiment; `recsieve experiments start` begins one")
    if listing.defaults.ranker:
        console.print(f"The promoted ranker {listing.defaults.ranker} serves by default")
    for asked, promoted in listing.defaults.scenarios.items():
        console.print(f"The promoted scenario {promoted} serves requests that name {asked or 'none'}")


@experiments.command()
def stop(url: Url = LOCAL_URL, state: State = None) -> None:
    """End the split, and promote nothing."""
    _print(admin_client(url, state).stop_experiment())


@experiments.command()
def promote(
    arm: Annotated[str | None, typer.Argument(metavar="[ARM]", help="An arm's name. By default, the winner.")] = None,
    url: Url = LOCAL_URL,
    state: State = None,
    force: Force = False,
) -> None:
    """Give every user one arm's model, ranker and scenario, and end the split."""
    _print(admin_client(url, state).promote(arm, force=force))


@experiments.command()
def reset(url: Url = LOCAL_URL, state: State = None) -> None:
    """Forget the ranker and the scenarios that were promoted."""
    admin_client(url, state).reset_defaults()
    console.print("Requests get the model's first ranker and the scenario that they name")


def _read_arm(text: str) -> dict[str, str]:
    fields = {}
    for pair in filter(None, text.split(",")):
        key, _, value = (part.strip() for part in pair.partition("="))
        if key not in (*_CHOICES, "weight", "name") or key in fields or not value:
            raise InputError(f"{text}: is no arm; write one as ranker=gbdt, or as model=VERSION,weight=0.1,name=new")
        fields[key] = value
    return fields


def _named(arm: dict[str, str]) -> dict[str, str]:
    return {"name": "+".join(arm[key] for key in _CHOICES if key in arm) or "same"} | arm


def _print(report: "Report") -> None:
    experiment = report.experiment
    rows = [
        (arm.name, f"{arm.users:,}", f"{arm.lists:,}", f"{arm.taken:,}", _percent(arm.rate), _percent(arm.gain, "+"))
        for arm in report.arms
    ]
    title = f"{experiment.name}, started {datetime.fromtimestamp(experiment.started, UTC):%Y-%m-%d %H:%M} UTC"
    print_table(title, ("arm", "users", "lists", "taken", "rate, %", "gain, points"), rows)
    console.print(f"\n{report.summary}")
    if report.paused:
        console.print(f"No user is being split just now: {report.paused}")
    if report.stopped:
        console.print(f"Stopped, and {report.promoted} was promoted" if report.promoted else "Stopped")


def _percent(estimate: "Estimate | None", sign: str = "") -> str:
    if estimate is None:
        return ""
    value, low, high = (f"{100 * share:{sign}.2f}" for share in (estimate.value, estimate.low, estimate.high))
    return f"{value} ({low} to {high})"
