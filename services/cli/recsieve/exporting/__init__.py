"""Download a running service's live state as a data folder."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import polars as pl
from pydantic import ValidationError

from recsieve.client import Client
from recsieve.exporting.changes import ChangeSpool
from recsieve.exporting.events import EventSpool
from recsieve_shared.errors import InputError
from recsieve_shared.export import FORMAT_VERSION, MANIFEST, Manifest
from recsieve_shared.progress import Progress, silent
from recsieve_shared.schemas.exports import Extent


def download_export(client: Client, folder: Path, progress: Progress = silent) -> Manifest:
    """`folder` is new or empty, and gets the whole export or nothing.

    The events end where the log did at the start. The changes are read after them and to their very end, so that they
    tell of every user who was erased while pages with their events were already here.
    """
    with _draft_in(folder) as draft:
        extent = _extent(client)
        events, changes = EventSpool(draft), ChangeSpool(draft)
        events.download(client, extent, progress)
        changes.download(client, extent, progress)

        manifest = Manifest(store=extent.store, last_event=extent.last_event)
        progress("Writing", 0)
        events.write(manifest, without=changes.erased_meanwhile)
        changes.write(manifest)
        (draft / MANIFEST).write_text(manifest.model_dump_json(indent=2), "utf-8")
        for name in (*(f"{table}.parquet" for table in manifest.rows if table != "events"), MANIFEST, "events.parquet"):
            with (draft / name).open("rb") as file:
                os.fsync(file.fileno())
            (draft / name).rename(folder / name)  # the events come last, since nothing reads a folder without them
        progress("Writing", 1)
    return manifest


def _extent(client: Client) -> Extent:
    try:
        extent = Extent.model_validate_json(client.fetch("/v1/export"))
    except ValidationError as error:
        raise InputError("that isn't how recsieve answers; check --url") from error
    if extent.format > FORMAT_VERSION:
        raise InputError(f"the service exports in the newer format {extent.format}; upgrade recsieve to read it")
    return extent


@contextmanager
def _draft_in(folder: Path) -> Iterator[Path]:
    """Inside the folder, which may be a mounted volume, and hidden, so that it is never read as data."""
    draft, is_new = folder / ".unfinished-export", not folder.exists()
    try:
        folder.mkdir(parents=True, exist_ok=True)
        if found := next(folder.iterdir(), None):
            raise InputError(f"{folder}: already holds {found.name}; name a new or empty folder")
        draft.mkdir()
        try:
            yield draft
        finally:
            shutil.rmtree(draft)
            if is_new:
                with suppress(OSError):  # it is empty only if the export failed
                    folder.rmdir()
    except FileExistsError as error:
        raise InputError(f"{error.filename}: is in the way; name a new or empty folder") from error
    except (OSError, pl.exceptions.ComputeError) as error:  # polars reports a full disk as either
        raise InputError(f"{folder}: can't be written: {getattr(error, 'strerror', None) or error}") from error
