"""The manual's commands and examples, run as they are written but on another port."""

import sys
from pathlib import Path

import polars as pl

from recsieve_train.simulate import simulate
from tests.docs.manual import blocks
from tests.service.conftest import service, start  # noqa: F401
from tests.service.processes import BIN, ENVIRONMENT, Process, free_port

# A reader installs first, and gives the service a terminal of its own.
SHELL = """
set -ex
pip() { :; }
make() { :; }
curl() { command curl --noproxy '*' --silent --show-error --fail-with-body "$@"; }
recsieve() {
    if [ "$1" != serve ]; then command recsieve "$@"; return; fi
    command recsieve "$@" &
    until curl "$RECSIEVE_URL/readyz" 2> /dev/null; do kill -0 $!; sleep 0.1; done
    KEY=$(cat recsieve-state/api.key)
}
"""


def write_csv_files(folder, **sizes):
    simulate(folder / "shop", **sizes)
    pl.read_parquet(folder / "shop/events.parquet").write_csv(folder / "events.csv")
    items = pl.read_parquet(folder / "shop/items.parquet")
    items.with_columns(pl.col("tags").list.join("|")).write_csv(folder / "items.csv")


def run(interpreter, script, environment):
    """Whatever the script leaves running ends with it."""
    Path("script").write_text(script)
    process = Process([interpreter, "script"], Path("output.log"), environment).start()
    try:
        assert process.process.wait(timeout=280) == 0, process.log.read_text()[-3000:]
    finally:
        process.signal(9)
    return process.log.read_text()


def run_shell(*pages):
    port = str(free_port())
    script = "".join(block for page in pages for block in blocks(page, "sh")).replace("8000", port)
    script = script.replace("--duration 20", "--duration 0.3").replace("p99=20ms", "p99=5s")  # no test is timed
    environment = {name: value for name, value in ENVIRONMENT.items() if not name.startswith("RECSIEVE_")}
    environment |= {"RECSIEVE_PORT": port, "RECSIEVE_URL": f"http://127.0.0.1:{port}"}
    return run("bash", SHELL + script, environment | {"PATH": f"{BIN}:{environment['PATH']}"})


def test_the_readmes_commands_serve_lists(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_csv_files(tmp_path, users=45, items=40, events=120)  # too few to spend time on a ranker
    assert '"items":[{"item_id"' in run_shell("README.md")


def test_the_tutorial_goes_from_two_files_to_a_live_service(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_csv_files(tmp_path, users=45, items=40, events=120)
    output = run_shell("docs/tutorial.md", "docs/http.md", "docs/explanations.md")
    for sign in ('"fields":{"title"', '"outcome"', '"accepted":1', '"stored":2', '"trace"'):
        assert sign in output


def test_the_python_examples_work_as_a_script_without_a_main_guard(service, tmp_path, monkeypatch):  # noqa: F811
    monkeypatch.chdir(tmp_path)
    write_csv_files(tmp_path, users=120, items=500, events=2000)
    before = service.recommend()["model"]
    script = "".join(blocks("docs/python.md", "python")).replace("8000", str(service.port))
    assert "route put it" in run(sys.executable, script, ENVIRONMENT)
    page = service.recommend()
    assert (page["model"] != before, page["ranker"]) == (True, "gbdt")
