"""From files as people save them to typed tables.

folders    which file holds which table
batches    a file's rows, a batch at a time; `text` decodes, and `delimited` splits CSV and its kin
names      which column is which
sheet      the rows of several files, each with the line that it came from
values     text to ids, numbers, lists and vectors; `times` does instants, and `attributes` guesses types
frames     one table's files as a typed frame
tables     events, items, users and links, merged over every DATA
"""

from recsieve_train.reading.source import Dialect, Source
from recsieve_train.reading.tables import Tables, read_tables

__all__ = ["Dialect", "Source", "Tables", "read_tables"]
