"""Whatever bytes a parser is given, it refuses them with a message, or gives something that is safe to use."""

import subprocess
import sys
import zlib
from contextlib import suppress
from functools import reduce
from operator import getitem
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from recsieve_recall.funnel import Funnel
from recsieve_recall.pages.cursor import Checksums, read_cursor, write_cursor
from recsieve_shared import limits
from recsieve_shared.artifact import Artifact, write_artifact
from recsieve_shared.errors import InputError
from recsieve_shared.vocabulary import Vocabulary
from recsieve_shared.wire import pack_rows, unpack_rows
from recsieve_train.trained import Trained
from tests.fuzz.damage import opened, resealed, sealed
from tests.fuzz.mutations import mutations
from tests.fuzz.rounds import ROUNDS

START = read_cursor(None)


def test_a_damaged_model_is_refused_or_serves_and_a_sound_one_compiles_nothing_late(artifact):
    done = subprocess.run(
        [sys.executable, "-m", "tests.fuzz.artifacts", artifact, "1", str(25 * ROUNDS)],
        cwd=Path(__file__).parents[2],
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stdout + done.stderr
    assert "refused" in done.stdout
    assert "served" in done.stdout


@pytest.mark.parametrize(
    ("place", "change"),
    [
        ("quotas.tags.items", lambda _: 2**63 - 1),  # the gate never returned
        ("candidates", lambda _: 0),
        ("catalogue.attributes.columns.title.codes.values", lambda codes: codes + 5000),
        ("routes.popular.heat", lambda heat: np.tile(heat, 2)),
        ("routes.fresh.newest", lambda items: items + 5000),
        ("routes.embedding.learned.nearest.items", lambda items: items + 5000),
    ],
)
def test_damage_that_would_show_only_in_some_requests_is_refused_at_once(artifact, tmp_path, place, change):
    sections, (*path, last) = opened(artifact.read_bytes()), place.split(".")
    holder = reduce(getitem, path, sections["funnel"])
    holder[last] = change(holder[last])
    (tmp_path / "m.rsv").write_bytes(sealed(sections))
    with pytest.raises(InputError, match="is damaged"):
        Artifact(tmp_path / "m.rsv").section("funnel", Funnel)


def test_a_changed_manifest_is_refused_or_names_only_bytes_of_the_file(tmp_path):
    path, accepted = tmp_path / "m.rsv", 0
    write_artifact(path, {"ids": Vocabulary.of(["a", "bc", "é"])})
    for data in mutations(path.read_bytes(), 500 * ROUNDS, head=256):
        path.write_bytes(resealed(data))
        with suppress(InputError):
            Artifact(path).section("ids", Vocabulary).numbers(["a", "bc", "other"])
            accepted += 1
    assert accepted


@settings(max_examples=50 * ROUNDS, derandomize=True, database=None, deadline=None)
@given(st.lists(st.lists(st.text(), min_size=1, max_size=5), min_size=1, max_size=4), st.integers(0, 20))
def test_a_cursor_names_every_item_of_its_pages_under_any_model(pages, trained):
    shown = list(dict.fromkeys(item for page in pages for item in page))
    ids, checksums = Vocabulary.of(shown[:trained][::-1]), START
    for item in shown:
        ids.add(item)
    for page in pages:
        checksums = read_cursor(write_cursor(checksums, page))
    assert {ids[item] for item in Checksums(ids).items(checksums)} == set(shown)


def test_a_changed_cursor_is_refused_or_means_the_same():
    cursor = write_cursor(START, ["a", "b", "c", "d"])
    for data in mutations(cursor.encode(), 3000 * ROUNDS):
        with suppress(InputError):
            assert not data or read_cursor(data.decode("latin-1")).tolist() == [zlib.crc32(bytes([c])) for c in b"abcd"]


def test_a_cursor_past_the_depth_is_refused():
    assert len(read_cursor(write_cursor(START, ["a"] * (limits.DEPTH - 1)))) == limits.DEPTH - 1
    with pytest.raises(InputError, match="cursor: "):
        read_cursor("c1" + "A" * 6 * limits.DEPTH)


def test_a_changed_body_for_the_rank_service_is_refused_or_scored(artifact):
    trained, scored = Trained.load(artifact), 0
    query = trained.funnel.query("7")
    rows = trained.funnel.describe(query, trained.funnel.given(query, np.arange(3, dtype=np.int32)))
    for body in mutations(pack_rows(rows), 500 * ROUNDS, head=16):
        for ranker in trained.rankers:
            with suppress(InputError):
                scores = ranker.score(unpack_rows(body, ranker.schema))
                assert ((scores >= 0) & (scores <= 1)).all()
                scored += 1
    assert scored
