from uuid import UUID

import numpy as np
import orjson
import pandas as pd
import polars as pl
import pytest

from recsieve.library.asking import as_json
from recsieve.library.frames import Spool


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        ([UUID(int=1), None], ["00000000-0000-0000-0000-000000000001", None]),
        ([np.int64(7), "a"], ["7", "a"]),
        ([2**200, 1], [str(2**200), "1"]),
        (["a|b", ["c", "d"]], ["a|b", "c|d"]),
        ([{"b", "a"}, None], ["a|b", None]),
        ([np.array([1, 0.5]), None], [[1, 0.5], None]),
        ([1, 2.5], [1, 2.5]),
    ],
)
def test_no_cell_of_a_pandas_frame_is_lost(tmp_path, cells, expected):
    frame = pd.DataFrame({"column": pd.Series(cells, dtype=object)})
    assert pl.read_parquet(Spool(tmp_path).path_of(frame, "items"))["column"].to_list() == expected


def test_a_named_index_is_sent_as_a_column():
    frame = pd.DataFrame({"timestamp": [5], "item_id": ["i"]})
    for indexed in (frame, frame.set_index("timestamp")):
        assert orjson.loads(as_json(indexed)) == [{"timestamp": 5, "item_id": "i"}]
