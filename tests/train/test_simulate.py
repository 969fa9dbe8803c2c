import polars as pl
import pytest

from recsieve_shared.errors import InputError
from recsieve_train.reading import Source, read_tables
from recsieve_train.simulate import simulate


@pytest.fixture(scope="module")
def tables(tmp_path_factory):
    folder = tmp_path_factory.mktemp("shop")
    simulate(folder, users=1500, items=600, events=40_000)
    return read_tables(Source([folder], context=["device", "country"]))


@pytest.fixture(scope="module")
def events(tables):
    goods = tables.items.select("item_id", "created_at", goods=pl.col("tags").list.get(1))
    return tables.events.join(goods, "item_id", maintain_order="left").join(
        tables.users, "user_id", maintain_order="left"
    )


def test_the_tables_have_the_sizes_asked_for_and_join(tables, events):
    assert (tables.users.height, tables.items.height, events.height) == (1500, 600, 40_000)
    assert set(events["event"]) == {"view", "cart", "purchase", "impression", "dislike"}
    assert tables.notes == []


def test_new_items_arrive_and_are_not_taken_before(events):
    assert (events["created_at"] > events["timestamp"].min()).mean() > 0.05
    assert (events["created_at"] <= events["timestamp"]).all()


def agreement(events, *group):
    """The chance that two events of one group are on the same kind of goods."""
    alike, together = (events.group_by(*keys).len()["len"].cast(float) for keys in ([*group, "goods"], group))
    return (alike * (alike - 1)).sum() / (together * (together - 1)).sum()


@pytest.mark.parametrize(
    "group",
    [["user_id"], ["gender", pl.col("age") // 15], ["country"], ["device"], [pl.col("timestamp").dt.week()]],
    ids=["taste", "profile", "country", "device", "trend"],
)
def test_events_of_one_group_agree_more_than_by_chance(events, group):
    assert agreement(events, *group) > 1.02 * agreement(events, pl.lit(0))


def test_friends_take_the_same_items(tables, events):
    taken = events.select("user_id", "item_id").unique()

    def shared_items(links):
        return links.join(taken, "user_id").join(taken, left_on=["friend_id", "item_id"], right_on=taken.columns).height

    strangers = tables.links.with_columns(pl.col("friend_id").shuffle(seed=0))
    assert shared_items(tables.links) > 1.5 * shared_items(strangers)


def test_the_seed_decides_the_files(tmp_path):
    def written(seed):
        simulate(tmp_path, 20, 10, 100, seed)
        return (tmp_path / "events.parquet").read_bytes()

    assert written(1) == written(1) != written(2)


@pytest.mark.parametrize("sizes", [(1, 1, 1), (2, 3, 50), (100, 5, 2)])
def test_the_smallest_shops_can_be_read(tmp_path, sizes):
    simulate(tmp_path, *sizes)
    tables = read_tables(Source([tmp_path]))
    assert tables.events.height == sizes[2]
    assert set(tables.events["item_id"]) <= set(tables.items["item_id"])


def test_real_data_is_never_overwritten(tmp_path):
    pl.DataFrame({"user_id": ["1"], "item_id": ["a"]}).write_parquet(tmp_path / "events.parquet")
    with pytest.raises(InputError, match="wasn't simulated"):
        simulate(tmp_path, 5, 5, 5)
    assert pl.read_parquet(tmp_path / "events.parquet").height == 1
