"""`recsieve simulate`"""

from pathlib import Path
from typing import Annotated

import typer

from recsieve.terminal import console
from recsieve_shared import limits


def simulate(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="The data folder to write.")],
    users: Annotated[int, typer.Option(min=1, max=limits.SIMULATED_IDS, help="How many users the shop has.")] = 2000,
    items: Annotated[int, typer.Option(min=1, max=limits.SIMULATED_IDS, help="How many items it sells.")] = 1000,
    events: Annotated[int, typer.Option(min=1, max=limits.SIMULATED_EVENTS, help="How many events to write.")] = 50_000,
    seed: Annotated[int, typer.Option(min=0, help="The same seed gives the same files.")] = 0,
) -> None:
    """Write a made-up shop with tastes, trends, tags and friends in it."""
    import recsieve_train.simulate

    recsieve_train.simulate.simulate(folder, users, items, events, seed)
    console.print(f"Wrote {events:,} events by {users:,} users on {items:,} items to {folder}")
