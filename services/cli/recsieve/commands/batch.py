"""`recsieve batch`"""

from pathlib import Path
from typing import Annotated

import typer

from recsieve.terminal import console, progress_bars
from recsieve_shared import limits
from recsieve_shared.errors import InputError
from recsieve_shared.files import check_writable, replacing


def batch(
    artifact: Annotated[Path, typer.Argument(help="What `recsieve train` wrote.")],
    output: Annotated[Path, typer.Option("--output", "-o", help="The Parquet file to write.")] = Path("lists.parquet"),
    n: Annotated[int, typer.Option("-n", min=1, max=limits.PAGE, help="The length of each list.")] = 10,
) -> None:
    """Write every user's list, as it would be served: user_id, item_id, rank and score."""
    from recsieve_train.batch import every_list_on_all_cores

    check_writable(output, artifact)
    if output.suffix.lower() != ".parquet":
        raise InputError(f"{output}: lists are written as Parquet; end the name in .parquet")
    with progress_bars() as progress:
        lists = every_list_on_all_cores(artifact, n, progress)
    with replacing(output) as file:
        lists.write_parquet(file)
    console.print(f"Wrote {output}: lists for {lists['user_id'].n_unique():,} users")
