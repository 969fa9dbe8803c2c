"""Which column is which."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from recsieve_shared.columns import ITEM_SPELLINGS, name_key, tidy_name
from recsieve_shared.errors import InputError
from recsieve_train.reading.delimited import Wanted

# A column's other spellings, in ranks: the first rank with a match decides, and two matches in it are ambiguous.
_USER = ["visitorid customerid memberid clientid personid reviewerid uid", "user customer visitor username"]
_ITEM = [
    "movieid productid articleid contentid bookid songid trackid artistid videoid gameid iid sku asin isbn",
    "item product movie article",
]
_SPELLINGS = {
    "events": {
        "user_id": _USER,
        "item_id": _ITEM,
        "timestamp": ["eventtime eventtimestamp datetime ts unixtime unixreviewtime", "time date createdat eventdate"],
        "event": ["eventtype eventname", "action behavior behaviortype interaction interactiontype"],
        "rating": ["stars"],
        "event_id": [],
    },
    "items": {
        "item_id": [*_ITEM, "id"],
        **ITEM_SPELLINGS,
    },
    "users": {"user_id": [*_USER, "id"], "tags": ["interests"]},
    "links": {"user_id": [*_USER, "sourceid source"], "friend_id": ["friend targetid target"], "weight": []},
}
_NEEDED = {
    "events": ("user_id", "item_id"),
    "items": ("item_id",),
    "users": ("user_id",),
    "links": ("user_id", "friend_id"),
}


@dataclass(frozen=True)
class Naming:
    """How one table's columns are found. `stated` is what --column says."""

    table: str
    stated: Mapping[str, str]
    context: Sequence[str] = ()

    @property
    def needed(self) -> tuple[str, ...]:
        return _NEEDED[self.table]

    def wanted(self) -> Wanted:
        return [set().union(*self._ranks(name)) for name in self.needed]

    def match(self, path: Path, columns: Sequence[str]) -> dict[str, str]:
        """Our name -> the file's, for each column to keep. Items and users keep every attribute."""
        matched: dict[str, str] = {}
        # A column that the user has given a meaning takes no other.
        for name in sorted(_SPELLINGS[self.table], key=lambda name: self._stated(name) is None):
            if column := self._find(path, name, [column for column in columns if column not in matched.values()]):
                matched[name] = column
        for name in self.needed:
            if name not in matched:
                raise InputError(
                    f"{path}: has no {self._stated(name) or name} column among {listed(columns)}; name it with "
                    f"--column {name}=NAME" + (", or all with --header a,b,c" if self.table == "events" else "")
                )
        for name in self.context:
            if column := self._find(path, name, columns):
                matched[name] = column
        if self.table in ("items", "users"):
            for column in (column for column in columns if column not in matched.values()):
                name = tidy_name(column)
                if name in matched and name not in _SPELLINGS[self.table]:
                    raise InputError(f"{path}: {matched[name]!r} and {column!r} are the same name; rename one")
                if name and name not in _SPELLINGS[self.table]:
                    matched[name] = column
        return matched

    def _find(self, path: Path, name: str, columns: Sequence[str]) -> str | None:
        if (stated := self._stated(name)) in columns:
            return stated
        for keys in self._ranks(name):
            found = [column for column in columns if name_key(column) in keys]
            if len(found) > 1:
                raise InputError(
                    f"{path}: both {found[0]!r} and {found[1]!r} could be {name}; choose: --column {name}={found[0]}"
                )
            if found:
                return found[0]
        return None

    def _ranks(self, name: str) -> list[set[str]]:
        stated = self._stated(name)
        if stated == "":
            return []
        ranks = [name_key(stated or ""), name_key(name), *_SPELLINGS[self.table].get(name, [])]
        return [set(rank.split()) for rank in ranks]

    def _stated(self, name: str) -> str | None:
        return self.stated.get(f"{self.table}.{name}", self.stated.get(name))


def check_stated(stated: Mapping[str, str], context: Sequence[str]) -> None:
    """Refuse a --column or a --context that can't be meant."""
    known = {name for columns in _SPELLINGS.values() for name in columns}
    scoped = {f"{table}.{name}" for table, columns in _SPELLINGS.items() for name in columns}
    for name in stated:
        if name not in {*known, *scoped, *context}:
            raise InputError(f"--column {name}=...: the name before = must be one of {', '.join(sorted(known))}")
    for name in context:
        if name_key(name) in map(name_key, _SPELLINGS["events"]):
            raise InputError(f"--context {name}: that is part of the event itself, and isn't known beforehand")


def listed(columns: Sequence[str]) -> str:
    return ", ".join(repr(column[:40]) for column in columns[:12]) + ", ..." * (len(columns) > 12) or "none"
