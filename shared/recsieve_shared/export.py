"""The manifest of a folder that `recsieve export` wrote: what its Parquet files can't say."""

from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ValidationError

from recsieve_shared.errors import InputError, first_cause

FORMAT_VERSION = 1
MANIFEST = "export.json"
EVENT_NUMBER = "event_number"  # the column with each event's place in the store
EVENT_RECEIVED = "event_received"  # and the one with when it arrived


class Manifest(BaseModel):
    format: int = FORMAT_VERSION
    store: str
    """The name of the store, within which events are numbered."""
    last_event: int
    """The export holds every event up to this number, but for those of erased users, and no later one."""
    rows: dict[str, int] = {}
    """How many rows each table has. Only `events` has a file even when it is empty."""
    context: list[str] = []
    """The columns of the events that were sent as context."""
    erased: list[str] = []
    """Tombstones of users to drop from all older data. Their rows in this export came after they were erased."""
    deleted_items: list[str] = []
    cleared: dict[Literal["items", "users"], dict[str, list[str]]] = {}
    """By table and column, the ids whose value was set to null. Any other null is a field that was never put."""
    missing_events: int = 0
    """Events that had left Redis, and whose files were no longer in the state folder."""


def read_manifest(folder: Path) -> Manifest | None:
    """None for anything but an export."""
    path = folder / MANIFEST
    if not path.is_file():
        return None
    try:
        manifest = Manifest.model_validate_json(path.read_bytes())
    except OSError as error:
        raise InputError(f"{path}: can't be read: {error.strerror}") from error
    except ValidationError as error:
        raise InputError(f"{path}: is damaged ({first_cause(error)}); export again") from error
    if manifest.format > FORMAT_VERSION:
        raise InputError(f"{path}: has the newer format {manifest.format}; upgrade recsieve to use it")
    return manifest
