"""`recsieve export`"""

from pathlib import Path
from typing import Annotated

import typer

from recsieve.commands.service_options import LOCAL_URL, State, Url, admin_client
from recsieve.terminal import console, progress_bars


def export(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="A new or empty folder.")],
    url: Url = LOCAL_URL,
    state: State = None,
) -> None:
    """Write a running service's events, items, users and links as a data folder of Parquet."""
    from recsieve.exporting import download_export

    with admin_client(url, state) as client, progress_bars() as progress:
        manifest = download_export(client, folder, progress)
    counts = manifest.rows | {"deleted items": len(manifest.deleted_items), "erased users": len(manifest.erased)}
    console.print(f"Wrote {folder}: {', '.join(f'{name} {count:,}' for name, count in counts.items())}")
    if manifest.missing_events:
        console.print(
            f"{manifest.missing_events:,} events are missing: their files have left the state folder's events/"
        )
