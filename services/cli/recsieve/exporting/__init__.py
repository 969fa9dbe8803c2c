"""Download a running service's live state as a data folder."""

from pathlib import Path

from recsieve.client import Client
from recsieve_shared.export import Manifest
from recsieve_shared.progress import Progress, silent


def download_export(client: Client, folder: Path, progress: Progress = silent) -> Manifest:
    """`folder` is new or empty, and gets the whole export or nothing."""
    raise NotImplementedError
