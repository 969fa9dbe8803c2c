"""The `recsieve` command."""

import sys

import typer

from recsieve_shared.errors import InputError

app = typer.Typer(
    help="From a file of events to ranked lists over HTTP.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)


def main() -> None:
    try:
        app()
    except InputError as error:
        sys.exit(f"recsieve: {error}")
