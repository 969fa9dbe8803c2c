"""The options of every command that reads data."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from recsieve_shared.errors import InputError

if TYPE_CHECKING:
    from recsieve_train.reading import Source


def _option(*names: str, help: str, metavar: str | None = None) -> Any:
    return typer.Option(*names, help=help, metavar=metavar, rich_help_panel="Reading")


Data = Annotated[
    list[Path],
    typer.Argument(
        metavar="DATA...", help="An events file, or a folder with events.* and any of items.*, users.* and links.*."
    ),
]
Items = Annotated[Path | None, _option("--items", help="The catalogue: item_id, and any attributes.")]
Users = Annotated[Path | None, _option("--users", help="What is known of users: user_id, and any attributes.")]
Links = Annotated[Path | None, _option("--links", help="Who follows whom: user_id, friend_id, and perhaps a weight.")]
Columns = Annotated[
    list[str] | None,
    _option(
        "--column", metavar="NAME=YOURS", help="A column's name in your file, as in item_id=StockCode. Repeatable."
    ),
]
Context = Annotated[
    str | None,
    _option(
        "--context", metavar="A,B", help="Columns of events that are known at request time; also hour and weekday."
    ),
]
Encoding = Annotated[str, _option("--encoding", help="The encoding of text files, such as cp1252 or utf-16.")]
DateOrder = Annotated[Literal["dmy", "mdy"] | None, _option("--date-order", help="How to read 03/04/2025.")]
Decimal = Annotated[Literal["point", "comma"] | None, _option("--decimal", help="The decimal mark: how to read 1,250.")]
Header = Annotated[
    str | None, _option("--header", metavar="A,B,C", help="The names of the columns, if the file has no header line.")
]


@dataclass(frozen=True, kw_only=True)
class SavedAs:
    """How files were saved."""

    encoding: Encoding = "utf-8"
    date_order: DateOrder = None
    decimal: Decimal = None
    header: Header = None


@dataclass(frozen=True, kw_only=True)
class FileOptions(SavedAs):
    column: Columns = None

    def source_of(self, paths: Sequence[Path]) -> "Source":
        from recsieve_train.reading import Source

        return Source(
            paths,
            columns=dict(map(_both_names, self.column or ())),
            encoding=self.encoding,
            date_order=self.date_order,
            decimal=self.decimal,
            header=split_names(self.header),
        )


@dataclass(frozen=True, kw_only=True)
class DataOptions(FileOptions):
    """All the tables to learn from."""

    paths: Data
    items: Items = None
    users: Users = None
    links: Links = None
    context: Context = None

    def source(self) -> "Source":
        context = list(dict.fromkeys(split_names(self.context)))
        return replace(
            self.source_of(self.paths), items=self.items, users=self.users, links=self.links, context=context
        )


def _both_names(pair: str) -> tuple[str, str]:
    ours, equals, theirs = pair.partition("=")
    if not equals:
        raise InputError(f"--column {pair}: give both names, as in --column item_id=StockCode")
    return ours.strip(), theirs.strip()


def split_names(joined: str | None) -> list[str]:
    return [name.strip() for name in (joined or "").split(",") if name.strip()]
