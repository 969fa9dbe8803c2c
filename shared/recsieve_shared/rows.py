"""What a ranker reads: lists of candidates, with what belongs to the request stated once per list.

Shapes use L for lists, C for candidates in a list and H for places in a history. Serving has L = 1.
A labelled table is L lists of one candidate each, with an empty request side.
"""

from dataclasses import dataclass

from recsieve_shared.arrays import Floats, Ints

UNKNOWN = 0  # the code of a missing value, or of one that training never met
EMPTY = -1  # the code of an unused slot in a tag list or a history


@dataclass(frozen=True)
class Field:
    """A categorical input. Its codes run from 0 to size - 1; a larger one is a value newer than the model."""

    name: str
    size: int
    slots: int = 1  # columns of codes; a tag list has several, which are pooled
    ordered: bool = False  # codes from 1 up are the bins of a number, in order
    identity: bool = False  # the item's own id, which only rankers that attend over a history need


@dataclass(frozen=True)
class Side:
    """The inputs of a request, or of a candidate. The slots of the fields lie side by side, in this order."""

    numbers: tuple[str, ...] = ()
    fields: tuple[Field, ...] = ()

    @property
    def slots(self) -> int:
        return sum(field.slots for field in self.fields)


@dataclass(frozen=True)
class Schema:
    request: Side
    item: Side
    history: int = 0  # H, or 0 where rows have no history


@dataclass(frozen=True)
class Rows:
    """Numbers are finite, and otherwise raw: counts and scores of any scale, often heavy-tailed and mostly zero."""

    request_numbers: Floats  # [L, request.numbers]
    request_codes: Ints  # [L, request.slots]
    history: Ints  # [L, H, item.slots], the user's latest items, oldest first, after EMPTY places
    numbers: Floats  # [L, C, item.numbers]
    codes: Ints  # [L, C, item.slots]


@dataclass(frozen=True)
class Examples:
    """Labelled rows. Training lists keep their hits and a sample of the other candidates."""

    rows: Rows
    labels: Floats  # [L, C], 0 unless the user took the item; then 1, or in a list what the hit is worth to NDCG
    weights: Floats  # [L, C], how many candidates the row stands for: 1 for a hit, more if sampled, 0 for padding
