"""An export's items, users and links, and what was deleted or erased."""

from collections import defaultdict
from pathlib import Path
from typing import Any

import polars as pl

from recsieve.client import Client
from recsieve.exporting.parts import Parts, instants
from recsieve_shared.export import Manifest
from recsieve_shared.live import Change
from recsieve_shared.progress import Progress
from recsieve_shared.schemas.exports import Extent
from recsieve_shared.store.encoding import unpack_changes

_IDS = {"items": "item_id", "users": "user_id", "links": "user_id"}


class ChangeSpool:
    """Pages wait on disk until it is known what each column holds, and which rows were overtaken on the way."""

    def __init__(self, draft: Path) -> None:
        self.erased_meanwhile: dict[str, int] = {}  # from a tombstone to its change's number
        self._changed_meanwhile: dict[tuple[str, str], int] = {}
        self._draft = draft
        self._pages: list[Path] = []
        self._types: dict[str, dict[str, set[type]]] = {table: defaultdict(set) for table in _IDS}

    def download(self, client: Client, extent: Extent, progress: Progress) -> None:
        after = 0
        while changes := unpack_changes(page := client.fetch("/v1/export/changes", store=extent.store, after=after)):
            self._pages.append(self._draft / f"changes-{len(self._pages)}.page")
            self._pages[-1].write_bytes(page)
            for after, change in changes.items():
                self._note(after, change, meanwhile=after > extent.last_change)
            progress("Downloading changes", after / max(after, extent.last_change))

    def _note(self, number: int, change: Change, meanwhile: bool) -> None:
        if meanwhile:
            self._changed_meanwhile[change.table, change.key] = number
            if change.table == "erased":
                self.erased_meanwhile[change.key] = number
        for name, value in change.row.items():
            if value is not None:
                self._types[change.table][name].add(type(value))

    def write(self, manifest: Manifest) -> None:
        tables: dict[str, Parts] = {}
        for page in self._pages:
            rows = defaultdict(list)
            for number, change in unpack_changes(page.read_bytes()).items():
                if self._stands(number, change) and _needs_row(change, manifest):
                    rows[change.table].append(change.row)
            for table, own in rows.items():
                tables.setdefault(table, Parts(self._draft, table)).add(self._frame(table, own))
        manifest.rows |= {table: parts.join() for table, parts in tables.items()}

    def _stands(self, number: int, change: Change) -> bool:
        erasures = (self.erased_meanwhile.get(user, 0) for user in change.key.split("-"))
        return number >= max(self._changed_meanwhile.get((change.table, change.key), 0), *erasures)

    def _frame(self, table: str, rows: list[dict[str, Any]]) -> pl.DataFrame:
        names = sorted(self._types[table], key=lambda name: name != _IDS[table])
        return pl.DataFrame(
            [_column(name, self._types[table][name], [row.get(name) for row in rows]) for name in names]
        )


def _needs_row(change: Change, manifest: Manifest) -> bool:
    """Notes in the manifest whatever of the change a row can't say."""
    if change.table == "erased":
        manifest.erased.append(change.key)
        return False
    if change.deleted:
        manifest.deleted_items.append(change.row["item_id"])
        return False
    for name, value in change.row.items():
        if value is None and change.table != "links":
            manifest.cleared.setdefault(change.table, {}).setdefault(name, []).append(change.row[_IDS[change.table]])
    return True


def _column(name: str, types: set[type], cells: list[Any]) -> pl.Series:
    """Values that were put under different models may differ in kind. Then they become text."""
    if name == "embedding" and types == {list}:
        return pl.Series(name, [cell or None for cell in cells], pl.List(pl.Float64), strict=False)
    if list in types:
        return pl.Series(name, [None if cell is None else _words(cell) for cell in cells], pl.List(pl.String))
    if types == {bool}:
        return pl.Series(name, cells, pl.Boolean)
    if types <= {int, float}:
        numbers = pl.Series(name, cells, pl.Float64, strict=False)
        return instants(numbers) if name == "created_at" else numbers
    return pl.Series(name, [None if cell is None else str(cell) for cell in cells], pl.String)


def _words(cell: Any) -> list[str]:
    return [str(part) for part in cell if part is not None] if isinstance(cell, list) else str(cell).split("|")
