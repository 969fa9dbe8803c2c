"""What the reports share: one HTML page that needs no other file, with its plots in it as SVG."""

import io

import matplotlib
from jinja2 import ChoiceLoader, Environment, PackageLoader, StrictUndefined
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, NullFormatter, StrMethodFormatter

GREY, BLUE, PALE_BLUE, GREEN, ORANGE = "#7a7f87", "#2a7ab0", "#b5d3e7", "#2f9460", "#d1582b"


def render(package: str, template: str, **values: object) -> str:
    """The package's template extends `page.html`. Values are escaped."""
    loader = ChoiceLoader([PackageLoader(package, "."), PackageLoader(__name__, ".")])
    return Environment(loader=loader, autoescape=True, undefined=StrictUndefined).get_template(template).render(values)


def new_axes(across: str, up: str, height: float) -> Axes:
    axes = Figure(figsize=(8.5, height), layout="constrained").add_subplot(xlabel=across, ylabel=up)
    axes.spines[["top", "right"]].set_visible(False)
    return axes


def plain_log_scale(axis: Axis) -> None:
    """Label a logarithmic axis 1, 2, 5, 10."""
    axis.set_major_locator(LogLocator(subs=(1, 2, 5)))
    axis.set_major_formatter(StrMethodFormatter("{x:g}"))
    axis.set_minor_formatter(NullFormatter())


def svg(axes: Axes) -> str:
    drawing = io.StringIO()
    with matplotlib.rc_context({"svg.fonttype": "none"}):
        axes.figure.savefig(drawing, format="svg", metadata=dict.fromkeys(["Creator", "Date", "Format", "Type"]))  # type: ignore[union-attr]
    return drawing.getvalue()[drawing.getvalue().index("<svg") :]
