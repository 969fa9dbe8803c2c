"""A made-up shop, with a signal in it for every route to find.

Items sit on shelves, and users in circles of friends. Each event starts from one motive: the user's own taste, their
circle's, their age and gender, the country or device, or the week's craze. The motive picks a shelf, and the shelf an
item. Some events instead follow on from the user's previous item, take a friend's, or a new arrival.
"""

from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

import numpy as np
import polars as pl

from recsieve_shared.errors import InputError
from recsieve_shared.files import replacing

_START = int(datetime(2025, 1, 1, tzinfo=UTC).timestamp())
_DAY = 86_400
_SPAN = 120 * _DAY
_CIRCLE = 6  # users

_GOODS = {
    "Kitchen": ["Kettle", "Skillet", "Teapot", "Knife"],
    "Outdoors": ["Tent", "Backpack", "Lantern", "Hammock"],
    "Clothing": ["Jacket", "Scarf", "Sweater", "Boots"],
    "Home": ["Lamp", "Rug", "Vase", "Blanket"],
    "Audio": ["Headphones", "Speaker", "Turntable", "Radio"],
    "Office": ["Notebook", "Pen", "Desk", "Chair"],
    "Garden": ["Planter", "Shears", "Bench", "Trowel"],
    "Sport": ["Racket", "Helmet", "Skates", "Bottle"],
}
_STYLES = ["Classic", "Modern", "Rustic", "Compact", "Deluxe", "Vintage"]
_COLOURS = ["Amber", "Black", "Blue", "Copper", "Green", "Grey", "Red", "White"]
_BRANDS = ["Alder", "Birch", "Cedar", "Elm", "Fir", "Hazel", "Larch", "Maple", "Oak", "Pine", "Rowan", "Willow"]
_REGIONS = ["north", "south", "east", "west"]
_COUNTRIES = ["US", "GB", "DE", "FR", "BR", "JP"]
_DEVICES = ["mobile", "desktop", "tablet"]
_KINDS = {"view": 0.72, "cart": 0.12, "purchase": 0.08, "impression": 0.07, "dislike": 0.01}
_MOTIVES = {
    "taste": 0.44,
    "circle": 0.15,
    "profile": 0.12,
    "region": 0.04,
    "country": 0.07,
    "device": 0.08,
    "craze": 0.1,
}


@dataclass(frozen=True)
class _Shop:
    """Item i is on shelf i % shelves, and lower numbers are older and more popular."""

    shelves: int
    created: np.ndarray  # [items], seconds after the start, rising; negative for the opening stock

    def pick(self, shelf: np.ndarray, seconds: np.ndarray, random: np.random.Generator) -> np.ndarray:
        """An item of each shelf that is on sale by then, with a heavy tail."""
        on_sale = np.searchsorted(self.created, seconds, side="right")
        depth = (on_sale - shelf - 1) // self.shelves + 1
        place = (depth * random.random(len(shelf)) ** 2.5).astype(np.int64)
        return shelf + self.shelves * np.where(random.random(len(shelf)) < 0.12, depth - 1 - place // 4, place)


def simulate(folder: Path, users: int, items: int, events: int, seed: int = 0) -> None:
    """Write events, items, users and links as Parquet. Files that another run wrote are replaced, and no others."""
    paths = {name: folder / f"{name}.parquet" for name in ("events", "items", "users", "links")}
    _prepare(folder, paths)
    random = np.random.default_rng(seed)
    arrivals = np.sort(random.integers(0, _SPAN, items // 4))
    opening_stock = np.sort(random.integers(-365 * _DAY, 0, items - len(arrivals)))
    shop = _Shop(max(1, int(items**0.5 / 1.25)), np.concatenate([opening_stock, arrivals]))
    people = _users(users, random)
    tables = {
        "events": _events(shop, people, events, random),
        "items": _items(shop, random),
        "users": people,
        "links": _links(users, random),
    }
    for name, table in tables.items():
        with replacing(paths[name]) as file:
            table.write_parquet(file, metadata={"simulated": "recsieve"})


def _prepare(folder: Path, paths: dict[str, Path]) -> None:
    try:
        folder.mkdir(parents=True, exist_ok=True)
        for file in (file for name in paths for file in folder.glob(f"{name}.*")):
            if file not in paths.values() or "simulated" not in pl.read_parquet_metadata(file):
                raise InputError(f"{file}: is data that wasn't simulated; choose another folder")
    except (OSError, pl.exceptions.PolarsError) as error:
        raise InputError(f"{folder}: can't be written to: {error}") from error


def _users(count: int, random: np.random.Generator) -> pl.DataFrame:
    return pl.DataFrame(
        {
            "user_id": _ids(np.arange(count)),
            "age": random.triangular(16, 30, 76, count).astype(np.int64),
            "gender": _words(["female", "male"], random.integers(0, 2, count)),
            "region": _words(_REGIONS, random.integers(0, len(_REGIONS), count)),
        }
    )


def _items(shop: _Shop, random: np.random.Generator) -> pl.DataFrame:
    count = len(shop.created)
    shelf = np.arange(count) % shop.shelves
    department = shelf % len(_GOODS)
    goods = _words([name for names in _GOODS.values() for name in names], 4 * department + shelf // len(_GOODS) % 4)
    style = _words(_STYLES, np.where(random.random(count) < 0.7, shelf // 32 + shelf, random.integers(0, 6, count)))
    brand = _words(_BRANDS, shelf + random.integers(0, 3, count))
    colour = _words(_COLOURS, random.integers(0, len(_COLOURS), count))
    return pl.select(
        item_id=_ids(np.arange(count)),
        title=pl.concat_str(brand, style, colour, goods, separator=" "),
        tags=pl.concat_list(_words(list(_GOODS), department), goods, style),
        brand=brand,
        price=pl.Series(np.round(np.ceil(random.lognormal(2.6 + 0.2 * (shelf % 7), 0.5)) - 0.01, 2)),
        created_at=_instants(shop.created),
    )


def _links(users: int, random: np.random.Generator) -> pl.DataFrame:
    user = np.repeat(np.arange(users), 3)
    friend = np.minimum(user - user % _CIRCLE + random.integers(0, _CIRCLE, len(user)), users - 1)
    both_ways = pl.DataFrame({"user_id": _ids(np.r_[user, friend]), "friend_id": _ids(np.r_[friend, user])})
    return both_ways.filter(pl.col("user_id") != pl.col("friend_id")).unique(maintain_order=True)


def _events(shop: _Shop, people: pl.DataFrame, count: int, random: np.random.Generator) -> pl.DataFrame:
    user, seconds, continues = _visits(people.height, count, random)
    country = (len(_COUNTRIES) * random.random(people.height) ** 2).astype(np.int64)[user]
    device = (len(_DEVICES) * random.random(people.height) ** 2).astype(np.int64)[user]
    device = np.where(random.random(count) < 0.8, device, random.integers(0, len(_DEVICES), count))
    groups = {
        "taste": 3 * user + (3 * random.random(count) ** 2).astype(np.int64),
        "circle": user // _CIRCLE,
        "profile": (people["age"] // 15 * 2 + (people["gender"] == "male")).to_numpy()[user],
        "region": (people["region"].rank("dense") - 1).to_numpy()[user],
        "country": country,
        "device": device,
        "craze": seconds // (7 * _DAY),
    }
    motive = random.choice(len(_MOTIVES), count, p=list(_MOTIVES.values()))
    shelf = np.zeros(count, np.int64)
    for number, name in enumerate(_MOTIVES):
        favourites = random.integers(0, shop.shelves, int(groups[name].max()) + 1)
        shelf[motive == number] = favourites[groups[name][motive == number]]
    kind = random.choice(len(_KINDS), count, p=list(_KINDS.values()))
    unwanted = kind >= list(_KINDS).index("impression")
    shelf[unwanted] = random.integers(0, shop.shelves, unwanted.sum())
    item = shop.pick(shelf, seconds, random)

    # Each item leads on to the next of its shelf, as a tent does to its pegs.
    follows = continues & ~unwanted & (random.random(count) < 0.3)
    places = np.arange(count)
    leader = np.maximum.accumulate(np.where(follows, 0, places))
    sequel = item[leader] + shop.shelves * (places - leader)
    item = np.where(sequel < np.searchsorted(shop.created, seconds, side="right"), sequel, item)

    # Word of mouth: a user takes what someone in their circle took a few events before.
    by_circle = np.argsort(groups["circle"] * 2 * _SPAN + seconds)
    teller = np.empty(count, np.int64)
    teller[by_circle] = by_circle[np.maximum(places - random.geometric(0.05, count), 0)]
    told = (groups["circle"][teller] == groups["circle"]) & (user[teller] != user) & ~unwanted & ~unwanted[teller]
    item = np.where(told & (random.random(count) < 0.4), item[teller], item)

    order = np.argsort(seconds, kind="stable")
    return pl.DataFrame(
        {
            "user_id": _ids(user[order]),
            "item_id": _ids(item[order]),
            "timestamp": _instants(seconds[order]),
            "event": _words(list(_KINDS), kind[order]),
            "device": _words(_DEVICES, device[order]),
            "country": _words(_COUNTRIES, country[order]),
        }
    )


def _visits(users: int, events: int, random: np.random.Generator) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each event's user and time, and whether it continues a visit. A fifth of the users join along the way."""
    continues = random.random(events) < 0.7
    continues[0] = False
    visit = np.cumsum(~continues) - 1
    activity = random.lognormal(0, 1, users)
    visitor = random.choice(users, visit[-1] + 1, p=activity / activity.sum())
    joined = np.where(random.random(users) < 0.2, random.integers(0, _SPAN, users), 0)
    arrival = random.integers(joined[visitor], _SPAN)
    step = np.arange(events) - np.flatnonzero(~continues)[visit]
    return visitor[visit], arrival[visit] + 60 * step + random.integers(0, 50, events), continues


def _ids(numbers: np.ndarray) -> pl.Series:
    return pl.Series(numbers + 1).cast(pl.String)


def _words(words: list[str], numbers: np.ndarray) -> pl.Series:
    return pl.Series(words).gather(numbers % len(words))


def _instants(seconds: np.ndarray) -> pl.Series:
    return pl.Series((_START + seconds) * 1_000_000).cast(pl.Datetime("us", "UTC"))
