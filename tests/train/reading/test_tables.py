import io
from datetime import UTC, datetime

import polars as pl
import pytest
from polars.testing import assert_frame_equal

from recsieve_shared.errors import InputError
from recsieve_train.reading import Source, read_tables

ITEMS = pl.DataFrame(
    {
        "item_id": ["007", "b"],
        "title": ["1984", "A | B"],
        "tags": [["Sci-Fi", "Old, new"], None],
        "created_at": [datetime(2024, 12, 31, tzinfo=UTC), None],
        "available": [True, False],
        "embedding": pl.Series([None, [0.5, -1.0]], dtype=pl.Array(pl.Float32, 2)),
        "price": [2.55, None],
        "year": [1999, None],
        "zip": ["007", "12345"],
        "size": ["1.2.30", "NA"],
        "organic": [False, True],
        "actors": [["Ann", "Bo"], ["Cy"]],
        "released": [None, datetime(1994, 10, 14, tzinfo=UTC)],
    }
)
ITEMS_CSV = """Item ID,Name,genres,created_at,available,embedding,Price,year,zip,size,organic,actors,released
007,1984,"Sci-Fi| Old, new",2024-12-31,yes,,2.55,1999.0,007,1.2.30,FALSE,Ann|Bo,
b,A | B,(no genres listed),,0,"[0.5, -1]",n/a,,12345,NA,TRUE,Cy,14.10.1994
"""


def test_attributes_are_typed_alike_from_every_format(read_items):
    parquet = io.BytesIO()
    ITEMS.cast({"price": pl.Float32, "year": pl.Int16, "zip": pl.Categorical, "released": pl.Date}).write_parquet(
        parquet
    )
    for name, content in [("i.csv", ITEMS_CSV), ("i.jsonl", ITEMS.write_ndjson()), ("i.parquet", parquet.getvalue())]:
        assert_frame_equal(read_items(content, name).items, ITEMS)


@pytest.mark.parametrize(
    "cells",
    [("1234.5", "2"), ("1,234.5", "2"), ("1.234,5", "2"), ("1 234,5", "2,0"), ("$1,234.50", "$2"), ("1234,5 €", "2 €")],
)
def test_numbers_may_be_written_as_spreadsheets_do(read_items, cells):
    assert read_items("item_id;price\na;{}\nb;{}\n".format(*cells)).items["price"].to_list() == [1234.5, 2]


def test_a_comma_that_reads_both_ways_needs_the_flag(read_items):
    content = "item_id;price\na;3\nb;1,250\n"
    with pytest.raises(InputError, match=r"line 3: price '1,250' .* --decimal"):
        read_items(content)
    assert read_items(content, decimal="point").items["price"][1] == 1250
    assert read_items(content, decimal="comma").items["price"][1] == 1.25


def test_a_word_among_numbers_is_reported(read_items):
    tables = read_items("item_id,price\na,1\nb,2\nc,ask us\n")
    assert tables.notes[0].endswith("items.csv, line 4: 'ask us' isn't a number, so all of price is read as text")


def test_a_list_printed_by_pandas_is_a_list(read_items):
    items = read_items('item_id,tags\na,"[\'Sci-Fi\', ""Children\'s""]"\nb,[]\n').items
    assert items["tags"].to_list() == [["Sci-Fi", "Children's"], None]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("item_id,embedding\na,1 2\nb,1 2 3\n", "line 3: embedding '1 2 3' doesn't have 2 numbers"),
        ("item_id,embedding\na,1 nan\n", "line 2: .* isn't a finite number"),
        ("item_id,available\na,soon\n", "line 2: available 'soon' isn't true or false"),
    ],
)
def test_a_bad_item_is_named(read_items, content, cause):
    with pytest.raises(InputError, match=cause):
        read_items(content)


def test_rows_without_an_id_or_a_time_are_counted(read):
    tables = read("user_id,item_id,timestamp\n1,a,5\n,b,6\n,c,7\n2,d,\n")
    assert tables.events["item_id"].to_list() == ["a"]
    assert [(note[:24], note[-6:]) for note in tables.notes] == [
        ("2 rows have no user_id a", "line 3"),
        ("1 rows have no timestamp", "line 5"),
    ]


def test_an_event_id_counts_once(read):
    tables = read("user_id,item_id,event_id\n1,a,x\n1,a,x\n1,b,\n1,c,\n")
    assert tables.events.rows() == [("1", "a"), ("1", "b"), ("1", "c")]
    assert "event_id" in tables.notes[0]


def test_two_columns_that_could_be_the_item_need_the_flag(read):
    content = "user_id,product_id,sku\n1,a,b\n"
    with pytest.raises(InputError, match=r"both 'product_id' and 'sku' could be item_id.*--column item_id="):
        read(content)
    assert read(content, columns={"item_id": "SKU"}).events.rows() == [("1", "b")]


def test_columns_and_context_are_as_the_user_names_them(read):
    content = "Customer,StockCode,item_id,Country,Price,date\n1,a,x,NA,9,soon\n"
    flags = {"columns": {"item_id": "stockcode", "timestamp": ""}, "context": ["COUNTRY"]}
    assert read(content, **flags).events.to_dicts() == [{"user_id": "1", "item_id": "a", "COUNTRY": "NA"}]
    assert read("1,a\n", header=["user_id", "item_id"]).events.rows() == [("1", "a")]


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ({"columns": {"item_id": "Stock"}}, "no file has a column 'Stock'"),
        ({"columns": {"itme_id": "item_id"}}, "must be one of"),
        ({"context": ["device"]}, "has no device column"),
        ({"context": ["hour"]}, "has no timestamp column"),
        ({"context": ["rating"]}, "part of the event itself"),
        ({"encoding": "klingon"}, "no such text encoding"),
    ],
)
def test_a_flag_that_fits_nothing_is_refused(read, flags, cause):
    with pytest.raises(InputError, match=cause):
        read("user_id,item_id\n1,a\n", **flags)


def test_later_data_adds_events_and_updates_fields(save, tmp_path):
    save("old/events.csv", "user_id,item_id,timestamp,event_id\n1,a,2025-01-01,x\n1,c,2025-01-03,y\n")
    save("old/items.csv", "item_id,title,price,zip\na,Axe,5,007\nb,Bow,6,008\n")
    save("old/links.csv", "user_id,friend_id\n1,2\n2,1\n")
    save("new/events.jsonl", '{"user_id": 1, "item_id": "b", "timestamp": "2025-01-02", "event_id": "z"}')
    save("new/items.jsonl", '{"item_id": "a", "Price": 5.5, "zip": "123"}\n{"item_id": "c", "title": "Cap"}')
    save("new/links.csv", "user_id,friend_id,weight\n1,2,3\n")
    tables = read_tables(Source([tmp_path / "old", tmp_path / "new"]))
    assert tables.events["item_id"].to_list() == ["a", "b", "c"]
    assert tables.items.rows() == [("a", "Axe", 5.5, "123"), ("b", "Bow", 6, "008"), ("c", "Cap", None, None)]
    assert tables.links.rows() == [("2", "1", 1), ("1", "2", 3)]


def test_data_without_times_keeps_its_order_beside_data_with_them(save):
    paths = [save("a.csv", "user_id,item_id\n1,b\n1,a\n"), save("b.csv", "user_id,item_id,ts\n1,d,9\n1,c,8\n")]
    tables = read_tables(Source(paths))
    assert tables.events.rows() == [("1", "b"), ("1", "a"), ("1", "c"), ("1", "d")]
    assert "only the order" in tables.notes[0]


def test_parts_are_read_in_the_order_of_their_numbers(save, tmp_path):
    for number in (10, 2):
        save(f"data/events/part-{number}.csv", f"user_id,item_id\n1,{number}\n")
    save("data/events/_SUCCESS", "")
    for folder in ("data", "data/events"):
        assert read_tables(Source([tmp_path / folder])).events["item_id"].to_list() == ["2", "10"]
    save("data/events.csv", "user_id,item_id\n1,a\n")
    with pytest.raises(InputError, match=r"both events and events.csv could be the events"):
        read_tables(Source([tmp_path / "data"]))


LAYOUTS = {
    "MovieLens": {
        "ratings.csv": "userId,movieId,rating,timestamp\n1,7,4.0,964982703\n",
        "movies.csv": 'movieId,title,genres\n7,"Up, Up",Action|Comedy\n',
        "links.csv": "movieId,imdbId,tmdbId\n7,0114709,862\n",
        "tags.csv": "userId,movieId,tag,timestamp\n2,7,funny,1445714994\n",
    },
    "MovieLens 1M": {
        "ratings.dat": "1::7::4::964982703\n",
        "movies.dat": "7::Up, Up::Action|Comedy\n",
        "users.dat": "1::F::25::10::04806\n",
    },
    "MovieLens 100K": {
        "u.data": "1\t7\t4\t964982703\n",
        "u.item": "7|Up, Up|01-Jan-1995||about:blank|0|1|0|0|0|1" + "|0" * 13 + "\n",
        "u.user": "1|25|F|writer|04806\n",
    },
    "RecBole": {
        "ml.inter": "user_id:token\titem_id:token\trating:float\ttimestamp:float\n1\t7\t4\t964982703.0\n",
        "ml.item": "item_id:token\tmovie_title:token_seq\tclass:token_seq\n7\tUp, Up\tAction Comedy\n",
        "ml.user": "user_id:token\tage:token\tzip_code:token\n1\t25\t04806\n",
    },
    "Personalize": {
        "interactions.csv": "USER_ID,ITEM_ID,TIMESTAMP,EVENT_TYPE,EVENT_VALUE\n1,7,964982703,Watch,0.5\n",
        "items.csv": 'ITEM_ID,TITLE,GENRES,CREATION_TIMESTAMP\n7,"Up, Up",Action|Comedy,900000000\n',
    },
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_the_fields_usual_layouts_need_no_flags(save, tmp_path, layout):
    for name, content in LAYOUTS[layout].items():
        save(name, content)
    tables = read_tables(Source([tmp_path]))
    assert tables.events.row(0)[:3] == ("1", "7", datetime.fromtimestamp(964982703, UTC))
    assert tables.items.select("item_id", "title", "tags").rows() == [("7", "Up, Up", ["Action", "Comedy"])]
    assert tables.users is None or tables.users.select("age", "zip_code").rows() == [(25, "04806")]
    assert tables.links is None


def test_retailrocket_takes_each_items_latest_properties(save, tmp_path):
    save("events.csv", "timestamp,visitorid,event,itemid,transactionid\n1433221332117,25,addtocart,35,\n")
    header = "timestamp,itemid,property,value\n"
    save("item_properties_part1.csv", header + "1435460400000,35,available,1\n1435460400000,35,888,n5.0 9\n")
    save("item_properties_part2.csv", header + "1431226800000,35,available,0\n1431226800000,35,categoryid,1338\n")
    tables = read_tables(Source([tmp_path]))
    assert tables.events.rows() == [("25", "35", datetime(2015, 6, 2, 5, 2, 12, 117000, UTC), "addtocart")]
    assert tables.items.to_dicts() == [{"item_id": "35", "tags": ["1338"], "available": True}]


def test_a_date_and_a_time_of_day_in_two_columns_are_one_timestamp(read):
    events = read("Date;Time;user_id;item_id\n31.12.2025;18:05;1;a\n").events
    assert events["timestamp"].to_list() == [datetime(2025, 12, 31, 18, 5, tzinfo=UTC)]


def test_an_odd_attribute_stops_nothing(read_items):
    items = read_items(
        'item_id,part,sold,^a.*$,tags\na,2020-13-45,0000-00-00,1,"[""caf\\u00e9""]"\nb,,2020-01-02,,\n'
    ).items
    assert items.row(0) == ("a", ["café"], "2020-13-45", None, 1)
    parquet = io.BytesIO()
    pl.DataFrame({"item_id": ["a"], "images": [[{"url": "x"}]]}).write_parquet(parquet)
    tables = read_items(parquet.getvalue(), "i.parquet")
    assert (tables.items.columns, "images" in tables.notes[0]) == (["item_id"], True)


def test_a_column_of_times_under_a_strange_name_is_pointed_out(read):
    (note,) = read("user_id,item_id,InvoiceDate\n1,a,2025-01-01\n").notes
    assert note.endswith("add --column timestamp=InvoiceDate")


@pytest.mark.parametrize(
    "prices",
    [
        "(5.25);1,200.50;3",
        "($5.25);$1,200.50;$3",
        "-5,25 €;1.200,50 €;3 €",
        "EUR -5.25;EUR 1200.5;EUR 3",
        "5.25-;1\N{RIGHT SINGLE QUOTATION MARK}200.50;3",
        "".join(chr(ord(sign) + 0xFEE0) for sign in "-5.25") + ";1200.5;\N{FULLWIDTH DIGIT THREE}",
    ],
)
def test_prices_are_numbers_as_accountants_write_them(read_items, prices):
    rows = "".join(f"{item};{price}\n" for item, price in zip("abc", prices.split(";"), strict=True))
    assert read_items(f"item_id;price\n{rows}").items["price"].to_list() == [-5.25, 1200.5, 3]


def test_two_currencies_are_text_and_that_is_said(read_items):
    tables = read_items("item_id,price,year\na,$1,(2019)\nb,$2,(2020)\nc,€3,(2021)\n")
    assert tables.items.row(2) == ("c", "€3", "(2021)")
    (note,) = tables.notes
    assert note.endswith("line 4: '€3' has another unit than the cells above, so all of price is read as text")


def test_a_last_row_of_totals_is_left_out_unless_an_event_refers_to_it(save, read):
    items = save("items.csv", "item_id,price\na,1\nTotal,1\n")
    tables = read("ts,user_id,item_id,rating\n5,1,a,4\nTotal:,,,4\n", items=items)
    assert (tables.events.height, tables.items.rows(), len(tables.notes)) == (1, [("a", 1)], 2)
    assert read("user_id,item_id\n1,Total\n", items=items).items.height == 2


def test_one_columns_decimal_mark_settles_the_others(read_items):
    assert read_items("item_id;price;stock\n;EUR;pcs\na;19,99;12.000\n").items.rows() == [("a", 19.99, 12_000)]
    assert read_items('item_id,price,stock\na,19.99,"12,000"\n').items.rows() == [("a", 19.99, 12_000)]
    with pytest.raises(InputError, match=r"line 2: stock '12.000' has a point .* --decimal comma"):
        read_items("item_id;stock\na;12.000\n")
