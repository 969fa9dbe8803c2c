from pathlib import Path

import pytest

from recsieve_recall.routes import ROUTES
from recsieve_shared.settings.funnel import EventSettings
from recsieve_train.dataset import Dataset
from recsieve_train.feeding import route_needs
from recsieve_train.plan import fit_routes
from recsieve_train.reading import Source, read_tables

EVENTS = "Sales\nCustomer;SKU;Time;Paid\n1;7;1700000000000;2\n1;7;1700000000000;2\n1;12;1700000001000;3\n"


def test_check_says_how_files_were_read_and_training_repeats_its_findings(recsieve, monkeypatch):
    monkeypatch.setattr("recsieve.terminal.console.width", 200)
    Path("events.csv").write_text(EVENTS)
    Path("items.csv").write_text("sku,price\n007,1.5\n12,2\n")
    checked = recsieve("check", ".")
    for words in [
        "utf-8 text, separated by semicolons, with the header on line 2",
        "Time timestamp time: milliseconds since 1970 1700000000000 → 2023-11-14 22:13:20 UTC 3",
        "Not used: Paid",
        "itemcf feeds it",
        "social needs a links table",
        "an event column purchases that weigh more",
    ]:
        assert words in " ".join(checked.split())
    notes = [line for line in checked.splitlines() if line.startswith("Note:")]
    assert len(notes) == 2
    assert set(notes) <= set(recsieve("train", ".").splitlines())


@pytest.mark.parametrize("name", ["", "events.parquet"])
def test_a_sample_feeds_the_routes_that_the_whole_does(shop, name):
    tables = read_tables(Source([shop / name]))
    dataset = Dataset.of(tables, EventSettings(), repeats=False)
    needs = route_needs(tables, dataset, EventSettings())
    assert {name: need for name, need in needs.items() if need} == fit_routes(dataset.past(), ROUTES)[1]
