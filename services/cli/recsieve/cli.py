"""The `recsieve` command."""

import io
import sys

import typer

from recsieve.commands import (
    batch,
    check,
    compare,
    ctr,
    demo,
    evaluate,
    experiments,
    export,
    loadtest,
    models,
    push,
    retrain,
    serve,
    simulate,
    train,
)
from recsieve.torchrun import shared_fitting
from recsieve_shared.errors import InputError

app = typer.Typer(
    help="From a file of events to ranked lists over HTTP.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
for command in (
    demo.demo,
    simulate.simulate,
    check.check,
    train.train,
    compare.compare,
    evaluate.evaluate,
    batch.batch,
    serve.serve,
    push.push,
    export.export,
    retrain.retrain,
    loadtest.loadtest,
):
    app.command()(command)
app.add_typer(models.models, name="models")
app.add_typer(experiments.experiments, name="experiments")
app.add_typer(ctr.app, name="ctr")


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # an ASCII terminal can't show every title
    try:
        with shared_fitting():
            app()
    except InputError as error:
        sys.exit(f"recsieve: {error}")
