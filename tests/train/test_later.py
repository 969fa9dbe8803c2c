import polars as pl

from recsieve_shared.export import EVENT_NUMBER
from recsieve_train.later import not_trained_on
from recsieve_train.reading import Tables
from tests.worlds import dataset_of, funnel_of, took


def test_a_model_is_not_scored_on_the_part_of_an_export_that_it_learned_from():
    funnel = funnel_of(dataset_of(took("u", "a", "b")), ["popular"])
    funnel.last_event_by_store = {"ours": 2}
    events = pl.DataFrame({"item_id": ["from a file", "a", "b", "c"], EVENT_NUMBER: [None, 1, 2, 3]})

    def scored(store):
        return not_trained_on(funnel, Tables(events, None, None, None, [], last_event_by_store={store: 3}))[
            "item_id"
        ].to_list()

    assert scored("ours") == ["from a file", "c"]
    assert len(scored("another")) == 4
