"""Which file holds which table."""

import re
from dataclasses import dataclass
from pathlib import Path

from recsieve_shared.errors import InputError

_FORMAT = r"\.(csv|tsv|tab|txt|dat|jsonl|ndjson|json|parquet|pq)(\.gz)?"

# Our own name comes first, and wins. The others are those of Personalize, MovieLens, RetailRocket and RecBole.
_FILE_NAMES = {
    "events": ["events", r"interactions|ratings|u\.data|.+\.inter"],
    "items": ["items", r"movies|u\.item|item_properties(_part\d)?|.+\.item"],
    "users": ["users", r"u\.user|.+\.user"],
    "links": ["links", r".+\.net"],
}


@dataclass(frozen=True)
class Files:
    events: list[Path]
    items: list[Path]
    users: list[Path]
    links: list[Path]


def find_files(data: Path) -> Files:
    """`data` is an events file, a folder of its parts, or a folder with a file or a subfolder for each table."""
    found = {table: _named(data, table) if data.is_dir() else [] for table in _FILE_NAMES}
    if not found["events"]:
        if any(found.values()):
            raise InputError(f"{data}: has no events file; name it events.csv, events.jsonl or events.parquet")
        return Files(parts(data), [], [], [])
    if found["events"][0].name.lower().startswith("ratings") and any(data.glob("movies.*")):
        found["links"] = []  # MovieLens's links.csv holds IMDb ids, not friends
    return Files(**{table: [part for path in paths for part in parts(path)] for table, paths in found.items()})


def parts(path: Path) -> list[Path]:
    """The file itself, or a folder's data files, with part-2 before part-10."""
    if not path.exists():
        raise InputError(f"{path}: no such file or folder")
    if not path.is_dir():
        return [path]
    found = [
        file
        for file in path.rglob("*")
        if re.search(_FORMAT + "$", file.name.lower())
        and file.is_file()
        and not any(name.startswith((".", "_", "~")) for name in file.relative_to(path).parts)
    ]
    if not found:
        raise InputError(f"{path}: holds no CSV, TSV, JSON Lines or Parquet file")
    return sorted(found, key=lambda file: re.sub(r"\d+", lambda digits: digits[0].zfill(20), str(file)))


def _named(folder: Path, table: str) -> list[Path]:
    try:
        entries = sorted(folder.iterdir())
    except OSError as error:
        raise InputError(f"{folder}: can't be read: {error.strerror}") from error
    for names in _FILE_NAMES[table]:
        found = [path for path in entries if re.fullmatch(rf"(?!\.)({names})({_FORMAT}|\.gz)?", path.name.lower())]
        if len(found) > 1 and not all("_part" in path.name for path in found):
            raise InputError(f"{folder}: both {found[0].name} and {found[1].name} could be the {table}; keep one there")
        if found:
            return found
    return []
