from dataclasses import dataclass

import numpy as np
import pytest

from recsieve_shared.arrays import Floats, Ints
from recsieve_shared.artifact import Artifact, write_artifact
from recsieve_shared.errors import InputError
from recsieve_shared.vocabulary import MISSING, Vocabulary
from tests.fuzz.damage import resealed, sealed


@dataclass
class Record:
    name: str
    counts: Ints
    parts: dict[str, Floats]


RECORD = Record("naïve", np.arange(6, dtype=np.int32).reshape(2, 3).T, {"none": np.empty((0, 2), np.float32)})


@pytest.fixture
def path(tmp_path):
    write_artifact(tmp_path / "m.rsv", {"record": RECORD})
    return tmp_path / "m.rsv"


def test_a_record_comes_back_whole_and_its_version_follows_its_content(path):
    artifact = Artifact(path)
    record = artifact.section("record", Record)
    assert (record.name, record.counts.tolist(), record.parts["none"].shape) == (
        "naïve",
        [[0, 3], [1, 4], [2, 5]],
        (0, 2),
    )
    assert write_artifact(path, {"record": RECORD}) == artifact.version != write_artifact(path, {"other": RECORD})


def test_a_change_to_a_loaded_array_stays_out_of_the_file(path):
    Artifact(path).section("record", Record).counts[:] = 9
    assert Artifact(path).section("record", Record).counts[0, 0] == 0


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda data: b"", "not a recsieve artifact"),
        (lambda data: b"user_id,item_id\n" * 9, "not a recsieve artifact"),
        (lambda data: data[:-1], "checksum is wrong"),
        (lambda data: data[:-1] + b"\1", "checksum is wrong"),
        (lambda data: data[:8] + b"\x63" + data[9:], "newer format 99"),
        (lambda data: resealed(data.replace(b"[3, 2]", b"[99,9]")), "manifest can't be read"),
        (lambda data: resealed(data.replace(b"2], 64]", b"2],  0]")), "no array is float32"),  # on top of another
        (lambda data: data[:16] + b"\xff" * 8 + data[24:], "over the limit"),
        (lambda data: sealed({"record": np.empty((2**40, 0))}), "no array is float64"),
        (lambda data: sealed({"record": np.array([0, np.nan])}), "isn't finite"),
        (lambda data: sealed({"record": np.inf}), "isn't finite"),
        (lambda data: resealed(data.replace(b'"int32"', b'"O"    ')), "manifest can't be read"),
        (lambda data: resealed(data.replace(b'"int32"', b'"uint8"')), "record.counts: .* expected an array of int32"),
    ],
)
def test_a_damaged_file_is_refused_with_the_cause(path, change, cause):
    path.write_bytes(change(path.read_bytes()))
    with pytest.raises(InputError, match=cause):
        Artifact(path).section("record", Record)


def test_nan_is_never_written_and_the_old_file_stays(path):
    before = path.read_bytes()
    with pytest.raises(InputError, match="aren't finite"):
        write_artifact(path, {"scores": np.array([np.nan])})
    assert path.read_bytes() == before
    assert list(path.parent.iterdir()) == [path]


def test_ids_are_text_whatever_they_hold(path):
    ids = ["007", "7", "NA", "", "9007199254740993", "9007199254740992", "a\0b", "😀", "\ud800", "plumless", "buckeroo"]
    write_artifact(path, {"ids": Vocabulary.of(ids)})  # the last two share a CRC-32
    vocabulary = Artifact(path).section("ids", Vocabulary)
    assert vocabulary.numbers([*ids, "07"]).tolist() == [*range(len(ids)), MISSING]
    assert vocabulary.add("07") == vocabulary.add("07") == len(ids)
    assert [vocabulary[number] for number in range(len(vocabulary))] == [*ids, "07"]
