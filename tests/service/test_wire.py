from dataclasses import astuple, replace

import numpy as np
import pytest

from recsieve_shared.errors import InputError
from recsieve_shared.wire import pack_rows, unpack_rows
from recsieve_train.trained import Trained


@pytest.fixture(scope="module")
def trained(artifact):
    return Trained.load(artifact)


def rows_of(funnel, *, history=True):
    query = funnel.query("7")
    return funnel.describe(query, funnel.recall(query, funnel.gate(query), 10), history=history)


@pytest.mark.parametrize("history", [True, False])
def test_rows_cross_the_wire_unchanged(trained, history):
    rows = rows_of(trained.funnel, history=history)
    for sent, received in zip(
        astuple(rows), astuple(unpack_rows(pack_rows(rows), trained.rankers[0].schema)), strict=True
    ):
        np.testing.assert_array_equal(sent, received, strict=True)


def test_a_body_that_a_kernel_could_trip_on_is_refused(trained):
    rows = rows_of(trained.funnel)
    spoilt = [replace(rows, codes=rows.codes - 5), replace(rows, numbers=rows.numbers * np.float32("nan"))]
    for body in (b"", b"{}" * 20, pack_rows(rows)[:-4], pack_rows(rows) + b"more", *map(pack_rows, spoilt)):
        with pytest.raises(InputError, match="body: "):
            unpack_rows(body, trained.rankers[0].schema)
