"""`recsieve evaluate`"""

from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from recsieve.commands import data_options as reading
from recsieve.tables import print_notes, print_quality
from recsieve.terminal import progress_bars


def evaluate(
    artifact: Annotated[Path, typer.Argument(help="What `recsieve train` wrote.")],
    events: Annotated[list[Path], typer.Argument(help="Events that came after the training data.")],
    k: Annotated[int, typer.Option("-k", "-n", min=1, max=1000, help="The length of each list.")] = 10,
    column: reading.Columns = None,
    encoding: reading.Encoding = "utf-8",
    date_order: reading.DateOrder = None,
    decimal: reading.Decimal = None,
    header: reading.Header = None,
) -> None:
    """Score an artifact on later events, beside the baselines."""
    from recsieve_train.later import evaluate_later
    from recsieve_train.reading import read_tables
    from recsieve_train.trained import Trained

    trained = Trained.load(artifact)
    source = reading.source(events, None, None, None, column, None, encoding, date_order, decimal, header)
    tables = read_tables(replace(source, context=list(trained.funnel.context.values), needs_context=False))
    with progress_bars() as progress:
        evaluation = evaluate_later(trained, tables.events, k, progress)
    print_notes(tables.notes)
    print_quality(evaluation, "users")
