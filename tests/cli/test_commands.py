from pathlib import Path

import polars as pl
import pytest

from recsieve_train.trained import Trained

EVENTS = "user_id,item_id\nNA,007\nNA,7\n[/b],7\n[/b],9007199254740993\n"


def test_four_events_go_from_a_file_to_lists_with_their_ids_intact(recsieve):
    Path("events.csv").write_text(EVENTS)
    assert "too few events" in recsieve("train", "events.csv", "-o", "m.rsv")
    recsieve("batch", "m.rsv", "-o", "lists.parquet")
    assert pl.read_parquet("lists.parquet").drop("score").rows() == [("NA", "9007199254740993", 1), ("[/b]", "007", 1)]


def test_batch_gives_every_user_the_list_that_the_funnel_does(recsieve, artifact):
    recsieve("batch", artifact, "-o", "lists.parquet", "-n", 5)
    lists, trained = pl.read_parquet("lists.parquet"), Trained.load(artifact)
    assert len(lists) == 5 * len(trained.funnel.people.ids)
    query = trained.funnel.query("42")
    page = trained.funnel.recommend(trained.rankers[0], query, trained.funnel.gate(query), 5)
    assert lists.filter(user_id="42").select("item_id", "score").rows() == list(zip(*page, strict=True))


def test_evaluate_counts_newcomers_and_unknown_items(recsieve):
    Path("events.csv").write_text("user_id,item_id\na,x\na,y\nb,x\n")
    Path("later.csv").write_text("user_id,item_id\nb,y\nnewcomer,y\nnewcomer,unknown\na,x\n")
    recsieve("train", "events.csv")
    printed = " ".join(recsieve("evaluate", "model.rsv", "later.csv").split())
    # b's only item heads the list, and one of the newcomer's two is second: (1 + 0.6309 / 1.6309) / 2
    assert "Quality for 2 users" in printed
    assert "recsieve: prior 0.6934 ± 0.3066 0.7500" in printed


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("train absent.csv", "absent.csv"),
        ("train events.csv -o events.csv", "is also an input"),
        ("train events.csv -o no/folder.rsv", "can't be written"),
        ("train events.csv --ranker deep_fm", "there is no ranker 'deep_fm'"),
        ("train events.csv --config absent.toml", "absent.toml: can't be read"),
        ("batch events.csv", "not a recsieve artifact"),
        ("compare events.csv", "too few events"),
    ],
)
def test_a_mistake_gets_its_cause_and_leaves_no_file(recsieve, words, cause):
    Path("events.csv").write_text(EVENTS)
    with pytest.raises(SystemExit, match=cause):
        recsieve(*words.split())
    assert [(path.name, path.read_text()) for path in Path().iterdir()] == [("events.csv", EVENTS)]
