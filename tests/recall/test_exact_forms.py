"""The estimates that scale, against their definitions on a small graph."""

import numpy as np
import pytest

from recsieve_recall.learned.nearest import Nearest, recall_of
from recsieve_recall.learned.neighbours import SHARED, WALK
from recsieve_recall.routes import personalrank, simrank
from recsieve_recall.tables.tally import Tally
from recsieve_recall.tables.top import top
from tests.worlds import dataset_of, took


@pytest.fixture(scope="module", params=range(3))
def graph(request):
    """A past, and its users × items matrix."""
    random = np.random.default_rng(request.param)
    events = [row for user in range(9) for row in took(str(user), *map(str, random.choice(7, random.integers(1, 4))))]
    past = dataset_of(events).past()
    matrix = np.zeros((9, past.items))
    matrix[past.liked.users, past.liked.items] = 1
    return past, matrix


def dense(table, kind=0):
    rows, places = table.entries()
    matrix = np.zeros((len(table), len(table)))
    matrix[rows, table.values[places]] = table.weights[places, kind]
    return matrix


def off_diagonal(matrix):
    return matrix * (1 - np.eye(len(matrix)))


def steps(matrix):
    """The chances of item → user, and of user → item."""
    return (matrix / matrix.sum(axis=0)).T, matrix / matrix.sum(axis=1, keepdims=True)


def test_neighbours_count_shared_users_and_two_step_walks(graph):
    past, matrix = graph
    to_user, to_item = steps(matrix)
    np.testing.assert_allclose(dense(past.neighbours, SHARED), off_diagonal(matrix.T @ matrix))
    np.testing.assert_allclose(dense(past.neighbours, WALK), off_diagonal(to_user @ to_item), atol=1e-6)


@pytest.mark.parametrize(("options", "within"), [({"tolerance": 1e-6}, 1e-4), ({}, 0.01)])
def test_personalrank_solves_the_walk_with_restart(graph, options, within):
    past, matrix = graph
    to_user, to_item = steps(matrix)
    restart = personalrank.RESTART
    exact = restart * np.linalg.inv(np.eye(past.items) - (1 - restart) * to_user @ to_item)
    np.testing.assert_allclose(dense(personalrank.walk_ends(past, **options)), off_diagonal(exact), atol=within)


def test_simrank_converges_on_the_recursive_definition(graph):
    past, matrix = graph
    to_user, to_item = steps(matrix)
    items, users = np.eye(past.items), np.eye(len(matrix))
    for _ in range(simrank.STEPS):
        items, users = (
            off_diagonal(simrank.DECAY * to_user @ users @ to_user.T) + np.eye(len(items)),
            off_diagonal(simrank.DECAY * to_item @ items @ to_item.T) + np.eye(len(users)),
        )
    np.testing.assert_allclose(dense(simrank.similarities(past, rounds=1500)), off_diagonal(items), atol=0.03)


def test_a_tally_is_a_product_of_matrices(graph):
    past, _ = graph
    rows, views = np.array([2, 0, 99], np.int32), np.array([[1, 0], [0.5, 2], [7, 7]], np.float32)
    sums = np.hstack([dense(past.neighbours, kind)[rows[:2]].T @ views[:2] for kind in (SHARED, WALK)])
    evidence = Tally(past.neighbours, rows, views).evidence(np.arange(past.items, dtype=np.int32))
    np.testing.assert_allclose(evidence, np.hstack([sums, sums / np.maximum(sums.max(axis=0), 1e-9)]), atol=1e-6)


@pytest.mark.parametrize("seed", range(20))
def test_top_is_a_stable_sort_of_the_positive_scores(seed):
    random = np.random.default_rng(seed)
    scores = (random.standard_normal(random.integers(0, 3000)).round(seed % 4) ** (1 + 2 * (seed % 9))).astype(
        np.float32
    )
    most = int(random.integers(0, 400))
    assert (
        top(scores, most).tolist()
        == [place for place in np.argsort(-scores, kind="stable") if scores[place] > 0][:most]
    )


@pytest.mark.parametrize("spread", [0, 1])
def test_approximate_search_finds_nearly_all_that_exact_search_does(spread):
    random = np.random.default_rng(0)
    points = random.standard_normal((40, 32))[random.integers(0, 40, 30_000)] + random.standard_normal((30_000, 32))
    points = (points * random.lognormal(0, spread / 4, (30_000, 1))).astype(np.float32)
    nearest, unseen = Nearest.fit(np.arange(30_000, dtype=np.int32), points, points[:200]), points[200:300]
    found = nearest.build(points[nearest.items]).search(unseen, 100)[1]
    assert nearest.probes < len(nearest.centroids) / 2
    assert recall_of(found, np.argsort(-unseen @ points.T)[:, :100]) >= 0.95
