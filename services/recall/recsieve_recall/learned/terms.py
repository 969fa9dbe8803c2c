"""What an item is about: its tags, its categories and the words of its title, weighted by TF-IDF."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Self

import numpy as np

from recsieve_recall.known.attributes import Attributes, Words
from recsieve_recall.known.traits import groups_rows
from recsieve_recall.tables.ragged import Ragged
from recsieve_shared.arrays import Floats, Ints, grown
from recsieve_shared.vocabulary import Vocabulary

KINDS = ("labels", "words")

_MOST_PER_KIND = 20
_WORD = re.compile(r"[\u3040-\u30ff\u3400-\u9fff]{1,2}|\w{2,}")  # Chinese and Japanese have no spaces


@dataclass(eq=False)
class Terms:
    sources: list[str]  # the attributes whose values are labels
    names: Vocabulary  # a label is `attribute=value`, and a word is itself
    rarity: Floats  # [terms, KINDS]; a term has a weight of one kind only
    of_items: Ragged  # weights: KINDS, each of length 1 within an item

    @classmethod
    @lru_cache(maxsize=1)  # every cut of the history has the same attributes
    def fit(cls, attributes: Attributes, items: int) -> Self:
        columns = attributes.columns.items()
        sources = [name for name, column in columns if isinstance(column, Words) and groups_rows(name, column)]
        sources = list(dict.fromkeys(["tags", *sources]))
        numbers: dict[str, int] = {}
        lengths, terms = np.zeros(items, np.int64), []
        for item in range(items if attributes.columns else 0):
            names = _names(attributes, sources, item)
            lengths[item] = len(names)
            terms += [numbers.setdefault(name, len(numbers)) for name in names]
        holders = np.bincount(np.array(terms, np.intp), minlength=len(numbers))
        rarity = _by_kind(
            list(numbers), np.log(1 + np.count_nonzero(lengths) / (holders + 1)) * np.where(holders > 1, 1, 0.3)
        )
        weights, owners = rarity[terms], np.arange(items).repeat(lengths)
        for kind in weights.T:
            kind /= np.sqrt(np.bincount(owners, kind**2, items) + 1e-20)[owners]
        return cls(sources, Vocabulary.of(numbers), rarity, Ragged.of_lengths(lengths, terms, weights))

    def labels(self, tags: Sequence[str]) -> Ints:
        return self.names.known(f"tags={tag.casefold()}" for tag in tags)

    def put(self, item: int, attributes: Attributes) -> None:
        names = _names(attributes, self.sources, item)
        terms = np.array([self.names.add(name) for name in names], np.int32)
        self.rarity = grown(self.rarity, len(self.names))
        new = ~self.rarity[terms].any(axis=1)
        self.rarity[terms[new]] = _by_kind(names, np.full(len(names), np.log(2 + len(self.of_items) / 3)))[new]
        weights = self.rarity[terms]
        self.of_items.put(item, terms, weights / (np.linalg.norm(weights, axis=0) + 1e-10))


def _names(attributes: Attributes, sources: list[str], item: int) -> list[str]:
    labels = []
    for source in sources:
        values = attributes.get(item, source) or []
        labels += [f"{source}={value.casefold()}" for value in ([values] if isinstance(values, str) else values)]
    words = _WORD.findall((attributes.get(item, "title") or "").casefold())
    return [*dict.fromkeys(labels[:_MOST_PER_KIND]), *dict.fromkeys(words[:_MOST_PER_KIND])]


def _by_kind(names: list[str], weights: np.ndarray) -> Floats:
    label = np.array(["=" in name for name in names], bool)
    return np.column_stack([weights * label, weights * ~label]).astype(np.float32)
