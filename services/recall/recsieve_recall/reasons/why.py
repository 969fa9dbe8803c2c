"""The reasons for items that a request has scored."""

import asyncio
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from recsieve_recall.live.passage import Passage, Round
from recsieve_recall.pages.layout import Layout
from recsieve_recall.reasons import wording
from recsieve_recall.reasons.causes import Trial
from recsieve_recall.reasons.effects import effects_on
from recsieve_recall.reasons.suspects import Suspects
from recsieve_recall.reasons.trace import trace
from recsieve_shared.arrays import Ints
from recsieve_shared.schemas.lists import Candidate, Item
from recsieve_shared.schemas.reasons import Cause, Effect, Reason, Trace


class Why(NamedTuple):
    reasons: list[Reason]
    effects: list[Effect]


async def explain(shown: Sequence[Item | Candidate], passage: Passage, layout: Layout | None = None) -> Trace:
    """Add their reasons and effects to the items."""
    items = passage.funnel.catalogue.ids.numbers(item["item_id"] for item in shown)
    found = await why(items, passage, layout)
    for item, number in zip(shown, items.tolist(), strict=True):
        item["reasons"], item["effects"] = found.get(number) or Why([], [])
    return trace(passage, [list(item["routes"]) for item in shown])


async def why(items: Ints, passage: Passage, layout: Layout | None) -> dict[int, Why]:
    """Each item is explained by the last round that scored it, which is the one that placed it."""
    found: dict[int, Why] = {}
    for scored in reversed(passage.rounds):
        places = np.flatnonzero(np.isin(scored.candidates.items, np.setdiff1d(items, list(found))))
        if len(places):
            reasons, effects = await _reasons(passage, scored, places), await effects_on(passage, scored, places)
            for place, its_reasons, its_effects in zip(places.tolist(), reasons, effects, strict=True):
                item = int(scored.candidates.items[place])
                rules = _rules(layout, item, float(scored.scores[place])) if layout else []
                found[item] = Why(its_reasons, rules + its_effects)
    return found


async def _reasons(passage: Passage, scored: Round, places: np.ndarray) -> list[list[Reason]]:
    """One for each route that brought the item, the route that put it highest first."""
    items, picks = scored.candidates.items[places], scored.candidates.picks
    reasons: dict[int, list[Reason]] = {item: [] for item in items.tolist()}
    suspects = Suspects(passage.funnel, scored.query, items)
    for name, picked in picks.items():
        ranks = np.flatnonzero(np.isin(picked.items, items))
        if not len(ranks):
            continue
        trial = Trial(passage.funnel.routes[name], picked.items[ranks], scored.query, suspects.nobody)
        because: list[list[Cause]] = [[] for _ in ranks]
        for lineup in suspects.lineups:
            for causes, more in zip(because, trial.causes(lineup), strict=True):
                causes += (_as_told(passage, cause) for cause in more)
        for rank, causes in zip(ranks.tolist(), because, strict=True):
            causes.sort(key=lambda cause: -cause["share"])
            reasons[int(picked.items[rank])].append(wording.reason(name, rank + 1, causes))
        await asyncio.sleep(0)  # plain requests take their turns in between
    return [sorted(found, key=lambda reason: reason["place"]) for found in reasons.values()]


def _as_told(passage: Passage, cause: Cause) -> Cause:
    """A friend's id would tell one person what another took, and answers to the API key are often passed on."""
    if cause["kind"] == "friend" and not passage.names_friends:
        cause["value"] = None
    if cause["kind"] == "item":
        catalogue = passage.funnel.catalogue
        item = catalogue.ids.number(str(cause["value"]))
        if item in catalogue.deleted:
            cause["value"] = None
        elif title := catalogue.attributes.get(item, "title"):
            cause["title"] = str(title)
    return cause


def _rules(layout: Layout, item: int, score: float) -> list[Effect]:
    if position := layout.pinned_to(item):
        return [wording.pin(position)]
    factor = layout.boost_of(item)
    return [] if factor == 1 else [wording.boost(score, factor)]
