"""How the service runs."""

from pathlib import Path
from typing import Literal

from pydantic import Field, HttpUrl, SecretStr

from recsieve_shared import limits
from recsieve_shared.settings.scenario import Scenario
from recsieve_shared.settings.section import Section

Role = Literal["all", "recall", "rank"]


class StoreSettings(Section):
    user_events: int = Field(10_000, ge=1)
    """How many of a user's latest live events shape their lists."""
    log_events: int = Field(1_000_000, ge=10)
    """How many of the latest events are replayed over a new model. Redis moves older ones to Parquet files."""
    history_events: int = Field(4_000_000, ge=1)
    """How many events Redis holds in all histories together. Past it, the users idle for longest lose theirs."""
    timeout: float = Field(0.5, gt=0)
    """Seconds to wait for a history from Redis, before answering without it."""


class ServingSettings(Section):
    """Top-level keys, so that `RECSIEVE_PORT` sets `port`."""

    host: str = "127.0.0.1"
    """The address to listen on."""
    port: int = Field(8000, ge=1, le=65535)
    """The port to listen on."""
    state: Path = Path("recsieve-state")
    """The folder for keys, models and events."""
    workers: int = Field(1, ge=1, le=256)
    """Processes that serve; at most one for each core."""
    redis: SecretStr | None = None
    """Keeps live state in Redis, not SQLite: `redis://:password@host:6379/0`. Any one node stands for a cluster."""
    role: Role = "all"
    """`recall` or `rank` runs one stage only."""
    rank_url: HttpUrl | None = None
    """Where the recall service finds the rank service."""
    rank_timeout: float = Field(0.5, gt=0)
    """Seconds to wait for the rank service, before answering in recall's order."""
    max_wait: float = Field(0.1, gt=0)
    """Seconds of work that may be queued ahead of a request, before it gets 503."""
    drain: int = Field(0, ge=0)
    """Seconds to go on accepting requests after SIGTERM, while a load balancer lets go."""
    keep_models: int = Field(5, ge=2)
    """How many versions the state folder keeps. Those in use are never deleted."""
    max_upload_bytes: int = Field(limits.UPLOAD_BYTES, ge=1)
    """The largest artifact that may be pushed."""
    log_requests: bool = False
    """Log a line for each request."""
    api_key: SecretStr | None = None
    """Asks for lists, sends events and reads `/metrics`. By default, one is generated into the state folder."""
    admin_key: SecretStr | None = None
    """May do everything. By default, one is generated into the state folder."""
    store: StoreSettings = StoreSettings()
    scenarios: dict[str, Scenario] = Field({})
    """By name, what each place on a site wants of its lists."""
