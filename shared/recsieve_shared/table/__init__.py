"""The rows of a labelled table, from a file or a request, as a ranker's codes."""

from recsieve_shared.table.cells import Cells, Input
from recsieve_shared.table.encoder import TableEncoder, TableProbes

__all__ = ["Cells", "Input", "TableEncoder", "TableProbes"]
