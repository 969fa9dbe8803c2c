"""`recsieve demo`"""

import os
import subprocess
import sys
import threading
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Annotated

import typer

from recsieve.terminal import console

if TYPE_CHECKING:
    from recsieve_shared.keys import Keys

_SIMULATE = "simulate shop --users 600 --items 1200 --events 16000"
_TRAIN = "train shop -o shop.rsv --context device,country --ranker gbdt"
_TRAIN_BESTSELLERS = "train shop -o bestsellers.rsv --config bestsellers.toml --ranker gbdt"


def demo(port: Annotated[int, typer.Option(min=1, max=65535, help="The port to listen on.")] = 8000) -> None:
    """Simulate a small shop, train on it and serve it, with visitors and an experiment. Nothing is kept afterwards."""
    from recsieve import server
    from recsieve_shared.settings import Settings
    from recsieve_shared.settings.scenario import Diversity, Scenario

    os.environ["no_proxy"] = "*"  # the demo calls only itself, and with its admin key
    with TemporaryDirectory(prefix="recsieve-demo-") as name:
        folder = Path(name)
        _train(folder)

        def announce(url: str, keys: "Keys") -> None:
            from recsieve.demo.opening import open_shop  # by now the server has limited the libraries' threads

            threading.Thread(target=open_shop, args=(folder, url, keys), daemon=True).start()

        varied = Scenario(diversity=(Diversity(field="brand", at_most=2),))
        console.print("\n$ recsieve serve shop.rsv")
        server.serve(
            Settings(port=port, state=folder / "state", scenarios={"varied": varied}), folder / "shop.rsv", announce
        )


def _train(folder: Path) -> None:
    """The shop's model, and meanwhile one that recalls only what is popular, to test it against."""
    _run(_SIMULATE, folder)
    (folder / "bestsellers.toml").write_text('recall.routes = ["popular"]')
    with subprocess.Popen(
        _words(_TRAIN_BESTSELLERS), cwd=folder, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE
    ) as other:
        _run(_TRAIN, folder)
        _, errors = other.communicate()
    if other.returncode:
        sys.exit(errors.decode())


def _run(step: str, folder: Path) -> None:
    console.print(f"\n$ recsieve {step}")
    if status := subprocess.call(_words(step), cwd=folder):
        raise typer.Exit(status)


def _words(step: str) -> list[str]:
    return [sys.executable, "-m", "recsieve", *step.split()]
