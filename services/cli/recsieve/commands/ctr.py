"""`recsieve ctr train`, `predict` and `compare`"""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from recsieve.commands.data_options import DateOrder, Decimal, Encoding, Header, split_names
from recsieve.commands.training_options import Config, Device, Rankers
from recsieve.terminal import console, print_table, progress_bars

if TYPE_CHECKING:
    from recsieve_shared.settings.ranker import RankerSettings
    from recsieve_train.ctr import Evaluation
    from recsieve_train.reading import Dialect

app = typer.Typer(help="Click models from any labelled table.", no_args_is_help=True)

TablePath = Annotated[Path, typer.Argument(metavar="TABLE", help="CSV, JSON Lines or Parquet, or a folder of parts.")]
Label = Annotated[str, typer.Option(metavar="COLUMN", help="The column to predict: 0 and 1, or false and true.")]
Ignore = Annotated[str | None, typer.Option(metavar="A,B", help="Columns not to learn from.")]
Text = Annotated[str | None, typer.Option(metavar="A,B", help="Columns of numbers that are codes, not amounts.")]
Format = Annotated[Literal["criteo"] | None, typer.Option("--format", help="Criteo's raw layout: tabs, no header.")]
Preset = Annotated[Literal["paper"] | None, typer.Option(help="The settings of the Atte-xDeepFM paper.")]

_USUAL_RANKERS = "lr,fm,gbdt,wide_deep,deepfm,xdeepfm"
_PAPER_RANKERS = "afm,nfm,deepfm,cin,xdeepfm,atte_cin,atte_xdeepfm"


@app.command()
def train(
    table: TablePath,
    output: Annotated[Path, typer.Option("--output", "-o", help="The artifact to write.")],
    label: Label = "label",
    ranker: Rankers = "auto",
    ignore: Ignore = None,
    text: Text = None,
    layout: Format = None,
    config: Config = None,
    preset: Preset = None,
    device: Device = "auto",
    encoding: Encoding = "utf-8",
    date_order: DateOrder = None,
    decimal: Decimal = None,
    header: Header = None,
) -> None:
    """Train a click model, and write it as one artifact."""
    from recsieve_train.ctr import Table, train_table

    dialect = _dialect(table, layout, encoding, date_order, decimal, header)
    labelled = Table(table, label, split_names(ignore), split_names(text), dialect)
    with progress_bars() as progress:
        evaluation = train_table(labelled, output, split_names(ranker), _settings(config, preset), device, progress)
    _print(evaluation, f"On the {evaluation.held_out_rows:,} rows that also decided when to stop")
    console.print(f"Wrote {output} with {', '.join(each.ranker for each in evaluation.results if each.kept)}")


@app.command()
def predict(
    model: Annotated[Path, typer.Argument(help="An artifact of `ctr train`.")],
    table: TablePath,
    output: Annotated[Path, typer.Option("--output", "-o", help="The file to write: Parquet, or CSV if so named.")],
    ranker: Annotated[str | None, typer.Option(help="One of the artifact's rankers, in place of its first.")] = None,
    layout: Format = None,
    encoding: Encoding = "utf-8",
    date_order: DateOrder = None,
    decimal: Decimal = None,
    header: Header = None,
) -> None:
    """Write a `score` column: each row's probability, in the table's order."""
    from recsieve_train.ctr import predict_table

    rows = predict_table(model, table, output, _dialect(table, layout, encoding, date_order, decimal, header), ranker)
    console.print(f"Wrote {rows:,} scores to {output}")


@app.command()
def compare(
    table: TablePath,
    label: Label = "label",
    ranker: Annotated[
        str | None, typer.Option(metavar="A,B", help=f"Rankers, or all. By default {_USUAL_RANKERS}, or the preset's.")
    ] = None,
    ignore: Ignore = None,
    text: Text = None,
    layout: Format = None,
    config: Config = None,
    preset: Preset = None,
    device: Device = "auto",
    encoding: Encoding = "utf-8",
    date_order: DateOrder = None,
    decimal: Decimal = None,
    header: Header = None,
) -> None:
    """Train rankers on 70% of a table, and show their AUC, log loss, speed and size on the rest."""
    from recsieve_train.ctr import Table, compare_rankers

    dialect = _dialect(table, layout, encoding, date_order, decimal, header)
    labelled = Table(table, label, split_names(ignore), split_names(text), dialect)
    names = split_names(ranker or (_PAPER_RANKERS if preset else _USUAL_RANKERS))
    with progress_bars() as progress:
        evaluation = compare_rankers(labelled, names, _settings(config, preset), device, progress)
    _print(evaluation, f"On {evaluation.held_out_rows:,} test rows")


def _dialect(
    table: Path, layout: str | None, encoding: str, date_order: str | None, decimal: str | None, header: str | None
) -> "Dialect":
    from recsieve_train.ctr import criteo_dialect
    from recsieve_train.reading import Dialect

    dialect = Dialect(encoding=encoding, date_order=date_order, decimal=decimal, header=split_names(header))
    return criteo_dialect(table, dialect) if layout else dialect


def _settings(config: Path | None, preset: str | None) -> "RankerSettings":
    """What the user has set wins over the preset."""
    from recsieve_shared.settings import load_settings
    from recsieve_shared.settings.ranker import PAPER

    settings = load_settings(config).ranker
    return PAPER.model_copy(update=settings.model_dump(exclude_unset=True)) if preset else settings


def _print(evaluation: "Evaluation", title: str) -> None:
    console.print(f"{evaluation.rows:,} rows, {evaluation.positives / evaluation.rows:.1%} of them positive")
    for kind, columns in evaluation.columns.items():
        console.print(f"  {kind}: {', '.join(columns)}")
    for note in evaluation.notes:
        console.print(note)
    rows = (
        [
            each.ranker,
            f"{each.auc:.4f}",
            f"{each.log_loss:.4f}",
            f"{each.training_seconds:.1f}",
            f"{each.scoring_microseconds:.1f}",
            f"{each.size_bytes / 1e6:.2f}",
        ]
        for each in evaluation.results
    )
    print_table(title, ["ranker", "AUC", "log loss", "training s", "scoring µs/row", "MB"], rows)
