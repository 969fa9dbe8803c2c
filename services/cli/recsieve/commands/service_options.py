"""The options of every command that talks to a running service."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from recsieve_shared.errors import InputError

if TYPE_CHECKING:
    from recsieve.client import Client

LOCAL_URL = "http://127.0.0.1:8000"

Url = Annotated[str, typer.Option("--url", envvar="RECSIEVE_URL", help="The service's address.")]
State = Annotated[
    Path | None,
    typer.Option("--state", help="The service's state folder, for its admin key if RECSIEVE_ADMIN_KEY isn't set."),
]
Force = Annotated[bool, typer.Option("--force", help="Activate it even if it is plainly worse than the active model.")]


def admin_client(url: str, state: Path | None) -> "Client":
    from recsieve.client import Client
    from recsieve_shared.keys import find_key
    from recsieve_shared.settings import load_settings

    settings = load_settings(state=state)
    key = find_key(settings, "admin")
    if key is None:
        raise InputError(f"there is no admin key in {settings.state}; set RECSIEVE_ADMIN_KEY, or name a --state folder")
    return Client(url, key)
