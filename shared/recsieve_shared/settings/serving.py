"""How the service runs."""

from recsieve_shared.settings.section import Section


class ServingSettings(Section):
    """Top-level keys, so that `RECSIEVE_PORT` sets `port`."""

    host: str = "127.0.0.1"
    port: int = 8000
