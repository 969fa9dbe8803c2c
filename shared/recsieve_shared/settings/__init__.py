"""Settings come from flags, then `RECSIEVE_*` variables, then the TOML file."""

import tomllib
from pathlib import Path
from typing import Any

from pydantic import ValidationError
from pydantic_settings import BaseSettings, EnvSettingsSource, SettingsConfigDict, SettingsError

from recsieve_shared import limits
from recsieve_shared.errors import InputError, first_cause
from recsieve_shared.settings.funnel import EventSettings, RecallSettings
from recsieve_shared.settings.ranker import RankerSettings
from recsieve_shared.settings.serving import ServingSettings


class Settings(ServingSettings):
    events: EventSettings = EventSettings()
    """What events mean."""
    recall: RecallSettings = RecallSettings()
    """How candidates are found."""
    ranker: RankerSettings = RankerSettings()
    """The sizes of rankers, and how they are trained. What is left unset is chosen to suit the data."""


class _Variables(BaseSettings, Settings):
    model_config = SettingsConfigDict(env_prefix="RECSIEVE_", env_nested_delimiter="__", env_ignore_empty=True)


def load_settings(config: Path | None = None, **flags: object) -> Settings:
    """Flags that are None weren't given. `RECSIEVE_RECALL__CANDIDATES` sets `candidates` under `[recall]`."""
    stated = _read(config) if config else {}
    try:
        for name, value in EnvSettingsSource(_Variables)().items():
            both_tables = isinstance(value, dict) and isinstance(stated.get(name), dict)
            stated[name] = stated[name] | value if both_tables else value
        return Settings.model_validate(stated | {name: value for name, value in flags.items() if value is not None})
    except ValidationError as error:
        raise InputError(f"{config or 'settings'}: {first_cause(error)}") from error
    except SettingsError as error:
        raise InputError(f"a RECSIEVE_ variable isn't valid JSON: {error}") from error


def _read(config: Path) -> dict[str, Any]:
    try:
        with config.open("rb") as file:
            text = file.read(limits.SETTINGS_BYTES + 1)
        if len(text) > limits.SETTINGS_BYTES:
            raise InputError(f"{config}: is larger than the limit of {limits.SETTINGS_BYTES:,} bytes for settings")
        return tomllib.loads(text.decode("utf-8-sig"))
    except UnicodeDecodeError as error:
        raise InputError(f"{config}: isn't UTF-8, which TOML must be; save it as that") from error
    except (OSError, ValueError, RecursionError) as error:
        raise InputError(f"{config}: can't be read as TOML: {error}") from error
