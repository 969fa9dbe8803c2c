"""A load test as one HTML page that needs no other file."""

from math import nan

from matplotlib.axes import Axes
from matplotlib.ticker import FuncFormatter

from recsieve.loadtest.budgets import LISTS, OVERALL, WRITES
from recsieve.loadtest.result import Result
from recsieve.loadtest.search import holds
from recsieve.loadtest.summary import Summary
from recsieve_train.pages import BLUE, GREY, ORANGE, PALE_BLUE, new_axes, plain_log_scale, render, svg


def report(result: Result) -> str:
    run, plots = result.main, {}
    if result.searched:
        plots["search"] = _delay_against_rate(result.runs)
    if run.times:
        plots |= {"timeline": _timeline(run), "curve": _curve(run)}
    if run.times.keys() - {OVERALL, LISTS, WRITES}:
        plots["stages"] = _stages(run)
    return render(__package__, "report.html", result=result, plots=plots)


def _timeline(run: Summary) -> str:
    axes = _delay_axes("seconds into the run", run)
    seconds = [moment.second for moment in run.timeline]
    for name, colour in (("max", ORANGE), ("p90", BLUE), ("p50", PALE_BLUE)):
        delays = [getattr(moment.delays, name, nan) for moment in run.timeline]
        axes.plot(seconds, delays, color=colour, marker=".", markersize=3, label=name)
    if failing := [moment.second for moment in run.timeline if moment.failed]:
        axes.plot(failing, [0.98] * len(failing), "kx", transform=axes.get_xaxis_transform(), label="failures")
    return _with_legend(axes)


def _curve(run: Summary) -> str:
    axes = _delay_axes("percentile", run)
    axes.semilogx([100 / (100 - share) for share, _ in run.curve], [delay for _, delay in run.curve], color=BLUE)
    axes.xaxis.set_major_formatter(FuncFormatter(lambda rarity, _: f"p{100 - 100 / rarity:g}"))
    axes.tick_params("x", which="minor", labelbottom=False)
    return _with_legend(axes)


def _stages(run: Summary) -> str:
    stages = {part: times for part, times in reversed(run.times.items()) if part not in (OVERALL, LISTS, WRITES)}
    axes = new_axes("milliseconds", "", height=1.2 + 0.3 * len(stages))
    axes.barh(list(stages), [times.p99 for times in stages.values()], color=PALE_BLUE, label="p99")
    axes.barh(list(stages), [times.p50 for times in stages.values()], color=BLUE, label="p50")
    return _with_legend(axes)


def _delay_against_rate(runs: list[Summary]) -> str:
    axes = _delay_axes("requests a second", runs[0])
    timed = sorted((run for run in runs if run.times), key=lambda run: run.rate)
    for name, colour in (("p99", BLUE), ("p50", PALE_BLUE)):
        delays = [getattr(run.times[OVERALL], name) for run in timed]
        axes.plot([run.rate for run in timed], delays, color=colour, marker="o", markersize=4, label=name)
    if missed := [run for run in timed if not holds(run)]:
        axes.plot([run.rate for run in missed], [run.times[OVERALL].p99 for run in missed], "kx", label="missed")
    return _with_legend(axes)


def _delay_axes(across: str, run: Summary) -> Axes:
    axes = new_axes(across, "milliseconds", height=3.5)
    axes.set_yscale("log")
    plain_log_scale(axes.yaxis)
    for verdict in run.budgets:
        if verdict.part == OVERALL and verdict.limit:
            axes.axhline(verdict.limit, color=GREY, linestyle="--", linewidth=1, label=verdict.budget)
    return axes


def _with_legend(axes: Axes) -> str:
    if axes.get_legend_handles_labels()[0]:
        axes.legend(loc="lower left", bbox_to_anchor=(0, 1), ncols=6, frameon=False)
    return svg(axes)
