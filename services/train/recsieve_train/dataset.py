"""The user's tables as numbered arrays, from which the past at any cut can be taken."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
import polars as pl

from recsieve_recall.known.attributes import Attributes, Numbers
from recsieve_recall.known.catalogue import Catalogue
from recsieve_recall.known.clock import Clock, plausible
from recsieve_recall.known.context import Context
from recsieve_recall.known.events import IMPRESSION, EventRules, Events
from recsieve_recall.known.people import MOST_FRIENDS, People
from recsieve_recall.known.traits import Traits
from recsieve_recall.past import Past
from recsieve_recall.tables.ragged import Ragged
from recsieve_shared.arrays import Doubles, Flags, Floats, Ints, Longs
from recsieve_shared.errors import InputError
from recsieve_shared.live import tombstones
from recsieve_shared.settings.funnel import EventSettings
from recsieve_shared.vocabulary import Vocabulary
from recsieve_train import findings
from recsieve_train.frames import attributes_of, context_codes, context_of, numbered, unix_times, vectors_of
from recsieve_train.meaning import event_rules, meaning_of
from recsieve_train.order import days_by_order, order_matters
from recsieve_train.reading import Tables


@dataclass(frozen=True)
class Dataset:
    """Ids are numbered by their table and then by their first event, so later events renumber nothing."""

    events: Events
    impressions: Flags  # [events]
    timed: bool
    rules: EventRules
    item_ids: Vocabulary
    listed: int | None  # how many of the items are in the items table, if that is the catalogue
    deleted: Flags  # [items]
    item_attributes: Attributes
    vectors: Floats | None
    user_ids: Vocabulary
    user_attributes: Attributes
    tombstones: Longs
    friends: Ragged
    context: Context
    last_event_by_store: Mapping[str, int]  # by store: the last event that was exported from it
    notes: list[str]

    @classmethod
    def of(cls, tables: Tables, settings: EventSettings, *, repeats: bool, context: Sequence[str] = ()) -> Self:
        frame, notes = tables.events, list(tables.notes)
        item_ids, (_, items) = numbered(_ids(tables.items, "item_id"), frame["item_id"])
        links = _ids(tables.links, "user_id"), _ids(tables.links, "friend_id")
        user_ids, (described, followers, followed, users) = numbered(
            _ids(tables.users, "user_id"), *links, frame["user_id"]
        )

        timed = "timestamp" in frame.columns
        times = _plausible_times(frame["timestamp"], notes) if timed else np.zeros(len(frame))
        rules = event_rules(frame, settings, repeats, notes)
        context_values = context_of(frame, context)
        events = Events(users, items, times, *meaning_of(frame, rules), context_codes(frame, context_values))
        if not events.liked.any():
            raise InputError("no event shows interest: all are impressions, dislikes or low ratings, or weigh 0")

        listed = None if tables.items is None or tables.items_were_only_put else len(tables.items)
        if listed is not None and (items >= listed).all():
            example = findings.mismatch(item_ids[listed:], item_ids[:listed])
            raise InputError(f"no item_id in the events is in the items table; {example}")
        impressions = (
            frame.get_column("event", default=pl.repeat("", len(frame), eager=True)).eq_missing(IMPRESSION).to_numpy()
        )
        notes += [
            *findings.unlisted_items(item_ids, len(item_ids) if listed is None else listed, items),
            *findings.strangers("users", user_ids, described, users),
            *findings.strangers("links", user_ids, np.concatenate([followers, followed]), users),
            *findings.rounded_ids("item", item_ids),
            *findings.rounded_ids("user", user_ids),
            *findings.bots(users[~impressions], user_ids),
            *findings.duplicates(frame, events),
            *findings.placeholder_times(times),
        ]
        return cls(
            events=events,
            impressions=impressions,
            timed=timed,
            rules=rules,
            item_ids=Vocabulary.of(item_ids),
            listed=listed,
            deleted=item_ids.is_in(list(tables.deleted_items)).to_numpy(),
            item_attributes=attributes_of(tables.items, "item_id", "embedding"),
            vectors=vectors_of(tables.items, len(item_ids)),
            user_ids=Vocabulary.of(user_ids),
            user_attributes=attributes_of(tables.users, "user_id"),
            tombstones=tombstones(user_ids),
            friends=_friends(tables.links, followers, followed, len(user_ids)),
            context=context_values,
            last_event_by_store=tables.last_event_by_store,
            notes=notes,
        )

    @cached_property
    def ordered(self) -> bool:
        return self.timed or order_matters(self.events[self.events.liked], self.item_ids)

    @cached_property
    def traits(self) -> Traits:
        return Traits.choose(self.user_attributes, numbers=True)

    def past(self, before: Flags | None = None) -> Past:
        """The data as it stood when only the events marked `before` had happened; by default, as it stands."""
        events = self.events if before is None else self.events[before]
        clock = Clock.fit(events.times if self.timed else None)
        liked = events[events.liked]
        days = days_by_order(liked) if self.ordered and not self.timed else clock.day_of(liked.times)
        people, taken = People.fit(
            self.user_ids, events, liked, days, self.friends, self.user_attributes, self.tombstones
        )
        catalogue = self._catalogue(events, clock, whole=before is None)
        return Past(
            liked,
            days,
            taken,
            self.ordered,
            clock,
            self.rules,
            catalogue,
            people,
            self.traits,
            self.context,
            self.vectors,
        )

    def _catalogue(self, events: Events, clock: Clock, *, whole: bool) -> Catalogue:
        items = np.arange(len(self.item_ids), dtype=np.int32)
        days = clock.day_of(events.times)
        born = np.full(len(items), days[0])
        born[events.items[::-1]] = days[::-1]
        # Before a cut, an item with no event and no date is known only because the future needed it.
        undated = np.bincount(events.items, minlength=len(items)) == 0
        showable = whole | ~undated
        if isinstance(created := self.item_attributes.columns.get("created_at"), Numbers) and clock.ticks:
            times, dated = created.at(items)
            born[dated], undated[dated] = clock.day_of(times[dated]), False
            showable |= dated & (times <= events.times[-1])
        if whole and isinstance(available := self.item_attributes.columns.get("available"), Numbers):
            flags, stated = available.at(items)
            showable &= ~stated | (flags != 0)
        if whole:
            showable &= ~self.deleted
        if self.listed is not None:
            showable[self.listed :] = False
        return Catalogue(self.item_ids, self.listed is not None, showable, born, undated, self.item_attributes)


def _ids(table: pl.DataFrame | None, name: str) -> pl.Series:
    return pl.Series(dtype=pl.String) if table is None else table[name]


def _plausible_times(column: pl.Series, notes: list[str]) -> Doubles:
    times = unix_times(column)
    real = int(plausible(times).sum())
    if not real:
        raise InputError(f"every timestamp is in the future, from {column[0]:%Y-%m-%d} on; check their unit")
    if real < len(times):
        future = f"{len(times) - real:,} events are dated in the future, up to {column[-1]:%Y-%m-%d}"
        notes.append(f"{future}; they count as made at the newest plausible time")
    return np.minimum(times, times[real - 1])


def _friends(links: pl.DataFrame | None, users: Ints, friends: Ints, count: int) -> Ragged:
    closeness = np.empty(0, np.float32) if links is None else links["weight"].to_numpy()
    order = np.argsort(-closeness, kind="stable")
    order = order[((closeness > 0) & (users != friends))[order]]
    return Ragged.grouped(users[order], count, friends[order], closeness[order, None]).head(MOST_FRIENDS)
