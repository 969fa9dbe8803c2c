import csv
import gzip
import io
import json
from datetime import UTC, datetime

import polars as pl
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from polars.testing import assert_frame_equal

from recsieve_shared.errors import InputError
from recsieve_train.reading import Source, read_tables, text

HEADER = "user_id,item_id,timestamp,event,rating"
ROWS = [
    "007,A1,2025-01-03 10:00:00,view,4.5",
    "NA,0110912,2025-01-13 11:30:05,purchase,3",
    "NA,A1,2025-01-13 11:30:05,cart,",
    "9007199254740993,café,2025-12-31 18:05:00,view,0.5",
]
CLEAN = "\n".join([HEADER, *ROWS]) + "\n"
EXPECTED = pl.DataFrame(
    {
        "user_id": ["007", "NA", "NA", "9007199254740993"],
        "item_id": ["A1", "0110912", "A1", "café"],
        "timestamp": [
            datetime(2025, 1, 3, 10, tzinfo=UTC),
            datetime(2025, 1, 13, 11, 30, 5, tzinfo=UTC),
            datetime(2025, 1, 13, 11, 30, 5, tzinfo=UTC),
            datetime(2025, 12, 31, 18, 5, tzinfo=UTC),
        ],
        "event": ["view", "purchase", "cart", "view"],
        "rating": [4.5, 3.0, None, 0.5],
    }
)
FORMS = {
    "clean": CLEAN,
    "semicolons": CLEAN.replace(",", ";"),
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", "|"),
    "decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "byte-order mark": "\ufeff" + CLEAN,
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "no final newline": CLEAN.rstrip(),
    "all quoted": "".join('"' + line.replace(",", '","') + '"\n' for line in [HEADER, *ROWS]),
    "spaces after separators": CLEAN.replace(",", ", "),
    "trailing separators": CLEAN.replace("\n", ",\n"),
    "trailing separators in rows only": HEADER + "\n" + ",\n".join(ROWS) + ",\n",
    "empty rows": CLEAN.replace("\n", "\n\n,,,,\n  \n"),
    "title": "Sales, by user,,,,\nExported,2026-01-01\n\n" + CLEAN,
    "sep line": "sep=;\n" + CLEAN.replace(",", ";"),
    "other names": CLEAN.replace(HEADER, "User ID,movieId, TIME ,Event-Type,Stars"),
    "newest first": "\n".join([HEADER, *reversed(ROWS)]),
    "two files joined": "\n".join([HEADER, *ROWS[:2], HEADER, *ROWS[2:]]),
    "unnamed index": "\n".join([f",{HEADER}", *(f"{number},{row}" for number, row in enumerate(ROWS))]),
    "kinds in capitals": CLEAN.replace("view", "View"),
}


@pytest.fixture(params=[8 << 20, 100], ids=["one block", "many blocks"])
def _blocks(request, monkeypatch):
    monkeypatch.setattr(text, "BLOCK_CHARACTERS", request.param)


@pytest.mark.usefixtures("_blocks")
@pytest.mark.parametrize("form", FORMS)
def test_a_file_as_people_save_it_reads_as_the_clean_one(read, form):
    tables = read(FORMS[form])
    assert_frame_equal(tables.events, EXPECTED)
    assert tables.notes == []


@pytest.mark.usefixtures("_blocks")
@pytest.mark.parametrize("name", ["e.parquet", "e.jsonl", "e.jsonl.gz", "e.csv.gz", "E.CSV", "[e]*.parquet"])
def test_every_format_gives_the_same_frame(read, name):
    buffer = io.BytesIO()
    write = (
        EXPECTED.write_parquet if "parquet" in name else EXPECTED.write_ndjson if "json" in name else EXPECTED.write_csv
    )
    write(buffer)
    assert_frame_equal(read(buffer.getvalue(), name).events, EXPECTED)


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_another_encoding_is_read_when_named(read, encoding):
    with pytest.raises(InputError, match=r"events.csv, line \d: isn't utf-8 text.*--encoding"):
        read(CLEAN.encode(encoding))
    assert_frame_equal(read(CLEAN.encode(encoding), encoding=encoding).events, EXPECTED)


def test_a_json_integer_stands_for_its_digits(read):
    ids = [7, "007", 2**53 + 1, 2**64 + 1, "NA", 1.5]
    events = read("".join(json.dumps({"user_id": each, "item_id": 1}) + "\n" for each in ids), "e.jsonl").events
    assert events["user_id"].to_list() == list(map(str, ids))


def test_ids_that_pandas_made_floats_still_join(read, tmp_path):
    assert read("user_id,item_id\n17850.0,1.0\n12.0,1.5\n").events.rows() == [("17850", "1.0"), ("12", "1.5")]
    pl.DataFrame({"user_id": [17850.0], "item_id": [2**63 - 1]}).write_parquet(tmp_path / "e.parquet")
    assert read_tables(Source([tmp_path / "e.parquet"])).events.rows() == [("17850", str(2**63 - 1))]
    pl.DataFrame({"user_id": [1e17], "item_id": [1]}).write_parquet(tmp_path / "e.parquet")
    with pytest.raises(InputError, match=r"row 1: user_id .* was rounded"):
        read_tables(Source([tmp_path / "e.parquet"]))


def test_a_stray_quote_stays_in_its_cell(read):
    assert read('user_id,item_id\n1,12" pan\n2,5" pot\n').events["item_id"].to_list() == ['12" pan', '5" pot']
    assert read('user_id\titem_id\n1\t"Weird" Al\n2\tb\n').events["item_id"].to_list() == ['"Weird" Al', "b"]


IDS = st.text(',;|\t"\n\\ aé0', min_size=1, max_size=6).map(str.strip).filter(bool)


@pytest.mark.usefixtures("_blocks")
@settings(max_examples=60, derandomize=True, deadline=None, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(rows=st.lists(st.tuples(IDS, IDS), min_size=1, max_size=30), separator=st.sampled_from(",;\t|"))
def test_whatever_a_csv_writer_wrote_comes_back(read, rows, separator):
    file = io.StringIO()
    csv.writer(file, delimiter=separator).writerows([("user_id", "item_id"), *rows])
    assert read(file.getvalue()).events.rows() == rows


@settings(
    max_examples=150, derandomize=True, deadline=None, suppress_health_check=[HealthCheck.function_scoped_fixture]
)
@given(place=st.integers(0, len(CLEAN)), cut=st.integers(0, 9), junk=st.text('",;\n\0:.-9e[{', max_size=4))
def test_a_damaged_file_gives_events_or_a_message(read, place, cut, junk):
    try:
        outcome = read(CLEAN[:place] + junk + CLEAN[place + cut :]).events["user_id"].count()
    except InputError as error:
        outcome = "events.csv" in str(error)
    assert outcome


@pytest.mark.usefixtures("_blocks")
@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("1,a", "line 9: the table has 5 columns, but this row has 2"),
        ('"1,2,3,4",a', "line 9: the table has 5 columns, but this row has 2"),
        ("1,a,b,2025-01-01,view,1", "line 9: .*this row has 6; quote a cell"),
        ('1,"a,2025-01-01,view,1', "line 9: a quote is out of place or never closed"),
        ("1,a,yesterday,view,1", "line 9: timestamp 'yesterday' isn't a time"),
        ("1,a,2025-02-30,view,1", "line 9: timestamp '2025-02-30' isn't a time"),
        ("1,a,2025-01-01,view,good", "line 9: rating 'good' isn't a number"),
    ],
)
def test_a_broken_row_is_named_by_its_line(read, row, cause):
    with pytest.raises(InputError, match=f"events.csv, {cause}"):
        read(f'Title\n{CLEAN}1,"two\nlines",2025-01-01,view,1\n{row}\n{ROWS[0]}\n')


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("e.csv", "", "is empty"),
        ("e.csv", HEADER, "holds no events"),
        ("e.csv", "1,2,3\n", "has no user_id column among '1', '2', '3'.*--header"),
        ("e.csv", "user_id,item_id,item_id\n1,2,3\n", "two columns are named 'item_id'"),
        ("e.jsonl", '{"user_id": 1, "item_id": 1}\n\n{"user_id": 1,\n', "line 3: .*JSON Lines"),
        ("e.jsonl", '[{"user_id": 1, "item_id": 1}]', "line 1: it isn't an object"),
        ("e.jsonl", '{"user_id": [1], "item_id": 1}', "line 1: user_id .* isn't an id"),
        ("e.parquet", "PAR1 and nothing more", "can't be read as Parquet"),
        ("e.xlsx", "PK", "save the table as CSV"),
        ("e.csv", f"{HEADER}\n{'x' * 10_000_000}", "line 2: is longer than the limit"),
        ("e.csv", "user_id,item_id" + ",x" * 3000, "the limit is 2,000"),
        ("e.csv.gz", "user_id,item_id\n" + f"1,{'x' * 1000}\n" * 50_000, "unpacks to over 200 times its size"),
    ],
    ids=lambda value: value[:20],
)
def test_a_file_that_cannot_be_used_says_why(read, name, content, cause):
    with pytest.raises(InputError, match=f"{name}.*{cause}"):
        read(content, name)


def test_a_gzip_that_was_cut_short_is_refused(tmp_path):
    (tmp_path / "e.csv.gz").write_bytes(gzip.compress(CLEAN.encode())[:-12])
    with pytest.raises(InputError, match=r"e.csv.gz: can't be read"):
        read_tables(Source([tmp_path / "e.csv.gz"]))


def test_a_key_that_is_not_read_may_hold_anything(read):
    lines = [json.dumps({"user_id": 1, "item_id": 2, "extra": each}) for each in (1.5, {"a": [1]}, [{"b": 2}], "x")]
    assert read("\n".join(lines), "e.jsonl").events.rows() == [("1", "2")] * 4
