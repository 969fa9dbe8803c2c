"""A comparison as one HTML page that needs no other file."""

from recsieve_train.compare import plots
from recsieve_train.compare.comparison import NEWCOMERS_BELOW, Comparison
from recsieve_train.compare.table import tables
from recsieve_train.pages import render


def report(comparison: Comparison, data: str, command: str) -> str:
    """`data` names what was compared on, and `command` trains the winner."""
    baselines = [one for one in comparison.contestants if one.kind == "baseline"]
    return render(
        __package__,
        "report.html",
        comparison=comparison,
        data=data,
        command=command,
        baseline=max(baselines, key=lambda one: one.ndcg.mean),
        tables=tables(comparison),
        plots=plots,
        newcomers_below=NEWCOMERS_BELOW,
    )
