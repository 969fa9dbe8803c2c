"""The two keys: one asks for lists and sends events, and the other may do everything."""

import os
import secrets
from dataclasses import dataclass, field
from typing import Literal

from recsieve_shared.errors import InputError
from recsieve_shared.settings.serving import ServingSettings
from recsieve_shared.state import locked, private_folder

Holder = Literal["api", "admin"]


@dataclass(frozen=True)
class Keys:
    api: str = field(repr=False)
    admin: str = field(repr=False)


def find_key(settings: ServingSettings, holder: Holder) -> str | None:
    """From the settings, or else from the state folder."""
    stated = settings.admin_key if holder == "admin" else settings.api_key
    path = settings.state / f"{holder}.key"
    try:
        key = (stated.get_secret_value() if stated is not None else path.read_text(errors="replace")).strip()
    except FileNotFoundError:
        return None
    except OSError as error:
        raise InputError(f"{path}: can't be read: {error.strerror}; set RECSIEVE_{holder.upper()}_KEY") from error
    if not (key and key.isascii() and key.isprintable()):
        source = path if stated is None else f"RECSIEVE_{holder.upper()}_KEY"
        raise InputError(f"{source}: a key is one line of ASCII text, and not empty")
    return key


def ensure_keys(settings: ServingSettings) -> Keys:
    """A key that isn't set is generated into the state folder, once."""
    with locked(private_folder(settings.state) / "keys.lock"):
        keys = Keys(
            api=find_key(settings, "api") or _generate(settings, "api"),
            admin=find_key(settings, "admin") or _generate(settings, "admin"),
        )
    if keys.api == keys.admin:
        raise InputError("RECSIEVE_API_KEY and RECSIEVE_ADMIN_KEY must differ, or every caller could replace the model")
    return keys


def _generate(settings: ServingSettings, holder: Holder) -> str:
    key = secrets.token_hex(20)
    with os.fdopen(os.open(settings.state / f"{holder}.key", os.O_WRONLY | os.O_CREAT, 0o600), "w") as file:
        print(key, file=file, flush=True)
        os.fsync(file.fileno())
    return key
