from recsieve_train import batch
from recsieve_train.trained import Trained


def test_several_processes_give_the_lists_of_one_in_the_same_order(artifact, monkeypatch):
    alone = batch.every_list(Trained.load(artifact), 3)
    monkeypatch.setattr(batch, "cores", lambda: 2)
    monkeypatch.setattr(batch, "_USERS_AT_ONCE", 70)
    monkeypatch.setattr(batch, "_USERS_PER_PROCESS", 1)
    assert batch.every_list_on_all_cores(artifact, 3).equals(alone)
