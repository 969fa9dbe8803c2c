import numpy as np

from recsieve_recall.tables.ragged import Ragged


def test_rows_that_are_put_again_and_again_stay_right_and_take_bounded_room():
    random, table = np.random.default_rng(0), Ragged.of_lengths([2, 0, 1], [5, 6, 7], [[5], [6], [7]])
    expected = {0: [5, 6], 2: [7]}
    for _ in range(3000):
        row, value = random.integers(0, 12, 2).tolist()
        others = [other for other in expected.get(row, []) if other != value]
        if random.random() < 0.2:
            table.remove(row, value)
            expected[row] = others
        else:
            table.put_first(row, value, value, 4)
            expected[row] = [value, *others][:4]
    for row in range(-1, 100):
        assert table[row].tolist() == table.weights[table.span(row), 0].tolist() == expected.get(row, [])
    assert len(table.values) < 300
