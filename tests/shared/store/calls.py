"""What the stores' tests send and ask."""

from recsieve_shared.schemas.writes import Event
from recsieve_shared.store.encoding import unpack_events
from recsieve_shared.store.protocol import Position

AWKWARD = ["007", "7", "a\0b", "a\0c", 'q"\\/', "line\nend", "ü😀", "9007199254740993", "{tag}*"]


def events(user, items, **columns):
    return [Event(user_id=user, item_id=item, **columns) for item in items]


async def items_of(store, user):
    return [event.item_id for event in await store.history(user)]


async def whole_log(store, position=None):
    news, changes, found = await store.read(position or Position()), [], []
    while True:
        changes += news.changes
        found += news.events
        if not news.more:
            return changes, found, news.position
        news = await store.read(news.position)


async def exported(store):
    """Every event that the store or its archive holds, and how many are missing."""
    head, found, missing = await store.head(), [], 0
    for name, through in (await store.earlier_stores() | {head.store: head.event}).items():
        after = 0
        while after < through:
            page = await store.export_events(name, after, through)
            after, found, missing = page.last, found + unpack_events(page.lines), missing + page.missing
    return found, missing
