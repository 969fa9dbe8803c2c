"""A trained network: its encoder, its tables, and its layers as an ONNX graph for one list."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

from recsieve_rank.scoring.encoder import Encoder
from recsieve_rank.scoring.tables import Inputs, Tables
from recsieve_shared.arrays import Bytes, Floats
from recsieve_shared.rows import Rows


@dataclass(frozen=True)
class Network:
    encoder: Encoder
    tables: Tables
    onnx: Bytes
    kind: Literal["network"] = "network"

    def __post_init__(self) -> None:
        encoder, tables = self.encoder, self.tables
        rows = encoder.request.size, encoder.item.size, encoder.item.size + encoder.buckets
        if (len(tables.request), len(tables.item), len(tables.wide)) != rows:
            raise ValueError("the embedding tables don't match their row maps")

    @cached_property
    def _graph(self) -> Callable[[Inputs[Floats]], Floats]:
        from recsieve_rank.scoring.graph import Graph  # ONNX takes half a second to import, and trees don't need it.

        return Graph(self.onnx.tobytes())

    def logits(self, rows: Rows) -> Floats:
        """[C], for one list."""
        encoded = self.encoder(rows)
        return self._graph(self.tables.gather(self.encoder, encoded, self.encoder.wide_rows(encoded)))
