from datetime import UTC, datetime

import polars as pl
import pytest

from recsieve_shared.errors import InputError
from recsieve_shared.export import EVENT_NUMBER, MANIFEST, Manifest
from recsieve_shared.live import tombstone
from recsieve_shared.settings.funnel import EventSettings
from recsieve_train.dataset import Dataset
from recsieve_train.reading import Source, read_tables

NOON = 1_700_049_600


def event(user, item, second=0.0, kind=None, **columns):
    moment = datetime.fromtimestamp(NOON + second, UTC)
    return {"user_id": user, "item_id": item, "timestamp": moment, "event": kind, **columns}


@pytest.fixture
def export(tmp_path):
    def write(events, name="export", tables=None, **stated):
        (folder := tmp_path / name).mkdir()
        tables = {"events": [{**row, EVENT_NUMBER: n} for n, row in enumerate(events, 1)], **(tables or {})}
        for table, rows in tables.items():
            pl.DataFrame(rows).write_parquet(folder / f"{table}.parquet")
        rows = {table: len(rows) for table, rows in tables.items()}
        (folder / MANIFEST).write_text(
            Manifest(store="s", last_event=len(events), rows=rows, **stated).model_dump_json()
        )
        return folder

    return write


def items_of(*paths, **flags):
    return "".join(read_tables(Source(paths, **flags)).events["item_id"])


@pytest.mark.parametrize(
    ("original", "expected"),
    [
        (f"user_id,item_id,ts,event\n1,a,{NOON - 9},view\n1,b,{NOON},view\n", "abbbc"),
        (f"user_id,item_id,ts,event\n1,b,{NOON},view\n1,b,{NOON},view\n1,b,{NOON},view\n", "bbbbc"),
        (f"user_id,item_id,ts,event\n1,b,{NOON},purchase\n2,b,{NOON},view\n1,b,{NOON - 1},view\n", "bbbbbbc"),
        (f"user_id,item_id,ts\n1,b,{NOON}\n1,b,{NOON}\n1,b,{NOON}\n1,b,{NOON}\n1,c,{NOON + 70}\n", "bbbbcc"),
        ("user_id,item_id,ts,event\n1,b,15.11.2023 12:00,view\n1,c,15.11.2023 12:01,impression\n", "bbbc"),
        ("user_id,item_id,ts,event\n1,b,2023-11-15,cart\n1,b,2023-11-14,cart\n", "bbbbc"),
        (f"user_id,item_id,ts,event,event_id\n1,b,{NOON + 3},cart,x\n", "bbbc"),
        (f"user_id,item_id,ts,event,event_id\n1,b,{NOON},cart,another\n", "bbbbc"),
        ("user_id,item_id,event_id\n1,z,\n1,a,\n1,b,x\n", "zabbbc"),
        ("user_id,item_id\n1,z\n1,b\n", "zbbbbc"),
        ("user_id,item_id\n", "bbbc"),
    ],
)
def test_an_event_counts_once_however_the_original_and_the_exports_overlap(save, export, original, expected):
    sent = [event("1", "b", 0.2, "view"), event("1", "b", 0.7, "view"), event("1", "b", 0.9, "cart", event_id="x")]
    earlier, later = export(sent[:2], "earlier"), export([*sent, event("1", "c", 70, "impression")])
    original = save("original.csv", original)
    assert items_of(original, later) == items_of(later, earlier, original) == expected
    assert read_tables(Source([later, earlier, original])).last_event_by_store == {"s": 4}


def test_flags_describe_the_original_and_an_event_in_both_keeps_its_context(save, export):
    original = save("original.csv", f"1;a;{NOON};web\n")
    exported = export(
        [event("1", "a", user_device=None), event("1", "17.0", 5, user_device="app")], context=["user_device"]
    )
    flags = {"header": ["who", "item_id", "ts", "on"], "columns": {"user_id": "who", "UserDevice": "on"}}
    events = read_tables(Source([original, exported], context=["UserDevice"], **flags)).events
    assert events.select("item_id", "UserDevice").rows() == [("a", "web"), ("17.0", "app")]


def test_an_erased_user_keeps_only_what_they_did_afterwards(save, export, tmp_path):
    save("shop/events.csv", "user_id,item_id\ngone,a\nkept,b\n")
    save("shop/users.csv", "user_id,age\ngone,30\nkept,40\n")
    save("shop/links.csv", "user_id,friend_id\ngone,kept\nkept,gone\nkept,other\n")
    earlier = export([event("gone", "c")], "earlier")
    tables = read_tables(
        Source([tmp_path / "shop", earlier, export([event("gone", "d", 9)], erased=[tombstone("gone")])])
    )
    assert tables.events.select("user_id", "item_id").rows() == [("kept", "b"), ("gone", "d")]
    assert (tables.users.rows(), tables.links.rows()) == ([("kept", 40)], [("kept", "other", 1)])


def test_put_fields_lie_over_the_originals_and_keep_their_types(save, export):
    items = save("items.csv", "item_id,title,price,sale,embedding\na,Axe,5,2024-01-01,1 2\nb,Bow,6,2024-01-02,3 4\n")
    put = [
        {"item_id": "a", "title": None, "price": "7.5", "sale": None, "embedding": [1.0, 2, 3]},
        {"item_id": "b", "title": None, "price": None, "sale": float(NOON), "embedding": [5.0, 6]},
        {"item_id": "c", "title": "Cap", "price": "ask us", "sale": None, "embedding": None},
    ]
    exported = export([event("1", "a")], tables={"items": put}, cleared={"items": {"title": ["b"]}})
    assert read_tables(Source([exported], items=items)).items[
        "item_id", "title", "price", "sale", "embedding"
    ].rows() == [
        ("a", "Axe", 7.5, datetime(2024, 1, 1, tzinfo=UTC), [1, 2]),
        ("b", None, 6, datetime.fromtimestamp(NOON, UTC), [5, 6]),
        ("c", "Cap", None, None, None),
    ]


def test_put_items_close_no_catalogue_and_deleted_ones_stay_gone_until_put_again(save, export):
    original = save("original.csv", "user_id,item_id\n1,a\n1,b\n1,c\n")
    earlier = export([], "earlier", deleted_items=["b", "c"])
    later = export([event("1", "d")], tables={"items": [{"item_id": "c"}]}, deleted_items=["b"])
    catalogue = (
        Dataset.of(read_tables(Source([original, earlier, later])), EventSettings(), repeats=False).past().catalogue
    )
    assert sorted(catalogue.ids[item] for item in catalogue.showable.nonzero()[0]) == ["a", "c", "d"]
    assert not catalogue.only_listed


def test_a_stray_rating_in_an_export_does_not_stretch_the_scale(save, export):
    paths = [save("original.csv", "user_id,item_id,rating\n1,a,4\n"), export([event("1", "b", rating=99.0)])]
    assert Dataset.of(read_tables(Source(paths)), EventSettings(), repeats=False).rules.lowest_liked == 3


def test_an_export_that_was_cut_short_is_refused(export):
    folder = export([event("1", "a"), event("1", "b")])
    pl.read_parquet(folder / "events.parquet").head(1).write_parquet(folder / "events.parquet")
    with pytest.raises(InputError, match="has 1 rows, but 2 were exported"):
        items_of(folder)
    (folder / "events.parquet").unlink()
    with pytest.raises(InputError, match=r"events\.parquet: can't be read"):
        items_of(folder)
