"""`recsieve retrain`"""

import os
import shutil
import signal
import sys
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, nullcontext
from pathlib import Path
from typing import Annotated

import typer

from recsieve.commands.data_options import DataOptions, split_names
from recsieve.commands.groups import grouped
from recsieve.commands.service_options import LOCAL_URL, State, Url, admin_client
from recsieve.commands.training_options import TrainingOptions
from recsieve.tables import print_notes
from recsieve.terminal import console, progress_bars
from recsieve_shared.progress import silent
from recsieve_shared.state import locked

WORSE, ALREADY_RUNNING = 3, 4  # exit codes; 1 is an error, and 2 a mistake in the command line


@grouped
def retrain(
    data: DataOptions,
    options: TrainingOptions,
    url: Url = LOCAL_URL,
    state: State = None,
    ranker: Annotated[str | None, typer.Option(metavar="A,B", help="Other rankers than the active model's.")] = None,
    force: Annotated[bool, typer.Option("--force", help="Learn from every event, and push with no trial.")] = False,
) -> None:
    """Export, train on DATA and the export, and push the model unless it is worse than the active one.

    The active model's context, repeats, rankers and settings are kept unless others are given.
    Exits with 0 if it pushed or too little has happened, 3 if the model was worse, and 4 if it is already running.
    """
    from recsieve.renewal import renew
    from recsieve_shared.settings import load_settings
    from recsieve_train.retraining import Retraining

    source, client = data.source(), admin_client(url, state)
    context = None if data.context is None else source.context
    settings = load_settings(options.config)
    retraining = Retraining(source, settings, split_names(ranker) or None, context, options.repeats, options.device)
    with _sole_workspace(url) as folder, progress_bars() if console.is_terminal else nullcontext(silent) as progress:
        renewal = renew(client, retraining, folder, force=force, progress=progress)
    if console.is_terminal:
        print_notes(renewal.notes)
    console.print(renewal.summary)
    if renewal.worse:
        raise typer.Exit(WORSE)


@contextmanager
def _sole_workspace(url: str) -> Iterator[Path]:
    """A folder that is removed however the run ends, or by the next run if this one is killed outright."""
    from recsieve_shared.live import digest

    name, temporary = f"recsieve-retrain-{os.getuid()}-{digest(url.rstrip('/'))}", Path(tempfile.gettempdir())
    with ExitStack() as stack:
        try:
            stack.enter_context(locked(temporary / f"{name}.lock", wait=False))
        except BlockingIOError:
            print(f"recsieve: another retrain for {url} is still running", file=sys.stderr)
            raise typer.Exit(ALREADY_RUNNING) from None
        for left in temporary.glob(f"{name}-*"):
            shutil.rmtree(left, ignore_errors=True)
        before = signal.signal(signal.SIGTERM, lambda number, frame: sys.exit(128 + number))
        stack.callback(signal.signal, signal.SIGTERM, before)
        stack.callback(setattr, tempfile, "tempdir", tempfile.tempdir)
        tempfile.tempdir = stack.enter_context(tempfile.TemporaryDirectory(prefix=f"{name}-"))  # for training's too
        yield Path(tempfile.tempdir)
