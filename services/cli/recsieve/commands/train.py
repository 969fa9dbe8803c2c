"""`recsieve train`"""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from recsieve.commands.data_options import DataOptions, split_names
from recsieve.commands.groups import grouped
from recsieve.commands.training_options import Rankers, TrainingOptions
from recsieve.tables import print_notes, print_quality, print_routes
from recsieve.terminal import console, progress_bars
from recsieve_shared.files import check_writable

if TYPE_CHECKING:
    from recsieve_shared.progress import Progress
    from recsieve_shared.settings import Settings
    from recsieve_train.dataset import Dataset
    from recsieve_train.reading import Source


@grouped
def train(
    data: DataOptions,
    options: TrainingOptions,
    output: Annotated[Path, typer.Option("--output", "-o", help="The artifact to write.")] = Path("model.rsv"),
    ranker: Rankers = "auto",
) -> None:
    """Train a recommender on events, and print its held-out quality beside the baselines'."""
    from recsieve_shared.settings import load_settings
    from recsieve_train.training import train_on

    source, settings = data.source(), load_settings(options.config)
    check_writable(output, *source.inputs)
    with progress_bars() as progress:
        result = train_on(
            source,
            settings,
            split_names(ranker),
            repeats=bool(options.repeats),
            device=options.device,
            progress=progress,
        )
    version = result.trained.save(output)
    print_notes(result.notes)
    print_routes(result.routes)
    print_quality(result.trained.evaluation, "held-out users")
    console.print(f"\nWrote {output}: version {version}, {output.stat().st_size / 1e6:.1f} MB")


def read(
    source: "Source", config: Path | None, repeats: bool | None, progress: "Progress"
) -> tuple["Dataset", "Settings"]:
    from recsieve_shared.settings import load_settings
    from recsieve_train.dataset import Dataset
    from recsieve_train.reading import read_tables
    from recsieve_train.study import check_routes

    settings = load_settings(config)
    check_routes(settings.recall.routes)
    progress("Reading", 0)
    dataset = Dataset.of(read_tables(source), settings.events, repeats=bool(repeats), context=source.context)
    progress("Reading", 1)
    return dataset, settings


def check_output(output: Path, source: "Source") -> None:
    inputs: Sequence[Path | None] = [*source.paths, source.items, source.users, source.links]
    check_writable(output, *filter(None, inputs))
