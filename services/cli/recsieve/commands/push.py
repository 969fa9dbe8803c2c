"""`recsieve push`"""

from pathlib import Path
from typing import Annotated

import typer

from recsieve.commands.service_options import LOCAL_URL, Force, State, Url, admin_client
from recsieve.terminal import console, progress_bars


def push(
    artifact: Annotated[Path, typer.Argument(metavar="ARTIFACT", help="A file from `recsieve train`.")],
    url: Url = LOCAL_URL,
    state: State = None,
    activate: Annotated[bool, typer.Option(help="Serve it at once, or only keep it for later.")] = True,
    force: Force = False,
) -> None:
    """Upload a model to a running service, and activate it."""
    client = admin_client(url, state)
    with progress_bars() as progress:
        outcome = client.push(artifact, activate=activate, force=force, progress=progress)
    console.print(f"Model {outcome.version} is {'active' if outcome.active else 'uploaded, and not active'}")
