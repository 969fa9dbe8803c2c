"""A process's place among those that torchrun started."""

import os
from dataclasses import dataclass

from recsieve_shared.errors import InputError


@dataclass(frozen=True)
class Seat:
    """The defaults are those of a process that runs alone."""

    rank: int = 0
    processes: int = 1
    local_rank: int = 0  # on this machine
    local_processes: int = 1


def find_seat() -> Seat:
    if "TORCHELASTIC_RUN_ID" not in os.environ:
        return Seat()
    if os.environ.get("TORCHELASTIC_USE_AGENT_STORE") != "True":
        raise InputError("torchrun must share its store with its processes; use --rdzv-backend static or c10d")
    return Seat(*(int(os.environ[name]) for name in ("RANK", "WORLD_SIZE", "LOCAL_RANK", "LOCAL_WORLD_SIZE")))
