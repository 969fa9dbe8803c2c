"""A folder that `recsieve export` wrote. Its names and types are ours, so no flag on how files were saved applies."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import polars as pl

from recsieve_shared.errors import InputError
from recsieve_shared.export import Manifest, read_manifest
from recsieve_train.reading.account import Account, ColumnAccount
from recsieve_train.reading.batches import reading_as, with_plain_names
from recsieve_train.reading.tables import filled_columns


@dataclass(frozen=True)
class Export:
    folder: Path
    manifest: Manifest

    def rows(self, table: str) -> pl.DataFrame | None:
        """None if it has no rows."""
        if not (expected := self.manifest.rows.get(table)):
            return None
        with reading_as("Parquet", path := self._path(table)):
            rows = pl.read_parquet(path.absolute(), glob=False, hive_partitioning=False)
        if rows.height != expected:
            raise InputError(f"{path}: has {rows.height:,} rows, but {expected:,} were exported; export again")
        return filled_columns(with_plain_names(rows))

    def account(self, table: str, rows: pl.DataFrame) -> Account:
        form = f"exported from the store {self.manifest.store} at event {self.manifest.last_event:,}"
        columns = [ColumnAccount.of(column.name, column, column) for column in rows]
        return Account(table, [self._path(table)], [form], rows.height, columns)

    def _path(self, table: str) -> Path:
        return self.folder / f"{table}.parquet"


def open_exports(paths: Sequence[Path]) -> list[Export]:
    """Those of the paths that are exports: stores in the order named, and each store's oldest first."""
    exports = [Export(path, manifest) for path in paths if (manifest := read_manifest(path))]
    stores = [export.manifest.store for export in exports]
    return sorted(exports, key=lambda export: (stores.index(export.manifest.store), export.manifest.last_event))
