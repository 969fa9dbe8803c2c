"""`recsieve compare`"""

import shlex
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated

import typer

from recsieve.commands.data_options import DataOptions, split_names
from recsieve.commands.groups import grouped
from recsieve.commands.training_options import TrainingOptions
from recsieve.tables import print_notes, print_routes
from recsieve.terminal import console, print_table, progress_bars
from recsieve_shared.files import check_writable, replacing


@grouped
def compare(
    call: typer.Context,
    data: DataOptions,
    options: TrainingOptions,
    output: Annotated[Path, typer.Option("--output", "-o", help="The report to write.")] = Path("report.html"),
    ranker: Annotated[str, typer.Option(metavar="A,B", help="The rankers to try, or all.")] = "auto,lr,fm,xdeepfm",
) -> None:
    """Put baselines, routes and rankers side by side on your data: quality, speed and size."""
    from recsieve_rank.registry import AUTO, RANKERS, check_names
    from recsieve_shared.settings import load_settings
    from recsieve_train.compare import comparison, report, table
    from recsieve_train.training import read_dataset

    source, settings = data.source(), load_settings(options.config)
    rankers = [AUTO, *RANKERS] if ranker == "all" else split_names(ranker)
    check_names(rankers)
    check_writable(output, *source.inputs)
    with progress_bars() as progress:
        dataset = read_dataset(source, settings, repeats=bool(options.repeats), progress=progress)
        found = comparison.compare(dataset, settings, rankers, device=options.device, progress=progress)

    paths = [str(path) for path in data.paths]
    winner = found.winner.name if found.winner.name in RANKERS else AUTO
    command = shlex.join(["recsieve", "train", *paths, *_flags(call), "--ranker", winner, "-o", "model.rsv"])
    with replacing(output) as file:
        file.write(report.report(found, ", ".join(paths), command).encode(errors="replace"))
    print_notes(found.notes)
    print_routes(found.routes)
    for title, names, rows in table.tables(found):
        print_table(title, names, rows, words=2)
    console.print(f"\nWrote {output}. To train the winner, {found.winner.name}:\n\n  {command}")


def _flags(call: typer.Context) -> Iterator[str]:
    """The flags that were given, and that `train` needs too."""
    for option in call.command.params:
        value = call.params[option.name or ""]
        if option.name in ("paths", "output", "ranker") or not value or value == option.default:
            continue
        for one in value if isinstance(value, list | tuple) else [value]:
            yield from option.opts[:1] if one is True else (option.opts[0], str(one))
