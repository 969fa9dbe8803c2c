"""Two recall replicas, each with a rank replica of its own, on one Redis Cluster and one state folder."""

from contextlib import ExitStack

import pytest

from recsieve_shared.artifact import Artifact
from tests.service.calls import ids, ok
from tests.service.processes import RedisCluster, Server, wait_for


@pytest.fixture(scope="module")
def replicas(artifact, tmp_path_factory):
    folder = tmp_path_factory.mktemp("replicas")
    with ExitStack() as stack:
        cluster = RedisCluster(stack, folder)
        ranks = [Server(folder / "state", "--role", "rank") for _ in range(2)]
        fronts = [
            Server(folder / "state", artifact, "--role", "recall", "--rank-url", rank.url, "--redis", node.url)
            for rank, node in zip(ranks, cluster.nodes, strict=False)
        ]
        for server in ranks + fronts:
            stack.callback(server.start().kill)
        for part in (cluster, *ranks, *fronts):
            part.ready()
        wait_for(lambda: not any(front.recommend(user_id="7")["degraded"] for front in fronts))
        yield fronts


def test_an_event_sent_to_one_replica_counts_once_and_shapes_the_next_list_of_the_other(replicas):
    one, other = replicas
    for user in range(20):
        event = {"user_id": user, "item_id": other.ids(user_id=user)[0], "event_id": user}
        assert one.send(event)["accepted"] == 1
        page = other.recommend(user_id=user)
        assert (event["item_id"] in ids(page), page["degraded"]) == (False, [])
        assert other.send(event)["duplicates"] == 1


def test_a_deletion_reaches_the_other_replica(replicas):
    one, other = replicas
    (best,) = other.ids(n=1)
    ok(one.admin.delete(f"/v1/items/{best}"))
    wait_for(lambda: best not in other.ids())


def test_replicas_share_an_experiment_from_its_start_to_its_promotion(replicas, second):
    def counts():
        arms = ok(one.admin.get("/v1/experiments"))["running"]["arms"]
        return [sum(arm[count] for arm in arms) for count in ("users", "lists", "taken")]

    (one, other), version = replicas, Artifact(second).version
    ok(one.push(second, activate=False))
    ok(one.admin.post("/v1/experiments", json={"name": "n", "arms": [{"name": "a"}, {"name": "b", "model": version}]}))
    wait_for(lambda: "arm" in other.recommend(user_id="early", explain=True))

    for user in range(30):
        here, there = (front.recommend(user_id=user) for front in replicas)
        assert (here["arm"], here["model"] == version) == (there["arm"], there["arm"] == "b")
        assert here["degraded"] == there["degraded"] == []
        for front in replicas:  # before the other has told the ledger of its list
            front.send({"user_id": user, "item_id": ids(there)[0], "request_id": there["request_id"]})
    wait_for(lambda: counts() == [30, 60, 30])

    ok(other.admin.post("/v1/experiments/promote", json={"arm": "b"}))
    wait_for(lambda: one.recommend()["model"] == version)
