"""What each user of a running experiment was served and took, as a SQLite file in the state folder.

Its callers hold a lock, and it is open only for one step and has no write-ahead log, so machines can share it.
Rows go in and come out as one JSON text, for the same reason as in the SQLite store.
"""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import astuple, dataclass, field
from pathlib import Path
from typing import NamedTuple

import orjson

from recsieve_shared import limits
from recsieve_shared.store.protocol import Position, StoreDown, newer_format

FORMAT_VERSION = 1
REMEMBERED_LISTS = 32  # of those that a user took something from

_ERASED = -1  # in the place of an arm
_CREATE = f"""
BEGIN;
CREATE TABLE users (user TEXT PRIMARY KEY, record TEXT) WITHOUT ROWID;
CREATE TABLE state AS SELECT '[[], []]' AS position_and_totals;
PRAGMA user_version = {FORMAT_VERSION};
COMMIT;
"""
_READ = "SELECT json_group_object(user, json(record)) FROM users WHERE user IN (SELECT value FROM json_each(?))"
_WRITE = "REPLACE INTO users SELECT key, value FROM json_each(?)"


@dataclass(slots=True)
class Totals:
    """Sums over an arm's users. A user's rate is the share of their lists that they took something from."""

    users: int = 0
    lists: int = 0
    taken: int = 0
    rates: float = 0
    squares: float = 0

    def __add__(self, other: "Totals") -> "Totals":
        counts = self.users + other.users, self.lists + other.lists, self.taken + other.taken
        return Totals(*counts, self.rates + other.rates, self.squares + other.squares)

    def count(self, lists: int, taken: int, times: int) -> None:
        """Adds a user, or with `times` of -1 takes one away. A list can be taken before it is noted as served."""
        if lists := max(lists, taken):
            self.users += times
            self.lists += times * lists
            self.taken += times * taken
            self.rates += times * taken / lists
            self.squares += times * (taken / lists) ** 2

    @property
    def mean(self) -> float:
        return min(max(self.rates / self.users, 0), 1)

    @property
    def variance(self) -> float:
        return max(self.squares / self.users - self.mean**2, 0)


@dataclass(slots=True)
class Entry:
    """What is new about one user."""

    arm: int = _ERASED
    served: int = 0
    taken: set[str] = field(default_factory=set)  # the lists' ids


class Record(NamedTuple):
    arm: int
    lists: int
    taken: int
    latest: list[str]  # the ids of the latest lists that were taken, in order

    def plus(self, entry: Entry) -> "Record":
        """A list from before those that are remembered may have been counted, so it isn't."""
        horizon = self.latest[0] if len(self.latest) == REMEMBERED_LISTS else ""
        new = [list_id for list_id in entry.taken if list_id > horizon and list_id not in self.latest]
        latest = sorted(self.latest + new)[-REMEMBERED_LISTS:]
        return Record(self.arm, self.lists + entry.served, self.taken + len(new), latest)


class Ledger:
    def __init__(self, path: Path, arms: int) -> None:
        self._path, self._arms = path, arms

    def read(self) -> tuple[Position, list[Totals]]:
        """How much of the store's log has been counted, and each arm's totals."""
        with self._opened() as file:
            return self._state(file)

    def add(self, entries: dict[str, Entry], position: Position) -> list[Totals]:
        """By tombstone. An entry without an arm erases its user, who is then never counted again."""
        with self._opened() as file:
            _, totals = self._state(file)
            known = orjson.loads(file.execute(_READ, (_text(list(entries)),)).fetchone()[0])
            has_room = sum(arm.users for arm in totals) < limits.EXPERIMENT_USERS
            records = {
                user: tuple(_updated(Record(*known.get(user, (entry.arm, 0, 0, []))), entry, totals))
                for user, entry in entries.items()
                if has_room or user in known
            }
            file.execute(_WRITE, (_text(records),))
            file.execute(
                "UPDATE state SET position_and_totals = ?", (_text([[*position], list(map(astuple, totals))]),)
            )
            return totals

    def _state(self, file: sqlite3.Connection) -> tuple[Position, list[Totals]]:
        position, totals = orjson.loads(file.execute("SELECT * FROM state").fetchone()[0])
        return Position(*position), [Totals(*arm) for arm in totals or [()] * self._arms]

    @contextmanager
    def _opened(self) -> Iterator[sqlite3.Connection]:
        try:
            with closing(sqlite3.connect(self._path)) as file, file:
                file.execute("PRAGMA secure_delete = ON")
                (found,) = file.execute("PRAGMA user_version").fetchone()
                if found > FORMAT_VERSION:
                    raise newer_format(found, self._path)
                if not found:
                    file.executescript(_CREATE)
                yield file
        except sqlite3.Error as error:
            raise StoreDown(f"{self._path}: {error}; if it is damaged, delete it to count afresh") from error


def _updated(record: Record, entry: Entry, totals: list[Totals]) -> Record:
    if record.arm != _ERASED:
        totals[record.arm].count(record.lists, record.taken, -1)
    if _ERASED in (record.arm, entry.arm):
        return Record(_ERASED, 0, 0, [])
    record = record.plus(entry)
    totals[record.arm].count(record.lists, record.taken, 1)
    return record


def _text(value: object) -> str:
    return orjson.dumps(value).decode()
