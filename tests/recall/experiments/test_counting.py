import asyncio

import pytest

from recsieve_recall.experiments.counting import Counting
from recsieve_recall.experiments.split import Split
from recsieve_shared.registry import Registry
from recsieve_shared.settings.serving import ServingSettings
from recsieve_shared.state import locked
from recsieve_shared.store import open_store
from tests.recall.experiments.trials import experiment


def test_served_lists_outlast_a_wait_for_the_ledger_that_is_given_up(tmp_path):
    registry, store, trial = Registry(tmp_path, keep=2), open_store(ServingSettings(state=tmp_path)), experiment(1, 1)
    counting = Counting(tmp_path / "experiments", registry, store)
    registry.set_experiment(trial)

    async def lists_counted():
        await counting.begin(trial)
        counting.note_served("u", Split(trial).request_id("u"))
        with locked(counting.folder / "lock"), pytest.raises(TimeoutError):
            await asyncio.wait_for(counting.settle(), 0.05)
        _, totals = await counting.settle()
        await store.close()
        return sum(arm.lists for arm in totals)

    assert asyncio.run(lists_counted()) == 1
