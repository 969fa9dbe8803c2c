"""`recsieve serve`"""

from pathlib import Path
from typing import Annotated, Literal

import typer

from recsieve.terminal import console


def serve(
    artifact: Annotated[
        Path | None, typer.Argument(metavar="[ARTIFACT]", help="Activated only if it is new to this state.")
    ] = None,
    host: Annotated[str | None, typer.Option(help="The address to listen on.", show_default="127.0.0.1")] = None,
    port: Annotated[int | None, typer.Option(help="The port to listen on.", show_default="8000")] = None,
    state: Annotated[
        Path | None, typer.Option(help="The folder for keys, models and events.", show_default="recsieve-state")
    ] = None,
    workers: Annotated[int | None, typer.Option(help="Processes; at most one for each core.", show_default="1")] = None,
    redis: Annotated[str | None, typer.Option(metavar="URL", help="Keep live state in Redis, not in SQLite.")] = None,
    role: Annotated[
        Literal["all", "recall", "rank"] | None, typer.Option(help="Run one stage only.", show_default="all")
    ] = None,
    rank_url: Annotated[str | None, typer.Option(metavar="URL", help="The rank service, for --role recall.")] = None,
    config: Annotated[Path | None, typer.Option(envvar="RECSIEVE_CONFIG", help="Settings, as TOML.")] = None,
) -> None:
    """Serve lists over HTTP."""
    from recsieve import server
    from recsieve_shared.settings import load_settings

    settings = load_settings(
        config, host=host, port=port, state=state, workers=workers, redis=redis, role=role, rank_url=rank_url
    )

    def announce(url: str, _keys: object) -> None:
        console_too = "" if settings.role == "rank" else " and the console"
        console.print(f"Serving the API{console_too} on {url}; {url}/docs describes the endpoints")
        for holder, stated in (("api", settings.api_key), ("admin", settings.admin_key)):
            if stated is None:
                console.print(f"The {holder} key is in {settings.state / holder}.key")

    server.serve(settings, artifact, announce)
