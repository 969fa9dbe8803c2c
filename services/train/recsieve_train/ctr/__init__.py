"""Click models from any labelled table.

table      the table's rows, a chunk at a time, as cells and labels
inputs     which column is text, tags, a number or a time
spool      the cells on disk, from which any shuffled slice can be read
counting   the frequent texts, in fixed memory
shards     one pass over the file gives the encoder and the rankers' examples
training   `ctr train` and `ctr compare`; `prediction` is `ctr predict`
"""

from recsieve_train.ctr.prediction import predict_table
from recsieve_train.ctr.table import Table, criteo_dialect
from recsieve_train.ctr.training import Evaluation, compare_rankers, train_table

__all__ = ["Evaluation", "Table", "compare_rankers", "criteo_dialect", "predict_table", "train_table"]
