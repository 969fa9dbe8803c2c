from datetime import UTC, datetime, timedelta

import numpy as np
import polars as pl
import pytest


@pytest.fixture(scope="session")
def clicks():
    """A table with every kind of column, and a signal in each."""
    random, rows = np.random.default_rng(0), 4000
    site, ad, hours = random.integers(0, 6, rows), random.integers(0, 60, rows), random.integers(0, 24 * 28, rows)
    price, member, sport = random.lognormal(3, 1, rows).round(2), random.random(rows) < 0.5, random.random(rows) < 0.3
    logit = 2 * (site % 2) + 2 * (ad % 2) - np.log(price) + 2 * sport + member + 2 * (hours % 24 < 8) - 1
    return pl.DataFrame(
        {
            "clicked": (random.random(rows) < 1 / (1 + np.exp(-logit))).astype(int),
            "site": pl.Series(["007", "7", "NA", "café", "a b", None]).gather(site),
            "ad_id": ad,
            "price": pl.Series(np.where(random.random(rows) < 0.05, np.nan, price), nan_to_null=True),
            "tags": [
                ["news", "sport"] if each else ["news"] if place % 3 else None for place, each in enumerate(sport)
            ],
            "member": member,
            "shown": [datetime(2025, 1, 1, tzinfo=UTC) + timedelta(hours=int(each)) for each in hours],
            "request": [f"r{place}" for place in range(rows)],
        }
    )


@pytest.fixture(scope="session")
def save(tmp_path_factory):
    """Writes a frame in the format that the name gives."""

    def write(frame, name):
        path = tmp_path_factory.mktemp("table") / name
        if name.endswith(".csv"):
            frame.with_columns(pl.col(pl.List(pl.String)).list.join("|")).write_csv(path)
        else:
            frame.write_parquet(path) if name.endswith(".parquet") else frame.write_ndjson(path)
        return path

    return write
