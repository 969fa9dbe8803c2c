"""The `recsieve` command."""

import sys

import typer

from recsieve.commands import batch, compare, ctr, demo, evaluate, loadtest, models, push, serve, simulate, train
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
    train.train,
    compare.compare,
    evaluate.evaluate,
    batch.batch,
    serve.serve,
    push.push,
    loadtest.loadtest,
):
    app.command()(command)
app.add_typer(models.models, name="models")
app.add_typer(ctr.app, name="ctr")


def main() -> None:
    try:
        app()
    except InputError as error:
        sys.exit(f"recsieve: {error}")
