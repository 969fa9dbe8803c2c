"""The processes that fit one network together.

Each holds the whole model and draws the same batches, but takes only its share of each. They add their gradients up
before every step, so that the steps are those that one process would take.

The first process calls the others to a job through torchrun's store, by the path of the job's file.
"""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import timedelta
from itertools import count
from pathlib import Path

import numpy as np
import torch
from torch import distributed

from recsieve_rank.fitting.seat import Seat
from recsieve_rank.fitting.shards import subset
from recsieve_shared.rows import Examples

_LONGEST_WAIT = timedelta(days=7)  # for a job, while the first process reads the data or fits trees
_NO_MORE_JOBS = ""


class Team:
    def __init__(self, seat: Seat) -> None:
        self.seat, self.alone = seat, seat.processes == 1

    def share(self, examples: Examples) -> Examples:
        """This process's lists."""
        if self.alone:
            return examples
        lists, rank, processes = len(examples.labels), self.seat.rank, self.seat.processes
        return subset(examples, slice(lists * rank // processes, lists * (rank + 1) // processes))

    def add_up(self, tensor: torch.Tensor) -> None:
        """In place."""
        distributed.all_reduce(tensor)

    def join(self, arrays: Sequence[np.ndarray]) -> Sequence[np.ndarray]:
        """Each flat array end to end with those of the other processes, in the order of their ranks.

        They travel as one message, since each exchange costs more than the bytes in it.
        """
        if self.alone:
            return arrays
        sizes = _from_all(np.array([array.nbytes for array in arrays]))  # [processes, arrays]
        message = np.concatenate([array.view(np.uint8) for array in arrays])
        messages = _from_all(np.pad(message, (0, sizes.sum(axis=1).max() - len(message))))
        parts = [np.split(message, ends)[:-1] for message, ends in zip(messages, sizes.cumsum(axis=1), strict=True)]
        return [np.concatenate(pieces).view(array.dtype) for array, *pieces in zip(arrays, *parts, strict=True)]


@contextmanager
def leading(seat: Seat, job: Path) -> Iterator[Team]:
    """The first process's side of one job."""
    if seat.processes == 1:
        yield Team(seat)
        return
    store = _store()
    with _meeting(seat, store, _announce(store, str(job))) as team:
        yield team


def helping(seat: Seat) -> Iterator[tuple[Path, Team]]:
    """Another process's side of every job."""
    store = _store()
    for number in count(1):
        job = store.get(f"job/{number}").decode()
        if job == _NO_MORE_JOBS:
            return
        with _meeting(seat, store, number) as team:
            yield Path(job), team


def dismiss_helpers() -> None:
    _announce(_store(), _NO_MORE_JOBS)


def _announce(store: distributed.Store, job: str) -> int:
    number = store.add("jobs", 1)
    store.set(f"job/{number}", job)
    return number


def _store() -> distributed.Store:
    store = distributed.TCPStore(os.environ["MASTER_ADDR"], int(os.environ["MASTER_PORT"]), timeout=_LONGEST_WAIT)
    return distributed.PrefixStore(f"recsieve/{os.environ['TORCHELASTIC_RESTART_COUNT']}", store)


@contextmanager
def _meeting(seat: Seat, store: distributed.Store, number: int) -> Iterator[Team]:
    if seat.processes == seat.local_processes:
        os.environ.setdefault("GLOO_SOCKET_IFNAME", "lo")  # Gloo has no keys, so no other machine should reach it.
    store = distributed.PrefixStore(f"team/{number}", store)
    distributed.init_process_group("gloo", store=store, rank=seat.rank, world_size=seat.processes)
    try:
        yield Team(seat)
    finally:
        distributed.destroy_process_group()


def _from_all(array: np.ndarray) -> np.ndarray:
    """[processes, length], from an array of the same length in each."""
    own = torch.from_numpy(array)
    gathered = own.new_empty(distributed.get_world_size(), len(own))
    distributed.all_gather(list(gathered), own)
    return gathered.numpy()
