"""Forecasts in matplotlib, drawn from the content of the report's page."""

import csv
import io
from collections.abc import Callable, Iterable, Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ._errors import UsageError
from ._page import Page

_INK, _BLUE, _ORANGE = "#485363", "#006cb4", "#d9730d"
_COLUMNS = 3


class _Panel(NamedTuple):
    title: str
    plot: Mapping[str, Any]
    times: Mapping[str, Any]
    is_wide: bool = False


def _id_text(one: object) -> str:
    """A tuple has a value for each `by` column, and an id is those as a line of CSV."""
    if not isinstance(one, tuple):
        return str(one)
    line = io.StringIO()
    csv.writer(line, lineterminator="").writerow(one)
    return line.getvalue() if len(one) > 1 else str(one[0])


def _label(net: Mapping[str, Any]) -> str:
    return str(net.get("label", net["cells"][0]))


def _panels(content: Mapping[str, Any], target: str | None, *, of_all: bool) -> list[_Panel]:
    """What the page opens on: for each target the total or the only series, then the largest."""
    overviews = [own for own in content["overviews"] if target in (None, own["target"])]
    if not overviews:
        found = [own["target"] for own in content["overviews"]]
        raise UsageError(f"there is no target {target!r} to plot; choose one of {found}")
    nets, times = content["nets"], content["times"]
    leads, largest = [], []
    for own in overviews:
        if "plot" in own:
            if "net" not in own:
                kind = "mean" if own["of_means"] else "median"
                title = f"Total {own['target']} (the sum of the series' {kind} forecasts)"
            elif own.get("is_total"):
                title = f"Total {own['target']}"
            else:
                title = _label(nets[own["net"]])
            leads.append(_Panel(title, own["plot"], times, is_wide=of_all))
        for ranking in own["rankings"][-1:]:
            shown = (nets[place] for place in ranking["nets"])
            largest += [_Panel(_label(net), net["plot"], times) for net in shown]
    return leads + largest


def _times_of(panel: _Panel) -> NDArray[Any]:
    numbers = panel.times["numbers"]
    own = np.concatenate([numbers[start : start + count] for start, count in panel.plot["times"]])
    return (own * 1000).round().astype("M8[us]") if panel.times["dated"] else own


def _draw(panel: _Panel, axes: Any) -> None:
    from matplotlib import dates

    plot, times = panel.plot, _times_of(panel)

    def draw_line(values: list[float | None], start: int, label: str, **style: object) -> None:
        known = np.isfinite(np.array(values, float))
        # A value with no neighbour would not show in a line.
        alone = known & ~np.r_[False, known[:-1]] & ~np.r_[known[1:], False]
        dots = {"marker": ".", "markevery": list(alone)} if alone.any() else {}
        at = times[start : start + len(values)]
        axes.plot(at, np.array(values, float), label=label, **style, **dots)

    if "filled" in plot:
        draw_line(plot["filled"], 0, "with gaps filled", color=_INK, linewidth=1, linestyle=":")
    draw_line(plot["actual"], 0, "actual", color=_INK, linewidth=1)
    for line in plot["forecasts"]:
        start = line["from"]
        color = _BLUE if start >= len(plot["actual"]) else _ORANGE
        name = "past forecast" if line["name"] == "held out" else line["name"]
        draw_line(line["values"], start, name, color=color, linewidth=1.6)
        if "low" in line:
            low, high = np.array([line["low"], line["high"]], float)
            edge = 0 if len(low) > 1 else 6
            at = times[start : start + len(low)]
            axes.fill_between(at, low, high, color=color, alpha=0.2, lw=edge, label=plot["band"])
    if "medians" in plot:
        start = plot["forecasts"][-1]["from"]
        draw_line(plot["medians"], start, "sum of medians", color=_BLUE, linestyle=":")
    if "unplanned" in plot:
        axes.axvline(times[plot["unplanned"]], color=_ORANGE, linestyle="--", label="plan ends")
    if panel.times["dated"]:
        locator = dates.AutoDateLocator(minticks=3, maxticks=12 if panel.is_wide else 6)
        axes.xaxis.set_major_locator(locator)
        axes.xaxis.set_major_formatter(dates.ConciseDateFormatter(locator))
    most = 100 if panel.is_wide else 40
    title = panel.title if len(panel.title) <= most else panel.title[:most] + "..."
    axes.set_title(title, loc="left", fontsize="medium", parse_math=False)
    axes.grid(axis="y", alpha=0.3)


def _figure(panels: list[_Panel]) -> Any:
    from matplotlib import pyplot

    wide = sum(panel.is_wide for panel in panels)
    columns = max(1, min(_COLUMNS, len(panels) - wide))
    rows = -((wide - len(panels)) // columns)
    heights = [3.2] * wide + [2.2 if columns > 1 else 3.2] * rows
    figure = pyplot.figure(figsize=(11, sum(heights) + 0.4), layout="constrained")
    grid = figure.add_gridspec(wide + rows, columns, height_ratios=heights)
    keys: dict[str, Any] = {}
    for i, panel in enumerate(panels):
        row, column = divmod(i - wide, columns)
        axes = figure.add_subplot(grid[i, :] if i < wide else grid[wide + row, column])
        _draw(panel, axes)
        keys |= dict(zip(*reversed(axes.get_legend_handles_labels()), strict=True))
    figure.legend(keys.values(), keys, loc="outside lower center", ncols=len(keys), frameon=False)
    return figure


def plot_forecasts(report: Callable[..., Page], ids: object, target: str | None, ax: Any) -> Any:
    """`report` makes the page, of all series or of one `id`."""
    try:
        import matplotlib  # noqa: F401
    except ImportError as error:
        raise ImportError("plot() needs matplotlib; run: pip install 'shoal[plot]'") from error
    if ids is None:
        panels = _panels(report()._content(), target, of_all=True)
        if ax is not None and panels[0].is_wide:
            panels = [panel for panel in panels if panel.is_wide]
    else:
        several = ids if isinstance(ids, Iterable) and not isinstance(ids, str | tuple) else [ids]
        pages = (report(id=_id_text(one)) for one in several)
        panels = [one for page in pages for one in _panels(page._content(), target, of_all=False)]
    if not panels:
        raise UsageError("ids is empty; name some, or leave it out to plot the total")
    if ax is None:
        return _figure(panels)
    if len(panels) > 1:
        raise UsageError(f"ax takes one plot, not {len(panels)}; choose one id and one target")
    _draw(panels[0], ax)
    ax.legend(frameon=False)
    return ax
