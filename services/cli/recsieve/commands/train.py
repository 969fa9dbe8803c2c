"""`recsieve train`"""

from pathlib import Path
from typing import Annotated

import typer

from recsieve.commands.data_options import DataOptions, split_names
from recsieve.commands.groups import grouped
from recsieve.commands.training_options import Rankers, TrainingOptions
from recsieve.tables import print_notes, print_quality, print_routes
from recsieve.terminal import console, progress_bars
from recsieve_shared.files import check_writable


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
