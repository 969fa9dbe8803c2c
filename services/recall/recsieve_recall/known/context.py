"""A request's place, device or hour, as the codes that routes and rankers read."""

import time
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from recsieve_shared.arrays import Ints
from recsieve_shared.rows import UNKNOWN, Field
from recsieve_shared.vocabulary import Vocabulary

CALENDAR = {"hour": 24, "weekday": 7}


@dataclass(frozen=True)
class Context:
    """The context columns that training was told of. A request's other keys are ignored."""

    values: dict[str, Vocabulary]

    @property
    def fields(self) -> tuple[Field, ...]:
        return tuple(Field(name, len(values) + 1) for name, values in self.values.items())

    def codes(self, context: Mapping[str, object], timestamp: float | None) -> Ints:
        codes = []
        for name, values in self.values.items():
            value = context.get(name)
            if value is None and name in CALENDAR:
                value = int(calendar(name, np.float64(time.time() if timestamp is None else timestamp)))
            text = str(value).lower() if isinstance(value, bool) else str(value).strip()
            codes.append(UNKNOWN if value is None else values.number(text) + 1)
        return np.array(codes, np.int32)


def calendar(name: str, times: np.ndarray | np.float64) -> np.ndarray:
    """The hour, or the weekday from Monday as 0, in UTC."""
    return (times // 3600 % 24 if name == "hour" else (times // 86_400 + 3) % 7).astype(np.int32)  # type: ignore[return-value]
