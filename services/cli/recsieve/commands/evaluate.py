"""`recsieve evaluate`"""

from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from recsieve.commands.data_options import FileOptions
from recsieve.commands.groups import grouped
from recsieve.tables import print_notes, print_quality
from recsieve.terminal import progress_bars
from recsieve_shared import limits


@grouped
def evaluate(
    artifact: Annotated[Path, typer.Argument(help="What `recsieve train` wrote.")],
    events: Annotated[list[Path], typer.Argument(help="Events that came after the training data.")],
    files: FileOptions,
    k: Annotated[int, typer.Option("-k", "-n", min=1, max=limits.PAGE, help="The length of each list.")] = 10,
) -> None:
    """Score an artifact on later events, beside the baselines."""
    from recsieve_train.later import evaluate_later, not_trained_on
    from recsieve_train.reading import read_tables
    from recsieve_train.trained import Trained

    trained = Trained.load(artifact)
    source = replace(files.source_of(events), context=list(trained.funnel.context.values), needs_context=False)
    tables = read_tables(source)
    with progress_bars() as progress:
        evaluation = evaluate_later(trained, not_trained_on(trained.funnel, tables), k, progress)
    print_notes(tables.notes)
    print_quality(evaluation, "users")
