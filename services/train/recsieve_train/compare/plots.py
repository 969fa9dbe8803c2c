"""A comparison's plots, as SVG to put in a page. Their only words are the names of routes and rankers."""

import io

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, NullFormatter, StrMethodFormatter

from recsieve_train.compare.comparison import Comparison

_COLOURS = {"baseline": "#7a7f87", "route": "#2a7ab0", "merged": "#2f9460", "ranker": "#d1582b"}
_MOST_CURVES = 5


def quality_against_latency(comparison: Comparison) -> str:
    axes = _axes("milliseconds per list", f"NDCG@{comparison.k}", height=5)
    for kind, colour in _COLOURS.items():
        ones = [one for one in comparison.contestants if one.kind == kind]
        times, (means, errors) = (
            [one.request_seconds * 1000 for one in ones],
            zip(*(one.ndcg for one in ones), strict=True),
        )
        axes.errorbar(times, means, errors, fmt="o", color=colour, elinewidth=0.8, markersize=5, label=kind)
    axes.set_xscale("log")
    axes.xaxis.set(major_locator=LogLocator(subs=(1, 2, 5)), minor_formatter=NullFormatter())
    axes.xaxis.set_major_formatter(StrMethodFormatter("{x:g}"))
    axes.margins(x=0.15)
    axes.legend(loc="upper left", frameon=False)

    taken: list = []
    for one in sorted(comparison.contestants, key=lambda one: -one.ndcg.mean):  # a crowded name gives way to a better
        place = one.request_seconds * 1000, one.ndcg.mean
        label = axes.annotate(one.name, place, (6, -3), textcoords="offset points", color=_COLOURS[one.kind], size=9)
        if (box := label.get_window_extent()).count_overlaps(taken):
            label.remove()
        else:
            taken.append(box)
    return _svg(axes)


def what_routes_add(comparison: Comparison) -> str:
    reports = sorted((report for report in comparison.routes if report.hits is not None), key=lambda one: one.hits or 0)
    axes = _axes("hits", "", height=1 + 0.3 * len(reports))
    names = [report.name + ("" if report.quota else " (off)") for report in reports]
    axes.barh(names, [report.hits or 0 for report in reports], color="#b5d3e7", label="all its hits")
    axes.barh(names, [report.only_hits or 0 for report in reports], color=_COLOURS["route"], label="no other had")
    axes.legend(loc="lower right", frameon=False)
    return _svg(axes)


def calibration(comparison: Comparison) -> str:
    axes = _axes("score", "share that was taken", height=4.5)
    rankers = [one for one in comparison.contestants if one.calibration]
    for one in sorted(rankers, key=lambda one: -one.ndcg.mean)[:_MOST_CURVES]:
        axes.plot(*zip(*one.calibration, strict=True), marker="o", markersize=4, linewidth=1, label=one.name)
    ends = [min((score for one in rankers for score, _ in one.calibration), default=0.01) / 2, 1]
    axes.loglog(ends, ends, color=_COLOURS["baseline"], linestyle="--", linewidth=1, label="perfect")
    axes.legend(loc="upper left", frameon=False)
    return _svg(axes)


def _axes(across: str, up: str, height: float) -> Axes:
    axes = Figure(figsize=(8.5, height), layout="constrained").add_subplot(xlabel=across, ylabel=up)
    axes.spines[["top", "right"]].set_visible(False)
    return axes


def _svg(axes: Axes) -> str:
    drawing = io.StringIO()
    with matplotlib.rc_context({"svg.fonttype": "none"}):
        axes.figure.savefig(drawing, format="svg", metadata=dict.fromkeys(["Creator", "Date", "Format", "Type"]))  # type: ignore[union-attr]
    return drawing.getvalue()[drawing.getvalue().index("<svg") :]
