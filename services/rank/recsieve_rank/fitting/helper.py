"""What torchrun's processes other than the first become: they take their share of each network that it fits."""

import sys

from recsieve_rank.fitting.devices import flush_tiny_numbers
from recsieve_rank.fitting.job import Job
from recsieve_rank.fitting.network import train_network
from recsieve_rank.fitting.seat import find_seat
from recsieve_rank.fitting.team import helping
from recsieve_shared.artifact import Artifact
from recsieve_shared.errors import InputError


def main() -> None:
    flush_tiny_numbers()
    for path, team in helping(find_seat()):
        if not path.exists():
            raise InputError(f"{path}: isn't on this machine; set TMPDIR to a folder that all the machines share")
        train_network(Artifact(path).section("job", Job), team, lambda done: None)


if __name__ == "__main__":
    try:
        main()
    except InputError as error:
        sys.exit(f"recsieve: {error}")
