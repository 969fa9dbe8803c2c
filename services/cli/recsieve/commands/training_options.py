"""The options of every command that trains."""

from pathlib import Path
from typing import Annotated

import typer

Rankers = Annotated[
    str, typer.Option("--ranker", metavar="A,B", help="Of several, the first serves. auto keeps what wins held out.")
]
Repeats = Annotated[bool, typer.Option("--repeats", help="Recommend items that a user has had: groceries, music.")]
Config = Annotated[Path | None, typer.Option("--config", help="A TOML file of settings.")]
Device = Annotated[str, typer.Option("--device", help="Where networks train: auto, cpu, cuda or mps.")]
