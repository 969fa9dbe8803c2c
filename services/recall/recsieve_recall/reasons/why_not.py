"""The stage that dropped an item from a page."""

from typing import NamedTuple

import numpy as np
import orjson

from recsieve_recall.live.passage import Passage
from recsieve_recall.live.selection import Selection
from recsieve_recall.pages.layout import Layout
from recsieve_recall.reasons.why import Why, why
from recsieve_recall.reasons.wording import ordinal
from recsieve_shared.schemas.lists import Verdict, WhyNotRequest
from recsieve_shared.schemas.reasons import Outcome
from recsieve_shared.vocabulary import MISSING


class _Fate(NamedTuple):
    outcome: Outcome
    text: str
    rank: int | None = None
    score: float | None = None


async def verdict(request: WhyNotRequest, passage: Passage, selection: Selection, layout: Layout) -> Verdict:
    """After the request has filled its page."""
    item = passage.funnel.catalogue.ids.number(request.item_id)
    fate = (
        _in_catalogue(item, passage)
        or _at_gate(item, request, passage, selection)
        or await _in_funnel(item, request.n, passage, layout)
    )
    reasons, effects = (await why(np.array([item], np.int32), passage, layout)).get(item) or Why([], [])
    outcome, text, rank, score = fate
    return {
        **passage.stamp(),
        "item_id": request.item_id,
        "outcome": outcome,
        "text": text,
        "rank": rank,
        "score": score,
        "reasons": reasons,
        "effects": effects,
    }


def _in_catalogue(item: int, passage: Passage) -> _Fate | None:
    catalogue = passage.funnel.catalogue
    if item == MISSING:
        return _Fate("unknown", "No table and no event has named this id, so it is not in the catalogue.")
    if catalogue.showable[item]:
        return None
    if item in catalogue.deleted:
        return _Fate("deleted", "It was deleted. Put it again to bring it back.")
    if catalogue.attributes.get(item, "available") in (False, 0):
        return _Fate("unavailable", "Its attribute `available` is false.")
    return _Fate("not_in_catalogue", "Events name it, but it is not in the catalogue. Put it, and it can be shown.")


def _at_gate(item: int, request: WhyNotRequest, passage: Passage, selection: Selection) -> _Fate | None:
    funnel, items = passage.funnel, np.array([item], np.int32)

    def admitted(exclude_seen: bool | None) -> bool:
        return len(funnel.gate(passage.user, exclude_seen=exclude_seen).admitted(items)) > 0

    if not admitted(exclude_seen=False):
        return _Fate("disliked", "The user disliked it.")
    if request.item_id in (request.exclude or ()):
        return _Fate("excluded", "The request has it in `exclude`.")
    if not admitted(request.exclude_seen):
        if item in passage.user.recent:
            return _Fate("excluded", "The request has it in `recent_items`.")
        return _Fate("seen", "The user has had it. With `exclude_seen` false, it could be shown again.")
    if item in passage.live.checksums.items(selection.shown):
        return _Fate("earlier_page", "An earlier page showed it.")
    for clause in selection.clauses:
        if not passage.live.filters.matches([clause], items)[0]:
            whose = "filter" if clause in selection.request_clauses else "scenario.filter"
            field, attributes = clause.field, funnel.catalogue.attributes
            value = request.item_id if field == "item_id" else attributes.get(item, field)
            held = orjson.dumps(value).decode()
            return _Fate("filtered", f"It fails `{whose}.{field}.{clause.relation}`: its `{field}` is {held}.")
    return None


def _standing(item: int, passage: Passage) -> tuple[int, float]:
    """Its rank among all that the request has scored, and its score. Of equals, recall's first comes first."""
    scores = {
        candidate: score
        for scored in passage.rounds
        for candidate, score in zip(scored.candidates.items.tolist(), scored.scores.tolist(), strict=True)
    }
    return sorted(scores, key=lambda candidate: -scores[candidate]).index(item) + 1, scores[item]


async def _in_funnel(item: int, n: int, passage: Passage, layout: Layout) -> _Fate:
    candidates = {candidate for scored in passage.rounds for candidate in scored.candidates.items.tolist()}
    if item not in candidates:  # it is scored as if it were one
        await passage.score(passage.user, passage.funnel.given(passage.user, np.array([item], np.int32)))
    rank, score = _standing(item, passage)
    ranked = f"{ordinal(rank)} of {len(candidates):,} candidates"

    page = [entry.item for entry in layout.entries()]
    if item in page:
        return _Fate("shown", f"It is {ordinal(page.index(item) + 1)} on the page.", rank, score)
    if position := layout.pinned_to(item):
        return _Fate("rule", f"The scenario pins it to position {position}, which is on another page.", rank, score)
    if item not in candidates:
        if "ranker" in passage.degraded:
            return _Fate("not_recalled", f"{_offered_by(item, passage)}.")
        text = f"{_offered_by(item, passage)}. The ranker would have put it {ordinal(rank)}."
        return _Fate("not_recalled", text, rank, score)
    if field := layout.crowded_out_by(item, score):
        text = f"It ranked {ranked}, but the scenario's rule on `{field}` had no room for another like it."
        return _Fate("rule", text, rank, score)
    if rank <= n:
        moved = "a boost in the scenario lowered it" if layout.boost_of(item) < 1 else "boosts or pins put others first"
        return _Fate("rule", f"It ranked {ranked}, but {moved}.", rank, score)
    return _Fate("ranked", f"It ranked {ranked}, and the page has {n:,}.", rank, score)


def _offered_by(item: int, passage: Passage) -> str:
    candidates = passage.rounds[0].candidates
    offers = {name: candidates.offers[name] for name in candidates.picks}
    routes = [name for name, offer in offers.items() if (offer.scores[offer.items == item] > 0).any()]
    if not routes:
        return "No route offered it"
    return f"It was offered by {', '.join(routes)}, but too far down to be a candidate"
