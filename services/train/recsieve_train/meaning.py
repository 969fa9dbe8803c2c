"""The rules by which a table's event kinds and ratings are read."""

import numpy as np
import polars as pl

from recsieve_recall.known.events import DISLIKE, IMPRESSION, EventRules
from recsieve_shared.arrays import Flags, Floats
from recsieve_shared.errors import InputError
from recsieve_shared.export import EVENT_NUMBER
from recsieve_shared.settings.funnel import EventSettings
from recsieve_train.frames import numbered

_SCALE_TOPS = (1, 5, 10, 20, 100)


def event_rules(events: pl.DataFrame, settings: EventSettings, repeats: bool, notes: list[str]) -> EventRules:
    kinds = events["event"].fill_null("").unique().to_list() if "event" in events.columns else [""]
    weights = {kind.strip().lower(): weight for kind, weight in settings.weights.items()}
    seen = None if settings.seen is None else [kind.strip().lower() for kind in settings.seen]
    stated = [*(weights if "weights" in settings.model_fields_set else ()), *(seen or ())]
    if absent := sorted(set(stated) - set(kinds)):
        notes.append(f"the settings name kinds of event that the data doesn't have: {', '.join(absent)}")
    interests = [weights.get(kind, 1.0) for kind in kinds if kind not in (IMPRESSION, DISLIKE)]

    lowest, highest = settings.rating_scale or (1, 5)
    if "rating" in events.columns:
        lowest, highest = _rating_scale(events, settings.rating_scale)
        low = (events["rating"] < (lowest + highest) / 2).sum()
        notes.append(
            f"ratings are read on a scale of {lowest:g} to {highest:g}; {low:,} below its middle are no liking"
        )
    return EventRules(weights, min(filter(None, interests), default=1.0), seen, (lowest + highest) / 2, repeats)


def meaning_of(events: pl.DataFrame, rules: EventRules) -> tuple[Floats, Flags, Flags]:
    """Each event's interest, and whether it makes its item seen or disliked."""
    ratings = events["rating"].to_numpy() if "rating" in events.columns else np.full(len(events), np.nan)
    if "event" not in events.columns:
        return rules.meanings([None], np.zeros(len(events), np.int32), ratings)
    kinds, (codes,) = numbered(events["event"].fill_null(""))
    return rules.meanings(kinds.to_list(), codes, ratings)


def _rating_scale(events: pl.DataFrame, stated: tuple[float, float] | None) -> tuple[float, float]:
    """The service accepts any rating, so a stray one in its export neither stretches the scale nor stops training."""
    own = events["rating"].filter(events[EVENT_NUMBER].is_null()) if EVENT_NUMBER in events else events["rating"]
    if stated and not own.count():
        return stated
    ratings = (own if own.count() else events["rating"]).drop_nulls().to_numpy()
    lowest, highest = stated or _scale(ratings.min(), ratings.max())
    if not lowest <= ratings.min() <= ratings.max() <= highest:
        raise InputError(f"ratings run from {ratings.min():g} to {ratings.max():g}, outside events.rating_scale")
    return lowest, highest


def _scale(lowest: float, highest: float) -> tuple[float, float]:
    """A file of only fours and fives is still on a scale of five."""
    top = next((top for top in _SCALE_TOPS if highest <= top), highest)
    return float(min(lowest, 1 if top > 1 else 0)), float(top)
