"""An order that needs no training."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from recsieve_shared.arrays import Floats
from recsieve_shared.rows import Rows


@dataclass(frozen=True)
class Prior:
    column: int  # of the item's numbers
    kind: Literal["prior"] = "prior"

    def logits(self, rows: Rows) -> Floats:
        """[C], for one list."""
        return np.arcsinh(rows.numbers[0, :, self.column])
