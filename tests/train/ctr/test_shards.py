import gzip
import json
from dataclasses import replace

import numpy as np
import polars as pl
import pytest

from recsieve_rank.fitting.shards import read
from recsieve_shared import limits
from recsieve_shared.errors import InputError
from recsieve_shared.progress import silent
from recsieve_shared.rows import EMPTY, UNKNOWN
from recsieve_shared.table.cells import HASH_BITS
from recsieve_train.ctr import Table, criteo_dialect, shards
from recsieve_train.ctr import table as table_module
from recsieve_train.ctr.counting import Counter
from recsieve_train.ctr.table import read_cells, read_chunks
from recsieve_train.reading import Dialect


def prepare(table, test_share=0):
    """The shards' record, and each part's examples."""
    with shards.sharded(table, test_share, silent) as made:
        return made, {part: [read(path) for path in getattr(made, part)] for part in ("train", "valid", "test")}


@pytest.fixture(scope="module")
def encoder(clicks, save):
    return prepare(Table(save(clicks, "t.parquet"), "clicked", ignore=["request"]))[0].encoder


def codes_of(encoder, **row):
    codes = iter(encoder.encode_rows([row]).codes[0, 0].tolist())
    return {field.name: [next(codes) for _ in range(field.slots)] for field in encoder.schema.item.fields}


def test_each_column_is_read_as_its_kind(encoder):
    assert {each.name: each.kind for each in encoder.inputs} == {
        "site": "text",
        "ad_id": "text",
        "tags": "tags",
        "price": "number",
        "member": "number",
        "shown": "time",
        "shown hour": "hour",
        "shown weekday": "weekday",
    }


@pytest.mark.parametrize("name", ["t.csv", "t.jsonl", "t.parquet"])
def test_a_file_and_a_request_give_the_same_codes(clicks, save, encoder, name):
    (chunk,) = read_chunks(save(clicks, name), Dialect(), ["site"])
    from_file = encoder.encode(read_cells(chunk, encoder.inputs, Dialect()))
    np.testing.assert_array_equal(from_file.codes, encoder.encode_rows(json.loads(clicks.write_json())).codes)


def test_every_format_gives_the_same_examples(clicks, save):
    tables = [Table(save(clicks, name), "CLICKED") for name in ("t.csv", "t.jsonl", "t.parquet")]
    first, *others = (prepare(table)[1]["train"][0].rows.codes for table in tables)
    assert all(np.array_equal(first, other) for other in others)


def test_one_value_has_one_code_however_it_is_written(encoder):
    plain = codes_of(encoder, ad_id=7, tags=["news", "sport"], price=9.5, member=True, shown="2025-01-03T10:00:00Z")
    assert UNKNOWN not in [code for codes in plain.values() for code in codes]
    assert plain == codes_of(encoder, ad_id="7", tags="news| sport|", price="9.5", member="true", shown=1735898400000)
    assert plain == codes_of(encoder, AdId=7.0, TAGS="news|sport", price=9.5, member=1, shown="2025-01-03T12:00+02:00")
    assert codes_of(encoder, site="007") != codes_of(encoder, site="7")


def test_an_accent_has_one_code_whether_it_is_part_of_its_letter_or_follows_it(clicks, save, encoder):
    assert codes_of(encoder, site="cafe\u0301") == codes_of(encoder, site="café") != codes_of(encoder, site="cafe")
    (chunk,) = read_chunks(save(clicks.with_columns(pl.col("site").str.normalize("NFD")), "t.csv"), Dialect(), ["site"])
    from_file = encoder.encode(read_cells(chunk, encoder.inputs, Dialect()))
    np.testing.assert_array_equal(from_file.codes, encoder.encode_rows(json.loads(clicks.write_json())).codes)


def test_a_request_for_too_many_values_is_refused_though_its_rows_are_empty(encoder):
    with pytest.raises(InputError, match="takes at most"):
        encoder.encode_rows([{}] * (limits.SCORED_VALUES // encoder.schema.item.slots + 1))


def test_a_decimal_comma_in_one_column_says_that_a_point_in_another_marks_thousands(tmp_path):
    (tmp_path / "t.csv").write_text("label;price;views\n" + "1;19,99;12.000\n0;5,5;900\n" * 10)
    assert prepare(Table(tmp_path / "t.csv", "label"))[0].probes[0] == {"price": 19.99, "views": 12_000}
    with pytest.raises(InputError, match=r"line 2: views .*--decimal"):
        prepare(Table(tmp_path / "t.csv", "label", ignore=["price"]))


def test_long_texts_make_shorter_chunks(tmp_path, monkeypatch):
    monkeypatch.setattr(table_module, "CHUNK_BYTES", 1 << 20)
    for part in range(4):
        (tmp_path / f"part-{part}.csv").write_text("label,page\n" + f"1,{'x' * 60_000}\n" * 10)
    assert [chunk.rows.height for chunk in read_chunks(tmp_path, Dialect(), ["label"])] == [20, 20]


def test_a_small_file_that_unpacks_to_a_huge_one_is_refused(tmp_path):
    ten_megabytes = gzip.compress((b"1," + b"x" * 10_000 + b"\n") * 1000)
    (tmp_path / "t.csv.gz").write_bytes(gzip.compress(b"label,a\n") + ten_megabytes * 1000)
    with pytest.raises(InputError, match="unpacks to"):
        prepare(Table(tmp_path / "t.csv.gz", "label"))


def test_unseen_and_missing_values_borrow_no_other_code(encoder):
    codes = codes_of(encoder, ad_id="new", tags=["new"], price=None, shown=float("inf"))
    assert [codes[name] for name in ("ad_id", "tags", "price", "shown hour")] == [[0], [UNKNOWN, EMPTY], [0], [0]]


def test_bins_follow_the_order_of_numbers(encoder):
    bins = [codes_of(encoder, price=price)["price"][0] for price in (-1e300, 8, 20, 50, 1e300)]
    assert bins == sorted(set(bins))
    assert (bins[0], bins[-1]) == (
        1,
        next(field.size - 1 for field in encoder.schema.item.fields if field.name == "price"),
    )


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ({"price": "cheap"}, "rows.1.price: 'cheap' isn't a number"),
        ({"price": 10**400}, "rows.1.price"),
        ({"site": {"a": 1}}, "rows.1.site: .* isn't text"),
        ({"tags": [["a"]]}, "rows.1.tags"),
        ({"shown": "today"}, "rows.1.shown: 'today' isn't ISO 8601"),
        ({"prise": 3}, "rows.1.prise: the model has no such column"),
    ],
)
def test_a_bad_row_of_a_request_is_named(encoder, row, cause):
    with pytest.raises(InputError, match=cause):
        encoder.encode_rows([{"request": "ignored", "clicked": 1}, row])


def test_a_sorted_table_is_dealt_evenly_and_no_row_twice(save, monkeypatch):
    monkeypatch.setattr(table_module, "CHUNK_CELLS", 5000)
    monkeypatch.setattr(shards, "_MOST_SHARD_ROWS", 1000)
    row = pl.int_range(10_000, eager=True)
    frame = pl.DataFrame({"label": row >= 8000, "a_id": row // 100, "b_id": row % 100})
    parts = prepare(Table(save(frame, "t.csv"), "label"), test_share=0.3)[1]
    sizes = {name: sum(len(shard.labels) for shard in part) for name, part in parts.items()}
    assert sizes == pytest.approx({"train": 6300, "valid": 700, "test": 3000}, abs=12)
    every = [shard for part in parts.values() for shard in part]
    assert len(np.unique(np.concatenate([shard.rows.codes[:, 0] for shard in every]), axis=0)) == 10_000
    assert all(abs(shard.labels[:300].mean() - 0.2) < 0.08 for shard in every)


def test_rare_values_and_those_only_held_out_are_unknown(save):
    frame = pl.DataFrame({"label": [0, 1] * 500, "pair": [f"p{row // 2}" for row in range(1000)]})
    parts = prepare(Table(save(frame, "t.csv"), "label"))[1]
    assert (parts["valid"][0].rows.codes == UNKNOWN).all()
    assert 0.05 < (parts["train"][0].rows.codes == UNKNOWN).mean() < 0.15


def test_frequent_texts_survive_a_flood_of_rare_ones():
    random, counter = np.random.default_rng(0), Counter(buckets=64)
    frequent = 1 << HASH_BITS | np.sort(random.integers(0, 1 << 40, 50))
    stream = np.r_[1 << HASH_BITS | random.integers(0, 1 << 40, 20_000), np.repeat(frequent, 400)]
    counter.add(random.permutation(stream))
    keys, codes = counter.frequent(10)
    assert keys.tolist() == frequent.tolist()
    assert sorted(codes) == list(range(1, 51))


@pytest.mark.parametrize("labels", [("no", "Yes"), ("-1", "+1"), ("0.0", "1.0"), ("False", "TRUE")])
def test_labels_may_be_written_in_the_usual_ways(save, labels):
    frame = pl.DataFrame({"label": [labels[0]] * 7 + [labels[1]] * 3, "x": range(10)})
    assert prepare(Table(save(frame, "t.csv"), "label"))[0].positives == 3


@pytest.mark.parametrize(
    ("labels", "flags", "cause"),
    [
        ([0, 1, 2, 1], {}, "line 4: label '2' isn't a binary label"),
        ([-1, 1, 0, 1], {}, "line 4: label '0' isn't a binary label"),
        ([0, 1, None, 1], {}, "line 4: the label label is missing"),
        ([1, 1, 1, 1], {}, "label has only one class, 1"),
        ([0, 0, 0, 1], {}, "label is 1 in only 1 rows"),
        ([0, 1, 0, 1], {"label": "click"}, "has no column 'click', which --label names; it has 'label', 'x'"),
        ([0, 1, 0, 1], {"ignore": ["y"]}, "has no column 'y', which --ignore names"),
        ([0, 1, 0, 1], {"ignore": ["x"]}, "has no column to learn from"),
    ],
)
def test_a_table_that_cannot_be_learned_from_says_why(save, labels, flags, cause):
    table = Table(save(pl.DataFrame({"label": labels, "x": range(4)}), "t.csv"), "label")
    with pytest.raises(InputError, match=cause):
        prepare(replace(table, **flags))


def test_criteos_layout_has_13_numbers_and_26_texts(tmp_path):
    path = tmp_path / "train.txt"
    path.write_text(
        "".join("\t".join([str(row % 2), *[str(row)] * 12, "", *["68fd1e64"] * 25, ""]) + "\n" for row in range(20))
    )
    made = prepare(Table(path, "label", dialect=criteo_dialect(path, Dialect())))[0]
    kinds = {each.name: each.kind for each in made.encoder.inputs}
    assert (made.rows, len(kinds), kinds["I1"], kinds["C1"]) == (20, 39, "number", "text")


def test_whole_numbers_that_may_be_codes_are_read_as_text_too(save):
    random, rows = np.random.default_rng(0), 20_000
    popularity = random.lognormal(0, 1, 500) / np.arange(1, 501)
    frame = pl.DataFrame(
        {
            "label": random.integers(0, 2, rows),
            "visits": random.lognormal(2, 1, rows).astype(int),
            "shop": random.integers(0, 200, rows),
            "artist": random.choice(500, rows, p=popularity / popularity.sum()),
            "stored": random.integers(0, 5, rows).astype(str),
            "named": random.integers(0, 5, rows),
        }
    )
    inputs = prepare(Table(save(frame, "t.parquet"), "label", text=["named"]))[0].encoder.inputs
    assert [each.column for each in inputs if each.is_text] == ["shop", "artist", "stored", "named"]
    assert [each.column for each in inputs if not each.is_text] == ["visits", "shop", "artist"]
