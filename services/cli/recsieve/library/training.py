"""`recsieve train`, as a function."""

from collections.abc import Mapping, Sequence
from contextlib import nullcontext
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Literal

from recsieve.commands.data_options import split_names
from recsieve.library.frames import Spool, Table
from recsieve.library.recommender import Config, Recommender, settings_of
from recsieve.terminal import progress_bars
from recsieve_shared.errors import InputError
from recsieve_shared.progress import silent
from recsieve_train.reading import Source
from recsieve_train.training import train_on


def train(
    data: Table | Sequence[Table],
    *,
    items: Table | None = None,
    users: Table | None = None,
    links: Table | None = None,
    ranker: str | Sequence[str] = "auto",
    repeats: bool = False,
    context: str | Sequence[str] = (),
    columns: Mapping[str, str] | None = None,
    config: Config = None,
    device: str = "auto",
    encoding: str = "utf-8",
    date_order: Literal["dmy", "mdy"] | None = None,
    decimal: Literal["point", "comma"] | None = None,
    header: str | Sequence[str] = (),
    progress: bool = False,
) -> Recommender:
    """Train on events: a file, a data folder, a polars or pandas frame, or a list of those.

    The other arguments are the options of `recsieve train`. `columns` is as in {"item_id": "StockCode"}, and `config`
    is a TOML file of settings, or the same as a dictionary.
    """
    if date_order not in (None, "dmy", "mdy") or decimal not in (None, "point", "comma"):
        raise InputError('date_order may be "dmy" or "mdy", and decimal "point" or "comma"')
    settings, parts = settings_of(config), data if isinstance(data, list | tuple) else [data]
    if not parts:
        raise InputError("there are no events; give a path or a frame")
    with (
        TemporaryDirectory(prefix="recsieve-") as folder,
        progress_bars() if progress else nullcontext(silent) as report,
    ):
        spool = Spool(Path(folder))
        source = Source(
            [spool.path_of(events, "events") for events in parts],
            items=None if items is None else spool.path_of(items, "items"),
            users=None if users is None else spool.path_of(users, "users"),
            links=None if links is None else spool.path_of(links, "links"),
            columns=columns or {},
            context=_names(context),
            encoding=encoding,
            date_order=date_order,
            decimal=decimal,
            header=_names(header),
        )
        try:
            training = train_on(source, settings, _names(ranker), repeats=repeats, device=device, progress=report)
        except InputError as error:
            raise InputError(spool.without_paths(str(error))) from None
        training.trained.save(artifact := Path(folder, "model.rsv"))
        return Recommender(artifact, settings, [spool.without_paths(note) for note in training.notes])


def _names(names: str | Sequence[str]) -> list[str]:
    return split_names(names) if isinstance(names, str) else list(names)
