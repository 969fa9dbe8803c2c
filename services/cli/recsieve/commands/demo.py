"""`recsieve demo`"""

import subprocess
import sys
import threading
import time
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Annotated

import typer

from recsieve.terminal import console

if TYPE_CHECKING:
    from recsieve_shared.keys import Keys

_STEPS = (
    "simulate shop --users 600 --items 1200 --events 16000",
    "train shop -o shop.rsv --context device,country --ranker gbdt",
)


def demo(port: Annotated[int, typer.Option(min=1, max=65535, help="The port to listen on.")] = 8000) -> None:
    """Simulate a small shop, train on it and serve it. Nothing is kept afterwards."""
    from recsieve import server
    from recsieve_shared.settings import Settings

    def announce(url: str, keys: "Keys") -> None:
        threading.Thread(target=_invite, args=(url, keys.api), daemon=True).start()

    with TemporaryDirectory(prefix="recsieve-demo-") as folder:
        for step in _STEPS:
            console.print(f"\n$ recsieve {step}")
            if status := subprocess.call([sys.executable, "-m", "recsieve", *step.split()], cwd=folder):
                raise typer.Exit(status)
        console.print("\n$ recsieve serve shop.rsv")
        server.serve(Settings(port=port, state=Path(folder, "state")), Path(folder, "shop.rsv"), announce)


def _invite(url: str, key: str) -> None:
    """Print a request to try, once it would be answered."""
    import httpx

    while True:
        with suppress(httpx.TransportError):
            if httpx.get(f"{url}/readyz", trust_env=False).is_success:
                break
        time.sleep(0.1)
    request = f"{url}/v1/recommend?user_id=42&n=3&fields=title"
    console.print(f"\nReady. Try:\n\n  curl -H 'Authorization: Bearer {key}' '{request}'\n")
    console.print(f"Every endpoint is described at {url}/docs. Ctrl-C stops the demo.")
