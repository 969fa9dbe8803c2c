import json
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

import pytest

from tests.service.calls import Caller
from tests.service.processes import BIN, ENVIRONMENT, Process, Server, free_port


class Mock(Process, Caller):
    def __init__(self, folder, behaviour):
        Caller.__init__(self, free_port())
        words = [sys.executable, Path(__file__).with_name("mock_service.py"), self.port, json.dumps(behaviour)]
        super().__init__(words, folder / f"mock-{self.port}.log")

    probe = Server.probe


@pytest.fixture
def mock(tmp_path):
    """Starts mock_service.py with the behaviour given."""
    with ExitStack() as stack:
        yield lambda **behaviour: stack.enter_context(Mock(tmp_path, behaviour))


@pytest.fixture
def loadtest(tmp_path):
    """Runs the command, and returns the ended process with its JSON as `figures`."""

    def loadtest(url, flags, *more, environment=ENVIRONMENT):
        figures = tmp_path / "figures.json"
        figures.unlink(missing_ok=True)
        words = [BIN / "recsieve", "loadtest", "--url", url, "--json", figures, *flags.split(), *more]
        done = subprocess.run(words, env=environment, cwd=tmp_path, capture_output=True, text=True, timeout=120)
        assert "Traceback" not in done.stderr, done.stderr
        done.figures = json.loads(figures.read_text()) if figures.exists() else None
        return done

    return loadtest
