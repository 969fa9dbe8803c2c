"""Write a table of any size in little memory."""

from pathlib import Path

import polars as pl

_BYTES_PER_PART = 32 << 20


class Parts:
    """Frames gather into files, which become one Parquet file at the end."""

    def __init__(self, draft: Path, table: str) -> None:
        self._draft, self._table = draft, table
        self._frames: list[pl.DataFrame] = []
        self._paths: list[Path] = []
        self._held = 0.0

    def add(self, frame: pl.DataFrame) -> None:
        self._frames.append(frame)
        self._held += frame.estimated_size()
        if self._held >= _BYTES_PER_PART:
            self._spill()

    def join(self, keep: pl.Expr | None = None) -> int:
        """Returns how many rows were written. A column that some frames lack is null in them."""
        self._spill()
        path = self._draft / f"{self._table}.parquet"
        table = pl.concat([pl.scan_parquet(part, glob=False) for part in self._paths], how="diagonal")
        (table if keep is None else table.filter(keep)).sink_parquet(path)
        return pl.scan_parquet(path, glob=False).select(pl.len()).collect().item()

    def _spill(self) -> None:
        if self._frames:
            self._paths.append(self._draft / f"{self._table}-{len(self._paths)}.part")
            pl.concat(self._frames, how="diagonal").write_parquet(self._paths[-1], compression="lz4")
            self._frames, self._held = [], 0


def instants(seconds: pl.Series) -> pl.Series:
    return (seconds * 1e6).round().cast(pl.Int64).cast(pl.Datetime("us", "UTC"))
