"""`recsieve compare`"""

import shlex
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated

import typer

from recsieve.commands import data_options as reading
from recsieve.commands.train import check_output, read
from recsieve.commands.training_options import Config, Device, Repeats
from recsieve.tables import print_notes, print_routes
from recsieve.terminal import console, print_table, progress_bars
from recsieve_shared.files import replacing


def compare(
    call: typer.Context,
    data: reading.Data,
    output: Annotated[Path, typer.Option("--output", "-o", help="The report to write.")] = Path("report.html"),
    ranker: Annotated[str, typer.Option(metavar="A,B", help="The rankers to try, or all.")] = "auto,lr,fm,xdeepfm",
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
    """Put baselines, routes and rankers side by side on your data: quality, speed and size."""
    from recsieve_rank.registry import AUTO, RANKERS, check_names
    from recsieve_train.compare import comparison, report, table

    source = reading.source(data, items, users, links, column, context, encoding, date_order, decimal, header)
    rankers = [AUTO, *RANKERS] if ranker == "all" else reading.split_names(ranker)
    check_names(rankers)
    check_output(output, source)
    with progress_bars() as progress:
        dataset, settings = read(source, config, repeats, progress)
        found = comparison.compare(dataset, settings, rankers, device=device, progress=progress)

    winner = found.winner.name if found.winner.name in RANKERS else AUTO
    command = shlex.join(["recsieve", "train", *map(str, data), *_flags(call), "--ranker", winner, "-o", "model.rsv"])
    with replacing(output) as file:
        file.write(report.report(found, ", ".join(map(str, data)), command).encode(errors="replace"))
    print_notes(found.notes)
    print_routes(found.routes)
    for title, names, rows in table.tables(found):
        print_table(title, names, rows, words=2)
    console.print(f"\nWrote {output}. To train the winner, {found.winner.name}:\n\n  {command}")


def _flags(call: typer.Context) -> Iterator[str]:
    """The flags that were given, and that `train` needs too."""
    for option in call.command.params:
        value = call.params[option.name or ""]
        if option.name in ("data", "output", "ranker") or not value or value == option.default:
            continue
        for one in value if isinstance(value, list | tuple) else [value]:
            yield from option.opts[:1] if one is True else (option.opts[0], str(one))
