"""`recsieve models`"""

from datetime import UTC, datetime
from typing import Annotated

import typer

from recsieve.commands.service_options import LOCAL_URL, Force, State, Url, admin_client
from recsieve.terminal import console, print_table

models = typer.Typer(help="List, activate and roll back a running service's models.", no_args_is_help=True)


@models.command("list")
def list_models(url: Url = LOCAL_URL, state: State = None) -> None:
    """Show the models that the service keeps, oldest first."""
    listing = admin_client(url, state).models()
    roles = {listing.previous: "previous", listing.active: "active"}
    rows = [
        (
            model.version,
            roles.get(model.version, ""),
            f"{datetime.fromtimestamp(model.added, UTC):%Y-%m-%d %H:%M}",
            ", ".join(model.rankers),
            "" if model.items is None else f"{model.items:,}",
            f"{model.size / 1e6:,.1f}",
        )
        for model in listing.models
    ]
    print_table("Models", ("version", "", "added (UTC)", "rankers", "items", "MB"), rows)


@models.command()
def activate(
    version: Annotated[str, typer.Argument(metavar="VERSION", help="As `recsieve models list` shows it.")],
    url: Url = LOCAL_URL,
    state: State = None,
    force: Force = False,
) -> None:
    """Serve a model that was uploaded before."""
    console.print(f"Model {admin_client(url, state).activate(version, force=force).version} is active")


@models.command()
def rollback(url: Url = LOCAL_URL, state: State = None) -> None:
    """Return to the model that served before this one."""
    console.print(f"Model {admin_client(url, state).rollback().version} is active")
