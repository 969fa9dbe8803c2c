"""`recsieve train`"""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from recsieve.commands import data_options as reading
from recsieve.commands.training_options import Config, Device, Rankers, Repeats
from recsieve.tables import print_notes, print_quality, print_routes
from recsieve.terminal import console, progress_bars
from recsieve_shared.files import check_writable

if TYPE_CHECKING:
    from recsieve_shared.progress import Progress
    from recsieve_shared.settings import Settings
    from recsieve_train.dataset import Dataset
    from recsieve_train.reading import Source


def train(
    data: reading.Data,
    output: Annotated[Path, typer.Option("--output", "-o", help="The artifact to write.")] = Path("model.rsv"),
    ranker: Rankers = "auto",
    repeats: Repeats = False,
    config: Config = None,
    device: Device = "auto",
    items: reading.Items = None,
    users: reading.Users = None,
    links: reading.Links = None,
    column: reading.Columns = None,
    context: reading.Context = None,
    encoding: reading.Encoding = "utf-8",
    date_order: reading.DateOrder = None,
    decimal: reading.Decimal = None,
    header: reading.Header = None,
) -> None:
    """Train a recommender on events, and print its held-out quality beside the baselines'."""
    from recsieve_rank.registry import check_names
    from recsieve_train import training

    source = reading.source(data, items, users, links, column, context, encoding, date_order, decimal, header)
    rankers = reading.split_names(ranker)
    check_names(rankers)
    check_output(output, source)
    with progress_bars() as progress:
        dataset, settings = read(source, config, repeats, progress)
        result = training.train(dataset, settings, rankers, device=device, progress=progress)
    version = result.trained.save(output)
    print_notes(result.notes)
    print_routes(result.routes)
    print_quality(result.trained.evaluation, "held-out users")
    console.print(f"\nWrote {output}: version {version}, {output.stat().st_size / 1e6:.1f} MB")


def read(source: "Source", config: Path | None, repeats: bool, progress: "Progress") -> tuple["Dataset", "Settings"]:
    from recsieve_shared.settings import load_settings
    from recsieve_train.dataset import Dataset
    from recsieve_train.reading import read_tables
    from recsieve_train.study import check_routes

    settings = load_settings(config)
    check_routes(settings.recall.routes)
    progress("Reading", 0)
    dataset = Dataset.of(read_tables(source), settings.events, repeats=repeats, context=source.context)
    progress("Reading", 1)
    return dataset, settings


def check_output(output: Path, source: "Source") -> None:
    inputs: Sequence[Path | None] = [*source.paths, source.items, source.users, source.links]
    check_writable(output, *filter(None, inputs))
