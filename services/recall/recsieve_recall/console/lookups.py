"""What the active model knows of its shop, of an item and of a user."""

import re
from dataclasses import dataclass
from typing import Annotated, Any

import numpy as np
from fastapi import Query

from recsieve_recall.console.schemas import Card, Cards, ItemSearch, Overview, Profile, Shop, Step, UserLookup
from recsieve_recall.console.search import items_titled
from recsieve_recall.funnel import Funnel
from recsieve_recall.known.attributes import Attributes, Words
from recsieve_recall.known.catalogue import Catalogue
from recsieve_recall.live.worker import Worker
from recsieve_recall.tables.top import top
from recsieve_shared.vocabulary import MISSING

_PICTURE_NAME = re.compile("image|img|picture|photo|poster|cover|thumb")
_ADDRESSES = ("http://", "https://", "data:image/")
_MOST_DETAILS = 8
_MOST_CONTEXT_VALUES = 50


@dataclass(frozen=True)
class Lookups:
    worker: Worker

    async def overview(self) -> Overview:
        """What is being served, if anything is."""
        model = self.worker.model() if self.worker.active_version else None
        return Overview(
            model=model.version if model else None,
            rankers=[ranker.name for ranker in model.rankers] if model else [],
            scenarios=list(self.worker.settings.scenarios),
            shop=_shop(model.live.funnel) if model and model.live else None,
        )

    async def find_items(self, query: Annotated[ItemSearch, Query()]) -> Cards:
        """The item with this id, and then the most popular of those whose titles have these words."""
        funnel = self.worker.model().recommender().funnel
        titled = await items_titled(funnel.catalogue, query.text)
        hottest = titled[top(funnel.popular.heat.take(titled, mode="clip"), query.n)]
        items = dict.fromkeys([*funnel.catalogue.ids.known([query.text.strip()]).tolist(), *hottest.tolist()])
        ids = [funnel.catalogue.ids[item] for item in items][: query.n]
        return Cards(items=[Card(item_id=item_id, fields=_fields(funnel.catalogue, item_id)) for item_id in ids])

    async def profile(self, query: Annotated[UserLookup, Query()]) -> Profile:
        """A user's attributes and latest events. A stranger has none of either."""
        live = self.worker.model().recommender()
        stored = await self.worker.history(query.user_id)
        later = live.since_training(stored or [])
        funnel = live.funnel
        people, user = funnel.people, funnel.people.ids.number(query.user_id)
        history = [
            Step(
                item_id=one.item_id,
                fields=_fields(funnel.catalogue, one.item_id),
                event=one.event,
                received=one.received,
            )
            for one in later[::-1][: query.n]
        ]
        return Profile(
            attributes=_stated(people.attributes, user, list(people.attributes.columns)),
            friends=len(people.friends[user]),
            events=len(later) + len(people.history[user]),
            history=history + _trained_steps(funnel, user, query.n - len(history)),
            degraded=stored is None,
        )


def _shop(funnel: Funnel) -> Shop:
    context = {
        name: [values[number] for number in range(min(len(values), _MOST_CONTEXT_VALUES))]
        for name, values in funnel.context.values.items()
    }
    return Shop(
        items=np.count_nonzero(funnel.catalogue.showable),
        users=len(funnel.people.ids),
        fields=_shown_columns(funnel.catalogue.attributes),
        picture=_picture_column(funnel.catalogue.attributes),
        context=context,
    )


def _trained_steps(funnel: Funnel, user: int, most: int) -> list[Step]:
    history, steps = funnel.people.history, []
    span = history.span(user)
    for item, day in zip(history.values[span][:most].tolist(), history.weights[span][:most, 0].tolist(), strict=True):
        item_id, days_ago = funnel.catalogue.ids[item], funnel.clock.now - day if funnel.clock.ticks else None
        steps.append(Step(item_id=item_id, fields=_fields(funnel.catalogue, item_id), days_ago=days_ago))
    return steps


def _fields(catalogue: Catalogue, item_id: str) -> dict[str, Any]:
    return _stated(catalogue.attributes, catalogue.ids.number(item_id), _shown_columns(catalogue.attributes))


def _stated(attributes: Attributes, row: int, names: list[str]) -> dict[str, Any]:
    values = {name: attributes.get(row, name) for name in names if row != MISSING}
    return {name: value for name, value in values.items() if value not in (None, [])}


def _shown_columns(attributes: Attributes) -> list[str]:
    first = [name for name in ("title", _picture_column(attributes), "tags") if name and name in attributes.columns]
    others = [name for name, column in attributes.columns.items() if name not in first and column.kind != "time"]
    return first + others[:_MOST_DETAILS]


def _picture_column(attributes: Attributes) -> str | None:
    """Of the columns that are named as pictures are, the first that begins with an address."""
    named = {name: column for name, column in attributes.columns.items() if _PICTURE_NAME.search(name)}
    for name, column in named.items():
        if isinstance(column, Words) and len(column.words) and column.words[0].startswith(_ADDRESSES):
            return name
    return None
