import sys

import pytest

from recsieve.cli import main


@pytest.fixture
def recsieve(monkeypatch, capsys, tmp_path):
    """Runs a command in an empty folder. Returns what it printed, or raises SystemExit with its error."""
    monkeypatch.chdir(tmp_path)

    def run(*words):
        monkeypatch.setattr(sys, "argv", ["recsieve", *map(str, words)])
        try:
            main()
        except SystemExit as stop:
            if stop.code:
                raise
        return capsys.readouterr().out

    return run
