"""What is known about items or users, column by column: for `fields`, filters and features."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any, Literal

import numpy as np

from recsieve_recall.tables.ragged import Ragged
from recsieve_shared.arrays import Doubles, Flags, Ints, grown
from recsieve_shared.vocabulary import Vocabulary


@dataclass(eq=False)
class Words:
    """A column of text, or of lists of text."""

    kind: Literal["text", "list"]
    words: Vocabulary
    codes: Ragged  # each row's words

    def __post_init__(self) -> None:
        if self.codes.values.max(initial=-1) >= len(self.words):
            raise ValueError("a row holds a word that doesn't exist")

    def get(self, row: int) -> str | list[str] | None:
        words = [self.words[code] for code in self.codes[row].tolist()]
        return words if self.kind == "list" else next(iter(words), None)

    def put(self, row: int, value: Any) -> None:
        if self.kind == "list" and isinstance(value, str):
            value = value.split("|")
        parts = value if isinstance(value, list) else [value]
        words = dict.fromkeys(filter(None, (str(part).strip() for part in parts if part is not None)))
        self.codes.put(row, [self.words.add(word) for word in words])


@dataclass(eq=False)
class Numbers:
    """A column of numbers, of true and false, or of Unix times."""

    kind: Literal["number", "flag", "time"]
    values: Doubles
    present: Flags

    def __post_init__(self) -> None:
        if self.values.ndim != 1 or self.values.shape != self.present.shape:
            raise ValueError("the values and their presence don't match")

    def get(self, row: int) -> float | str | None:
        if not (0 <= row < len(self.present) and self.present[row]):
            return None
        value = float(self.values[row])
        if self.kind == "time":
            return datetime.fromtimestamp(value, UTC).isoformat().replace("+00:00", "Z")
        if self.kind == "flag":
            return bool(value)
        return int(value) if value.is_integer() and abs(value) < 2**53 else value

    def put(self, row: int, value: Any) -> None:
        """A value that is no number counts as missing: it may have been accepted when another model was active."""
        try:
            number = _unix_time(value) if self.kind == "time" else float(value)
        except (TypeError, ValueError, OverflowError, OSError):
            number = math.nan
        self.values, self.present = grown(self.values, row + 1), grown(self.present, row + 1)
        self.values[row], self.present[row] = (number, True) if math.isfinite(number) else (0, False)

    def at(self, rows: Ints) -> tuple[Doubles, Flags]:
        """The rows' values, and which of those are real."""
        present = self.present.take(rows, mode="clip") & (rows >= 0) & (rows < len(self.present))
        return self.values.take(rows, mode="clip"), present


Column = Words | Numbers


@dataclass(eq=False)
class Attributes:
    columns: dict[str, Column]

    def get(self, row: int, name: str) -> Any:
        """A JSON value, which is None if the row has none."""
        return self.columns[name].get(row) if name in self.columns else None

    def put(self, row: int, values: Mapping[str, Any]) -> None:
        """Set the fields given, and keep the rest. None clears a field."""
        for name, value in values.items():
            if name not in self.columns and value is not None:
                self.columns[name] = column_for(name, value)
            if name in self.columns:
                self.columns[name].put(row, value)


def column_for(name: str, value: Any) -> Column:
    if isinstance(value, int | float) and name not in ("title", "tags"):
        kind: Any = "time" if name == "created_at" else "flag" if isinstance(value, bool) else "number"
        return Numbers(kind, np.empty(0), np.empty(0, bool))
    kind = "list" if isinstance(value, list) or name == "tags" else "text"
    return Words(kind, Vocabulary.of([]), Ragged.of_lengths([], []))


def _unix_time(value: Any) -> float:
    moment = datetime.fromisoformat(value) if isinstance(value, str) else datetime.fromtimestamp(value, UTC)
    return moment.replace(tzinfo=moment.tzinfo or UTC).astimezone(UTC).timestamp()
