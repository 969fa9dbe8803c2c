"""Once the demo's service is ready: dress the shop, say where it is, and let the visitors in."""

import time
from contextlib import suppress
from itertools import count
from pathlib import Path

from recsieve.client import Client
from recsieve.demo.pictures import dressed
from recsieve.demo.visitors import Visitors
from recsieve.library.connection import ServiceError
from recsieve.terminal import console
from recsieve_shared.keys import Keys

_VISITING_MINUTES = 20


def open_shop(folder: Path, url: str, keys: Keys) -> None:
    """The folder holds the simulated data in shop/, and the model bestsellers.rsv."""
    with Client(url, keys.admin) as service:
        personal = _once_ready(service)
        service.put_items(dressed(folder / "shop"))
        bestsellers = service.push(folder / "bestsellers.rsv", activate=False).version
        arms = [{"name": "bestsellers", "model": bestsellers}, {"name": "personal", "model": personal}]
        service.start_experiment({"name": "Personal lists against bestsellers", "arms": arms})
        visitors = Visitors(folder / "shop")
        _invite(url, keys, _a_user_in("personal", service))
        visitors.trickle(service, 60 * _VISITING_MINUTES)


def _once_ready(service: Client) -> str:
    while True:
        with suppress(ServiceError):
            return service.ready()
        time.sleep(0.1)


def _a_user_in(arm: str, service: Client) -> int:
    """An explained list names its arm without counting in it."""
    return next(user for user in count(42) if service.recommend(user, explain=True).get("arm", arm) == arm)


def _invite(url: str, keys: Keys, user: int) -> None:
    request = f"{url}/v1/recommend?user_id={user}&n=3&fields=title"
    console.print(f"\nReady. This address signs you in to the console:\n\n  {url}/#key={keys.admin}\n")
    console.print(f"Or ask for a list:\n\n  curl -H 'Authorization: Bearer {keys.api}' '{request}'\n")
    console.print(f"Simulated visitors come for {_VISITING_MINUTES} minutes. Ctrl-C stops the demo.")
