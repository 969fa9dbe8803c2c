"""What moved each item's score."""

import asyncio
import logging
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from recsieve_recall.live.passage import Passage, Round
from recsieve_recall.reasons import wording
from recsieve_shared.rows import Rows, Schema
from recsieve_shared.schemas.reasons import Effect

_MOST_EFFECTS = 5
_LEAST_CHANGE = 0.01  # as a share of the score

log = logging.getLogger("recsieve")


async def effects_on(passage: Passage, scored: Round, places: np.ndarray) -> list[list[Effect]]:
    """For the candidates at these places, the largest first. There are none without a ranker."""
    if scored.rows is None:
        return [[] for _ in places]
    rows = replace(scored.rows, numbers=scored.rows.numbers[:, places], codes=scored.rows.codes[:, places])
    ranked = scored.ranked[places]
    changes = {"bursts": scored.scores[places] - ranked}
    try:
        for cause, without in _each_left_out(passage.ranker.schema, rows):
            changes[cause] = ranked - await passage.rank(without)
            await asyncio.sleep(0)  # plain requests take their turns in between
    except Exception:
        log.exception("the ranker failed after it had scored a page, so the page lacks some effects")

    effects = []
    for score, row in zip(ranked.tolist(), np.array(list(changes.values())).T.tolist(), strict=True):
        largest = sorted(zip(changes, row, strict=True), key=lambda pair: -abs(pair[1]))[:_MOST_EFFECTS]
        effects.append(
            [wording.effect(cause, change) for cause, change in largest if abs(change) > _LEAST_CHANGE * score]
        )
    return effects


def _each_left_out(schema: Schema, rows: Rows) -> Iterator[tuple[str, Rows]]:
    """A number is named for its source, as in `itemcf.cosine_all`. A route that offers nothing gives zeros."""
    sources = np.array([name.partition(".")[0] for name in schema.item.numbers])
    for source in dict.fromkeys(sources.tolist()):
        if rows.numbers[..., sources == source].any():
            yield source, replace(rows, numbers=np.where(sources == source, np.float32(0), rows.numbers))
