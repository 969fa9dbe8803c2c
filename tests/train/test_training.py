from dataclasses import replace

import numpy as np
import pytest

from recsieve_recall.probes import Probe, answers_probes
from recsieve_shared.artifact import Artifact
from recsieve_shared.errors import InputError
from recsieve_shared.progress import silent
from recsieve_shared.settings import Settings
from recsieve_train.cases import cases_of
from recsieve_train.examples import Lists
from recsieve_train.study import Study
from recsieve_train.trained import Trained
from recsieve_train.training import train
from tests.worlds import dataset_of, day, took


def ask(trained, user, n=10):
    query = trained.funnel.query(user)
    return trained.funnel.recommend(trained.rankers[0], query, trained.funnel.gate(query), n)


def test_the_funnel_beats_every_baseline_on_held_out_users(artifact):
    evaluation = Trained.load(artifact).evaluation
    assert [quality.name for quality in evaluation.baselines] == ["popularity", "trending", "ItemCF"]
    assert evaluation.rankers[0].ndcg > max(quality.ndcg for quality in evaluation.baselines)
    assert not evaluation.below_baseline


def test_a_training_row_scores_as_its_item_does_when_served(artifact, dataset):
    trained = Trained.load(artifact)
    funnel, lists, served = trained.funnel, Lists(), []
    for case in some_cases(funnel, dataset):
        lists.add(funnel, case, funnel.recall(case.query, case.gate, 1), needs_hit=False)
        served.append(
            [
                dict(zip(*funnel.recommend(ranker, case.query, case.gate, 300), strict=True))
                for ranker in trained.rankers
            ]
        )
    examples = lists.examples()
    for place, ranker in enumerate(trained.rankers):
        for scores, codes, pages in zip(ranker.score(examples.rows), examples.rows.codes, served, strict=True):
            expected = [pages[place][funnel.catalogue.ids[code - 1]] for code in codes[:, 0]]
            np.testing.assert_allclose(scores, expected, rtol=1e-4)


def some_cases(funnel, dataset):
    """Cases in which each user goes on to take an item at random."""
    events = dataset.events[np.arange(0, len(dataset.events), 300)]
    return list(cases_of(funnel, replace(events, items=events.items[::-1].copy())))


def test_sampled_candidates_stand_for_all_the_others(artifact, dataset):
    funnel, lists = Trained.load(artifact).funnel, Lists()
    for case in some_cases(funnel, dataset):
        lists.add(funnel, case, funnel.recall(case.query, case.gate, 1), needs_hit=False)
    assert lists.examples().weights.sum(axis=1).mean() == pytest.approx(300, rel=0.02)


def test_what_was_shown_and_not_taken_is_a_negative(artifact, dataset):
    funnel, lists = Trained.load(artifact).funnel, Lists()
    case = some_cases(funnel, dataset)[0]
    candidates = funnel.recall(case.query, case.gate, 1)
    others = np.setdiff1d(np.arange(900, dtype=np.int32), [*candidates.items, *case.wanted])
    shown = others[case.gate.admitted(others)][:1]
    lists.add(funnel, replace(case, shown=shown), candidates, needs_hit=False)
    examples = lists.examples()
    row = examples.rows.codes[0, :, 0] == shown + 1
    assert (examples.labels[0, row].tolist(), examples.weights[0, row].tolist()) == ([0], [1])


def test_an_artifact_gives_its_recorded_answers_and_another_ranker_does_not(artifact):
    trained, probes = Trained.load(artifact), Artifact(artifact).section("probes", list[Probe])
    assert answers_probes(trained.funnel, trained.rankers[0], probes)
    assert not answers_probes(trained.funnel, trained.rankers[1], probes)


@pytest.mark.parametrize(
    "events",
    [
        took("a", "x"),
        took("a", "x", "y") + took("b", "y", "z"),
        took("only", *map(str, range(20))),
        [row for n in range(20) for row in took(str(n), "only", timestamp=day(n))],
        [row for n in range(20) for row in took(str(n % 3), str(n), timestamp=day(0))],
    ],
)
def test_a_handful_of_events_gives_a_working_artifact_and_a_line_on_why(events, tmp_path):
    training = train(dataset_of(events), Settings())
    training.trained.save(tmp_path / "m.rsv")
    page = ask(Trained.load(tmp_path / "m.rsv"), "a stranger", 50)
    assert sorted(page.item_ids) == sorted({row["item_id"] for row in events})
    assert all(0 < score < 1 for score in page.scores)
    assert "too few events to learn a ranker" in training.notes[-1]


def test_with_four_events_a_user_still_gets_what_goes_with_their_item():
    trained = train(
        dataset_of(took("a", "x", "y") + took("b", "x") + took("c", "z") + took("d", "z")), Settings()
    ).trained
    assert ask(trained, "b").item_ids == ["y", "z"]


@pytest.mark.parametrize("friends_matter", [True, False])
def test_a_route_is_on_only_if_it_adds_something(friends_matter):
    random = np.random.default_rng(0)
    baskets = random.integers(0, 2000, (250, 12))
    events = [
        row for user in range(500) for row in took(str(user), *map(str, random.permutation(baskets[user // 2])[:8]))
    ]
    events = events if friends_matter else [row | {"item_id": str(int(row["item_id"]) % 60)} for row in events]
    friend_of = [user ^ 1 for user in range(500)] if friends_matter else random.permutation(500)
    links = [{"user_id": str(user), "friend_id": str(friend)} for user, friend in enumerate(friend_of)]
    study = Study(dataset_of(events, links=links), silent)
    study.choose_routes(Settings().recall)
    verdicts = {report.name: report.verdict for report in study.reports}
    assert verdicts["social"] == ("on" if friends_matter else "off: adds nothing")
    assert ("social" in study.funnel.routes) == friends_matter
    assert verdicts["fresh"] == "off: needs events with a timestamp"


def test_named_routes_are_the_only_ones_that_bring_candidates():
    dataset = dataset_of(took("a", "x", "y") + took("b", "x"))
    assert list(train(dataset, Settings(recall={"routes": ["itemcf", "social"]})).trained.funnel.quotas) == ["itemcf"]
    with pytest.raises(InputError, match="the data feeds none of them; social needs a links table"):
        train(dataset, Settings(recall={"routes": ["social"]}))
    with pytest.raises(InputError, match="there is no route 'item_cf'"):
        train(dataset, Settings(recall={"routes": ["item_cf"]}))
