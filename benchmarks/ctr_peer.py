"""A click model as a user of torch-rechub trains one: pandas, label encoders, and the library's loader and trainer.

python -m benchmarks.ctr_peer TABLE RANKER
"""

import sys
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.preprocessing import LabelEncoder
from torch_rechub.trainers import CTRTrainer
from torch_rechub.utils.data import DataGenerator

from benchmarks.rankers_peers import peer
from recsieve_shared.settings.ranker import PAPER


def main(table: str, ranker: str) -> None:
    numbers, texts = [f"I{place}" for place in range(13)], [f"C{place}" for place in range(26)]
    rows = pd.read_csv(table, sep="\t", names=["label", *numbers, *texts])
    labels = rows.pop("label")
    rows[numbers] = (np.log1p(rows[numbers].fillna(0)) * 2).astype(int)
    rows[texts] = rows[texts].fillna("")
    for column in rows:
        rows[column] = LabelEncoder().fit_transform(rows[column])

    # Arrays by name are the faster of the two forms that the library's loader takes.
    columns = {column: rows[column].to_numpy() for column in rows}
    held_out = min(len(rows) // 10, max(len(rows) // 100, 10_000))  # as many as recsieve holds out
    train, valid = (
        ({name: codes[part] for name, codes in columns.items()}, labels.to_numpy()[part])
        for part in (slice(held_out, None), slice(held_out))
    )
    loaders = DataGenerator(*train).generate_dataloader(*valid, *valid, batch_size=PAPER.batch_size)
    sizes = {name: int(codes.max()) + 1 for name, codes in columns.items()}
    model = peer(ranker, sizes, PAPER.embedding_dim, PAPER.hidden, PAPER.cin)
    optimiser = {"lr": PAPER.learning_rate, "weight_decay": PAPER.l2}
    CTRTrainer(model, optimizer_params=optimiser, n_epoch=1, model_path=str(Path(table).parent)).fit(*loaders[:2])


if __name__ == "__main__":
    main(*sys.argv[1:])
