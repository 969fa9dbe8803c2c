"""One table's files as a typed frame."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import polars as pl

from recsieve_shared.columns import name_key
from recsieve_shared.errors import InputError
from recsieve_train.reading.account import Account, ColumnAccount
from recsieve_train.reading.attributes import stray_text
from recsieve_train.reading.batches import read_batches
from recsieve_train.reading.columns import may_be_amounts, to_column
from recsieve_train.reading.decimals import decimal_mark
from recsieve_train.reading.delimited import LINE
from recsieve_train.reading.names import Naming
from recsieve_train.reading.sheet import FILE, Sheet, stack
from recsieve_train.reading.source import Source
from recsieve_train.reading.times import to_times
from recsieve_train.reading.values import (
    is_list_of_nested,
    to_text,
)

Groups = Sequence[Sequence[Path]]  # a table's files in each DATA, which may write dates and numbers in its own way

_TOTAL = re.compile(r"(?i)(grand |sub)?(totals?|sum)\s*:?")


@dataclass
class _Heading:
    """What a table's files say of themselves."""

    forms: list[str] = field(default_factory=list)
    written: dict[str, str] = field(default_factory=dict)  # our name -> the file's
    unused: dict[str, None] = field(default_factory=dict)


class FrameReader:
    def __init__(self, source: Source) -> None:
        self.source = source
        self.notes: list[str] = []
        self.accounts: list[Account] = []
        self.keys_met: set[str] = set()  # of the files' columns that were used

    def read(
        self, table: str, groups: Groups, context: Sequence[str] = (), in_events: pl.Series | None = None
    ) -> list[pl.DataFrame]:
        """One typed frame for each group that has rows. `in_events` are the ids by which events refer to its rows."""
        naming = Naming(table, self.source.columns, context)
        frames = []
        for files in groups:
            sheet, heading = self._gather(files, naming)
            if in_events is not None and sheet.rows.height:
                sheet = self._without_total(sheet, in_events)
            if sheet.rows.is_empty():
                self.notes.append(f"{files[0]}: has no rows")
                continue
            # Rows of units or sums have no id, and must be gone before they can make a column text.
            frames.append(self._frame(Sheet(files, self._complete(sheet, sheet.rows, naming.needed)), heading, naming))
        return frames

    def _frame(self, sheet: Sheet, heading: _Heading, naming: Naming) -> pl.DataFrame:
        table, cells = naming.table, sheet.rows.drop(LINE, FILE)
        with sheet.naming_lines():
            amounts = [column for column in cells if may_be_amounts(table, column.name)]
            has_semicolons = any("semicolons" in form for form in heading.forms)
            mark = self.source.decimal or decimal_mark(amounts, has_semicolons=has_semicolons)
            typed = [to_column(table, column, replace(self.source, decimal=mark)) for column in cells]
        self.accounts.append(_account(table, sheet, heading, typed))
        for column in typed:
            if is_list_of_nested(cells[column.name]):
                self.notes.append(f"The {table}' {column.name} has lists or objects in its lists, and is left out")
            elif may_be_amounts(table, column.name):
                self.notes += stray_text(sheet, column)
        rows = pl.DataFrame(column for column in typed if column.count() or column.name in naming.needed)
        needed = [*naming.needed, *(["timestamp"] if table == "events" and "timestamp" in rows else [])]
        return self._complete(sheet, rows, needed)

    def _gather(self, files: Sequence[Path], naming: Naming) -> tuple[Sheet, _Heading]:
        dialect = self.source if naming.table == "events" else replace(self.source, header=())
        batches: list[pl.DataFrame] = []
        heading = _Heading()
        for place, path in enumerate(files):
            for batch in read_batches(path, dialect, naming.wanted(), heading.forms.append):
                if naming.table == "events" and "timestamp" not in naming.stated:
                    batch = _date_with_clock(batch)
                names = batch.drop(LINE).columns
                matched = naming.match(path, names)
                self.keys_met.update(map(name_key, matched.values()))
                heading.written |= matched
                heading.unused |= dict.fromkeys(name for name in names if name not in matched.values())
                if naming.table == "events" and "timestamp" not in {**matched, **naming.stated} and not batches:
                    self.notes += _overlooked_time(path, names, matched.values())
                columns = [batch[column].alias(name) for name, column in matched.items()]
                batches.append(batch.select(*columns, LINE).with_columns(pl.lit(place, pl.UInt32).alias(FILE)))
        rows = stack(batches) if batches else pl.DataFrame()
        if naming.table == "items" and {"timestamp", "property", "value"} <= set(rows.columns):
            rows = self._spread_properties(Sheet(files, rows))
        return Sheet(files, rows), heading

    def _without_total(self, sheet: Sheet, in_events: pl.Series) -> Sheet:
        """A spreadsheet's last row may sum its columns up. An id that an event uses is no such row."""
        last = sheet.rows[in_events.name][-1]
        if not isinstance(last, str) or not _TOTAL.fullmatch(last) or last in in_events:
            return sheet
        self.notes.append(f"{sheet.where(sheet.rows.height - 1)}: is a row of totals, and is left out")
        return Sheet(sheet.files, sheet.rows.head(-1))

    def _spread_properties(self, sheet: Sheet) -> pl.DataFrame:
        """RetailRocket has a row for each change of a property, and has hashed the names of all but these two."""
        with sheet.naming_lines():
            rows = sheet.rows.with_columns(to_times(sheet.rows["timestamp"], self.source))
        latest = {
            name: pl.col("value").filter(pl.col("property") == written).last()
            for name, written in [("tags", "categoryid"), ("available", "available")]
        }
        self.notes.append(f"{sheet.files[0]}: of the properties, only categoryid (as the tag) and available are used")
        in_order = rows.sort("timestamp", maintain_order=True)
        return in_order.group_by("item_id", maintain_order=True).agg(pl.last(LINE, FILE), **latest)

    def _complete(self, sheet: Sheet, rows: pl.DataFrame, needed: Sequence[str]) -> pl.DataFrame:
        """Real exports have rows without an id, such as guests' purchases. They are counted, and left out."""
        keep = pl.repeat(True, rows.height, eager=True)
        for name in needed:
            if (lacking := keep & rows[name].is_null()).any():
                first, keep = sheet.where(lacking.arg_true()[0]), keep & ~lacking
                if not keep.any():
                    raise InputError(f"{first}: has no {name}, and no other row is complete either")
                self.note(int(lacking.sum()), f"rows have no {name} and are left out; the first is {first}")
        return rows.filter(keep)

    def note(self, count: int, what: str) -> None:
        if count:
            self.notes.append(f"{count:,} {what}")


def _account(table: str, sheet: Sheet, heading: _Heading, typed: Sequence[pl.Series]) -> Account:
    columns = [ColumnAccount.of(heading.written.get(each.name, ""), sheet.rows[each.name], each) for each in typed]
    forms = list(dict.fromkeys(heading.forms))
    return Account(table, sheet.files, forms, sheet.rows.height, columns, list(heading.unused))


def _date_with_clock(batch: pl.DataFrame) -> pl.DataFrame:
    """Spreadsheets often have the date in one column and the time of day in the next."""
    named = {name_key(column.name): column for column in batch if column.name != LINE}
    if "date" in named and "time" in named and to_text(named["time"]).str.contains("^[0-9]{1,2}:").all():
        joined = to_text(named["date"]) + (" " + to_text(named["time"])).fill_null("")
        return batch.drop(named["time"].name).with_columns(joined)
    return batch


def _overlooked_time(path: Path, columns: Sequence[str], used: Collection[str]) -> list[str]:
    likely = [column for column in columns if column not in used and re.search("date|time", column.lower())]
    return [
        f"{path}: is read without times; if {name!r} has them, add --column timestamp={name}" for name in likely[:1]
    ]
