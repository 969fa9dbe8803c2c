"""Find items by their titles. There is no index to keep up: a search reads the titles, a slice at a time."""

import asyncio

import numpy as np

from recsieve_recall.known.attributes import Words
from recsieve_recall.known.catalogue import Catalogue
from recsieve_shared.vocabulary import Vocabulary

_TITLES_PER_TURN = 2000  # of the event loop: about a millisecond
_ITEMS_PER_TURN = 50_000
_ENOUGH = 1000  # matching titles, after which the reading stops


async def items_titled(catalogue: Catalogue, text: str) -> np.ndarray:
    """Items whose titles hold every word of the text, in any case."""
    column, words = catalogue.attributes.columns.get("title"), text.casefold().split()
    if not (isinstance(column, Words) and words):
        return np.empty(0, np.int64)
    titles = await _holding(column.words, words)
    matching = np.zeros(len(column.words) + 1, bool)  # the last stands for titles that are put meanwhile
    matching[titles] = True
    found = [np.empty(0, np.int64)]
    for first in range(0, len(column.codes) if titles else 0, _ITEMS_PER_TURN):
        starts, ends = column.codes.spans[first : first + _ITEMS_PER_TURN].T
        titled = np.flatnonzero(ends > starts)
        found.append(first + titled[matching.take(column.codes.values[starts[titled]], mode="clip")])
        await asyncio.sleep(0)
    return np.concatenate(found)


async def _holding(titles: Vocabulary, words: list[str]) -> list[int]:
    found: list[int] = []
    for first in range(0, len(titles), _TITLES_PER_TURN):
        matches = list(enumerate(_folded(titles, first, min(first + _TITLES_PER_TURN, len(titles))), first))
        for word in words:
            matches = [match for match in matches if word in match[1]]
        found += (number for number, _ in matches)
        if len(found) >= _ENOUGH:
            break
        await asyncio.sleep(0)
    return found


def _folded(titles: Vocabulary, first: int, end: int) -> list[str]:
    """Decoding a slice in one piece, with a byte that UTF-8 never has between titles, is several times faster."""
    if end > len(titles.index):  # some were added since training
        return [titles[number].casefold() for number in range(first, end)]
    starts = titles.starts[first : end + 1]
    joined = np.insert(titles.utf8[starts[0] : starts[-1]], starts[1:-1] - starts[0], 0xFF)
    return joined.tobytes().decode(errors="surrogateescape").casefold().split("\udcff")
