"""A comparison's plots, as SVG to put in a page. Their only words are the names of routes and rankers."""

from matplotlib.axes import Axes
from matplotlib.transforms import Bbox

from recsieve_train.compare.comparison import Comparison, Contestant
from recsieve_train.pages import BLUE, GREEN, GREY, ORANGE, PALE_BLUE, new_axes, plain_log_scale, svg

_COLOURS = {"baseline": GREY, "route": BLUE, "merged": GREEN, "ranker": ORANGE}
_MOST_CURVES = 5


def quality_against_latency(comparison: Comparison) -> str:
    axes = new_axes("milliseconds per list", f"NDCG@{comparison.k}", height=5)
    for kind, colour in _COLOURS.items():
        ones = [one for one in comparison.contestants if one.kind == kind]
        times = [one.request_seconds * 1000 for one in ones]
        means, errors = [one.ndcg.mean for one in ones], [one.ndcg.error for one in ones]
        axes.errorbar(times, means, errors, fmt="o", color=colour, elinewidth=0.8, markersize=5, label=kind)
    axes.set_xscale("log")
    plain_log_scale(axes.xaxis)
    axes.margins(x=0.15)
    axes.legend(loc="upper left", frameon=False)
    _name_points(axes, comparison.contestants)
    return svg(axes)


def _name_points(axes: Axes, contestants: list[Contestant]) -> None:
    """Where two names would overlap, the better contestant keeps its own."""
    taken: list[Bbox] = []
    for one in sorted(contestants, key=lambda one: -one.ndcg.mean):
        place = one.request_seconds * 1000, one.ndcg.mean
        label = axes.annotate(one.name, place, (6, -3), textcoords="offset points", color=_COLOURS[one.kind], size=9)
        if (box := label.get_window_extent()).count_overlaps(taken):
            label.remove()
        else:
            taken.append(box)


def what_routes_add(comparison: Comparison) -> str:
    reports = sorted((report for report in comparison.routes if report.hits is not None), key=lambda one: one.hits or 0)
    axes = new_axes("hits", "", height=1 + 0.3 * len(reports))
    names = [report.name + ("" if report.quota else " (off)") for report in reports]
    axes.barh(names, [report.hits or 0 for report in reports], color=PALE_BLUE, label="all its hits")
    axes.barh(names, [report.only_hits or 0 for report in reports], color=_COLOURS["route"], label="no other had")
    axes.legend(loc="lower right", frameon=False)
    return svg(axes)


def calibration(comparison: Comparison) -> str:
    axes = new_axes("score", "share that was taken", height=4.5)
    rankers = [one for one in comparison.contestants if one.calibration]
    for one in sorted(rankers, key=lambda one: -one.ndcg.mean)[:_MOST_CURVES]:
        axes.plot(*zip(*one.calibration, strict=True), marker="o", markersize=4, linewidth=1, label=one.name)
    ends = [min((score for one in rankers for score, _ in one.calibration), default=0.01) / 2, 1]
    axes.loglog(ends, ends, color=_COLOURS["baseline"], linestyle="--", linewidth=1, label="perfect")
    axes.legend(loc="upper left", frameon=False)
    return svg(axes)
