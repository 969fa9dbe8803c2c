"""The options of every command that trains."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

import typer

Rankers = Annotated[
    str, typer.Option("--ranker", metavar="A,B", help="Of several, the first serves. auto keeps what wins held out.")
]
Repeats = Annotated[
    bool | None,
    typer.Option("--repeats/--no-repeats", help="Recommend items that a user has had: groceries, music."),
]
Config = Annotated[Path | None, typer.Option("--config", help="A TOML file of settings.")]
Device = Annotated[str, typer.Option("--device", help="Where networks train: auto, cpu, cuda or mps.")]


@dataclass(frozen=True, kw_only=True)
class TrainingOptions:
    repeats: Repeats = None
    config: Config = None
    device: Device = "auto"
