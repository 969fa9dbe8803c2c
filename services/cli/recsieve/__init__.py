"""From events to ranked lists: in this process with `train` and `load`, or from a running service with `Client`."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from recsieve.client import Client
    from recsieve.library.connection import ServiceError
    from recsieve.library.recommender import Recommender, load
    from recsieve.library.training import train
    from recsieve_shared.errors import InputError

__all__ = ["Client", "InputError", "Recommender", "ServiceError", "load", "train"]

# Each is imported when first used, so that the commands start quickly and a client loads no numba.
_HOMES = {
    "Client": "recsieve.client",
    "InputError": "recsieve_shared.errors",
    "Recommender": "recsieve.library.recommender",
    "ServiceError": "recsieve.library.connection",
    "load": "recsieve.library.recommender",
    "train": "recsieve.library.training",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'recsieve' has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)


def __dir__() -> list[str]:
    return __all__
