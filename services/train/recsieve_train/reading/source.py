"""What to read, and what the user has said about how it was saved."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path


@dataclass(frozen=True, kw_only=True)
class Dialect:
    """What a file can't always say of itself."""

    encoding: str = "utf-8"
    date_order: str | None = None  # "dmy" or "mdy"
    decimal: str | None = None  # "point" or "comma"
    header: Sequence[str] = ()  # the names of the columns, for events or a labelled table without a header line
    empty_rows: bool = False  # whether a line of only separators is a row, whose every value is missing


@dataclass(frozen=True)
class Source(Dialect):
    paths: Sequence[Path]
    items: Path | None = None
    users: Path | None = None
    links: Path | None = None
    columns: Mapping[str, str] = field(default_factory=dict)  # "item_id" or "items.item_id" -> its name in the file
    context: Sequence[str] = ()
    needs_context: bool = True  # whether a context column that the events lack is an error

    @property
    def inputs(self) -> list[Path]:
        return [*self.paths, *filter(None, [self.items, self.users, self.links])]
