"""Where live state is kept: SQLite in the state folder, or Redis."""

from recsieve_shared.settings.serving import ServingSettings
from recsieve_shared.state import private_folder
from recsieve_shared.store.protocol import Store


def open_store(settings: ServingSettings) -> Store:
    state = private_folder(settings.state)
    if settings.redis is None:
        from recsieve_shared.store.sqlite import SqliteStore

        return SqliteStore(state / "live.sqlite", settings.store)

    from recsieve_shared.store.redis.store import RedisStore

    return RedisStore(settings.redis.get_secret_value(), state / "events", settings.store)
