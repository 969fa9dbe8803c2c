"""Under torchrun, the first process runs the command, and the others only help it to fit networks."""

import os
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def shared_fitting() -> Iterator[None]:
    """Around a command. Only the first process enters the block."""
    if "TORCHELASTIC_RUN_ID" not in os.environ:  # Asked first, because the imports below would slow every command.
        yield
        return
    from recsieve_rank.fitting.processes import become_helper
    from recsieve_rank.fitting.seat import find_seat

    seat = find_seat()
    if seat.rank > 0:
        become_helper(seat)
    try:
        yield
    finally:
        if seat.processes > 1:
            from recsieve_rank.fitting.team import dismiss_helpers

            dismiss_helpers()
