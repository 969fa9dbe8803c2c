"""From files as people save them to typed tables.

folders    which file holds which table
batches    a file's rows, a batch at a time; `text` decodes, `delimited` splits CSV and its kin, `sizes` guards
names      which column is which
sheet      the rows of several files, each with the line that it came from
values     text to ids, numbers, lists and vectors; `times`, `decimals` and `attributes` do what takes judgement
columns    each column's type, by its name
frames     one table's files as a typed frame, with an `account` of how they were read
exports    a live service's data; `layering` lays it over older data, and `overlap` finds the events in both
joining    every DATA as one set of `tables`
"""

from recsieve_train.reading.joining import read_tables
from recsieve_train.reading.source import Dialect, Source
from recsieve_train.reading.tables import Tables

__all__ = ["Dialect", "Source", "Tables", "read_tables"]
