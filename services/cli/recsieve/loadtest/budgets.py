"""Limits on a percentile of the delays, or of one stage's times."""

import re
from typing import NamedTuple, Self

from recsieve_shared.errors import InputError

OVERALL, LISTS, WRITES = "overall", "lists", "writes"

_NUMBER = r"[0-9]+(?:\.[0-9]+)?"
_BUDGET = re.compile(rf"(?:(\w+)[:.])?(?:p({_NUMBER})|max)=({_NUMBER})(us|ms|s)")
_MILLISECONDS = {"us": 0.001, "ms": 1, "s": 1000}


class Budget(NamedTuple):
    text: str
    part: str  # OVERALL, LISTS, WRITES or a stage
    percentile: float
    milliseconds: float

    @classmethod
    def read(cls, text: str) -> Self:
        found = _BUDGET.fullmatch(text.replace(" ", "").lower())
        if not found:
            raise InputError(f"--budget {text}: should be like p99=20ms, max=1s or, for one stage, rank:p99.9=800us")
        part, percentile, limit, unit = found.groups()
        if not 0 < float(percentile or 100) <= 100:
            raise InputError(f"--budget {text}: a percentile is above 0 and at most 100, such as p99.9")
        return cls(found[0], part or OVERALL, float(percentile or 100), float(limit) * _MILLISECONDS[unit])
