"""A stored ranker is data from outside: it is checked, and can neither crash the process nor reach a file."""

import subprocess
import sys
from contextlib import suppress
from copy import deepcopy
from dataclasses import asdict, replace

import numpy as np
import onnx
import pytest

from recsieve_rank.fitting import fit_rankers
from recsieve_rank.ranker import Ranker
from recsieve_shared.artifact import Artifact, write_artifact
from recsieve_shared.errors import InputError
from recsieve_shared.settings.ranker import RankerSettings
from tests.rank.planted import LISTS, planted, random_rows, write_shards


@pytest.fixture(scope="module")
def ranker(tmp_path_factory):
    """Has every kind of array: trees, vocabularies, crosses, tables and a graph."""
    shards = write_shards(tmp_path_factory.mktemp("shards"), planted(LISTS, "single", lists=600))
    settings = RankerSettings(crosses=[["device", "tags"]], epochs=1)
    return fit_rankers(["gbdt_ffm"], LISTS, *shards, settings)[0].ranker


def reloaded(stored, folder):
    write_artifact(folder / "m.rsv", {"ranker": stored})
    return Artifact(folder / "m.rsv").section("ranker", Ranker)


def arrays(node):
    for key, value in node.items() if isinstance(node, dict) else enumerate(node):
        if isinstance(value, np.ndarray):
            yield node, key
        elif isinstance(value, dict | tuple):
            yield from arrays(value)


@pytest.mark.parametrize(
    "damage",
    [lambda array: array[:-1], lambda array: array[..., None], lambda array: np.full_like(array, 127) ** 4, np.flip],
    ids=["short", "extra axis", "huge", "reversed"],
)
def test_any_damaged_array_is_refused_or_scores_in_bounds(ranker, damage, tmp_path):
    stored, refused = deepcopy(asdict(ranker)), 0
    for node, key in arrays(stored):
        sound, node[key] = node[key], damage(node[key]).astype(node[key].dtype)
        refused += 1
        with suppress(InputError), np.errstate(all="ignore"):
            assert reloaded(stored, tmp_path).score(random_rows(LISTS, 2, 9)).shape == (2, 9)
            refused -= 1
        node[key] = sound
    assert refused >= 3


def name_a_file(graph):
    graph.initializer[0].data_location = onnx.TensorProto.EXTERNAL
    graph.initializer[0].external_data.add(key="location", value="weights.bin")


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda graph: graph.node.append(onnx.helper.make_node("Loop", [], ["x"])), "Loop isn't allowed"),
        (lambda graph: setattr(graph.node[0], "domain", "com.example"), "isn't allowed"),
        (lambda graph: graph.node.append(onnx.helper.make_node("Div", ["x", "y"], ["z"])), "divides by"),
        (name_a_file, "names a file outside"),
    ],
)
def test_a_graph_that_is_more_than_arithmetic_is_refused(ranker, change, cause, tmp_path):
    stored = asdict(ranker)
    network = stored["parts"][0]["model"]
    model = onnx.load_model_from_string(network["onnx"].tobytes())
    change(model.graph)
    network["onnx"] = np.frombuffer(model.SerializeToString(), np.uint8)
    with pytest.raises(InputError, match=cause):
        reloaded(stored, tmp_path)


@pytest.mark.parametrize("name", ["request_numbers", "request_codes", "history", "numbers", "codes"])
def test_rows_of_another_shape_or_type_are_refused(ranker, name):
    rows = random_rows(LISTS, 2, 3)
    array = getattr(rows, name)
    for wrong in (array[..., :-1], array[:1], array.astype(np.float64), array.ravel()):
        with pytest.raises(ValueError, match=r"; gbdt_ffm reads"):
            ranker.score(replace(rows, **{name: wrong}))


def test_a_ranker_that_reads_no_history_needs_none(ranker):
    rows = random_rows(LISTS, 2, 3)
    np.testing.assert_array_equal(ranker.score(replace(rows, history=rows.history[:, :0])), ranker.score(rows))


def test_serving_imports_neither_torch_nor_lightgbm(ranker, tmp_path):
    write_artifact(tmp_path / "m.rsv", {"ranker": ranker})
    script = """
import sys
from pathlib import Path
from recsieve_rank.ranker import Ranker
from recsieve_shared.artifact import Artifact
Artifact(Path(sys.argv[1])).section("ranker", Ranker)
print(sorted({"torch", "lightgbm", "onnxruntime"} & set(sys.modules)))
"""
    assert subprocess.check_output([sys.executable, "-c", script, tmp_path / "m.rsv"], text=True) == "['onnxruntime']\n"


def test_onnx_runtime_is_told_to_send_no_telemetry():
    script = "import os, recsieve_rank; print(os.environ['ORT_DISABLE_TELEMETRY'])"
    assert subprocess.check_output([sys.executable, "-c", script], env={}, text=True) == "1\n"
