"""`recsieve ctr train`, `predict` and `compare`"""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from recsieve.commands.data_options import SavedAs, split_names
from recsieve.commands.groups import grouped
from recsieve.commands.training_options import Config, Device, Rankers
from recsieve.terminal import console, print_table, progress_bars

if TYPE_CHECKING:
    from recsieve_shared.settings.ranker import RankerSettings
    from recsieve_train.ctr import Evaluation, Table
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


@dataclass(frozen=True, kw_only=True)
class TableFile(SavedAs):
    table: TablePath
    layout: Format = None

    def dialect(self) -> "Dialect":
        from recsieve_train.ctr import criteo_dialect
        from recsieve_train.reading import Dialect

        header = split_names(self.header)
        dialect = Dialect(encoding=self.encoding, date_order=self.date_order, decimal=self.decimal, header=header)
        return criteo_dialect(self.table, dialect) if self.layout else dialect


@dataclass(frozen=True, kw_only=True)
class Learning(TableFile):
    label: Label = "label"
    ignore: Ignore = None
    text: Text = None
    config: Config = None
    preset: Preset = None
    device: Device = "auto"

    def labelled(self) -> "Table":
        from recsieve_train.ctr import Table

        return Table(self.table, self.label, split_names(self.ignore), split_names(self.text), self.dialect())

    def settings(self) -> "RankerSettings":
        """What the user has set wins over the preset."""
        from recsieve_shared.settings import load_settings
        from recsieve_shared.settings.ranker import PAPER

        settings = load_settings(self.config).ranker
        return PAPER.model_copy(update=settings.model_dump(exclude_unset=True)) if self.preset else settings


@app.command()
@grouped
def train(
    learning: Learning,
    output: Annotated[Path, typer.Option("--output", "-o", help="The artifact to write.")],
    ranker: Rankers = "auto",
) -> None:
    """Train a click model, and write it as one artifact."""
    from recsieve_train.ctr import train_table

    table, names = learning.labelled(), split_names(ranker)
    with progress_bars() as progress:
        evaluation = train_table(table, output, names, learning.settings(), learning.device, progress)
    _print(evaluation, f"On the {evaluation.held_out_rows:,} rows that also decided when to stop")
    console.print(f"Wrote {output} with {', '.join(each.ranker for each in evaluation.results if each.kept)}")


@app.command()
@grouped
def predict(
    model: Annotated[Path, typer.Argument(help="An artifact of `ctr train`.")],
    file: TableFile,
    output: Annotated[Path, typer.Option("--output", "-o", help="The file to write: Parquet, or CSV if so named.")],
    ranker: Annotated[str | None, typer.Option(help="One of the artifact's rankers, in place of its first.")] = None,
) -> None:
    """Write a `score` column: each row's probability, in the table's order."""
    from recsieve_train.ctr import predict_table

    rows = predict_table(model, file.table, output, file.dialect(), ranker)
    console.print(f"Wrote {rows:,} scores to {output}")


@app.command()
@grouped
def compare(
    learning: Learning,
    ranker: Annotated[
        str | None, typer.Option(metavar="A,B", help=f"Rankers, or all. By default {_USUAL_RANKERS}, or the preset's.")
    ] = None,
) -> None:
    """Train rankers on 70% of a table, and show their AUC, log loss, speed and size on the rest."""
    from recsieve_train.ctr import compare_rankers

    table, names = learning.labelled(), split_names(ranker or (_PAPER_RANKERS if learning.preset else _USUAL_RANKERS))
    with progress_bars() as progress:
        evaluation = compare_rankers(table, names, learning.settings(), learning.device, progress)
    _print(evaluation, f"On {evaluation.held_out_rows:,} test rows")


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
