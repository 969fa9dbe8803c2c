"""A comparison as one HTML page that needs no other file."""

from jinja2 import Environment, PackageLoader, StrictUndefined

from recsieve_train.compare import plots
from recsieve_train.compare.comparison import NEWCOMERS_BELOW, Comparison
from recsieve_train.compare.table import tables


def report(comparison: Comparison, data: str, command: str) -> str:
    """`data` names what was compared on, and `command` trains the winner."""
    pages = Environment(loader=PackageLoader(__package__, "."), autoescape=True, undefined=StrictUndefined)
    baselines = [one for one in comparison.contestants if one.kind == "baseline"]
    return pages.get_template("report.html").render(
        comparison=comparison,
        data=data,
        command=command,
        baseline=max(baselines, key=lambda one: one.ndcg.mean),
        tables=tables(comparison),
        plots=plots,
        newcomers_below=NEWCOMERS_BELOW,
    )
