"""Leaf bitmasks give what LightGBM gives."""

import json
import subprocess
import sys

import numpy as np

from recsieve_rank.ranker import logits_of
from recsieve_rank.scoring.forest import Forest
from recsieve_shared.artifact import Artifact
from recsieve_shared.rows import Rows

# LightGBM runs in a process of its own, since it can't share one with torch on every system.
FIT = """
import json, sys
from pathlib import Path
import lightgbm, numpy as np
from recsieve_rank.fitting.trees import forest_from
from recsieve_rank.scoring.columns import Columns
from recsieve_rank.scoring.row_map import RowMap
from recsieve_shared.artifact import write_artifact
from recsieve_shared.rows import Field, Rows, Side

random = np.random.default_rng(0)
request = Side(("a",), (Field("b", 9),))
item = Side(("c", "d"), (Field("e", 300), Field("tags", 50, 3), Field("f", 9, ordered=True)))
counts = {side: [random.integers(0, 9, field.size) for field in side.fields] for side in (request, item)}
columns = Columns(*(RowMap.fit(side, counts[side], min_count=1) for side in counts))
rows = Rows(
    random.standard_normal((200, 1), np.float32),
    random.integers(0, 11, (200, 1), np.int32),
    np.zeros((200, 0, 5), np.int32),
    # Neighbouring floats, so that a threshold lies between two values with no float32 between them.
    (np.float32(1).view(np.int32) + random.integers(0, 20, (200, 37, 2), np.int32)).view(np.float32),
    random.integers(-1, [310, 50, 50, 50, 9], (200, 37, 5), np.int32),
)
request, items = columns(rows)
matrix = np.concatenate([request.repeat(37, axis=1), items]).T
target = np.sin(matrix.argsort(axis=0, kind="stable").argsort(axis=0) / 400).sum(axis=1)
parameters = {"num_leaves": 31, "min_data_per_group": 5, "cat_smooth": 1, "num_threads": 1, "verbosity": -1}
data = lightgbm.Dataset(matrix[:6000], target[:6000], categorical_feature=columns.categorical(1, 2))
booster = lightgbm.train(parameters, data, 60)
forest = forest_from([tree["tree_structure"] for tree in booster.dump_model()["tree_info"]], columns)
write_artifact(Path(sys.argv[1]), {"forest": forest, "rows": rows})
print(json.dumps(booster.predict(matrix).tolist()))
"""


def test_numbers_categories_and_tags_on_both_sides_reach_lightgbms_leaves(tmp_path):
    expected = json.loads(subprocess.check_output([sys.executable, "-c", FIT, tmp_path / "forest.rsv"]))
    artifact = Artifact(tmp_path / "forest.rsv")
    forest, rows = artifact.section("forest", Forest), artifact.section("rows", Rows)

    assert {0, 1, 2, 3, 4} <= set(forest.splits), "the trees should test the request and the item, in both ways"
    np.testing.assert_allclose(logits_of(forest, rows).ravel(), expected, atol=1e-4)
