"""Draws splits and scores with Matplotlib."""

import io
from collections.abc import Sequence
from typing import Any

import matplotlib as mpl
import numpy as np
from matplotlib import dates
from matplotlib.axes import Axes
from matplotlib.colors import to_rgba_array
from matplotlib.figure import Figure
from matplotlib.patches import Patch
from matplotlib.ticker import MaxNLocator

from foldframe.arrays import Array
from foldframe.display.chart import SIDES, Breakdown, Chart, DistanceCurves, Map, ScoreLine, Strip
from foldframe.errors import shortened

# From the Okabe–Ito and Paul Tol palettes, which are safe for colour-blind readers.
_SHADES = ("#8ec4e6", "#0072b2", "#e69f00", "#a04a00", "#332288", "#eeeeee")
_SIDES = dict(zip(SIDES, _SHADES, strict=True))
_CLASSES = ["#44aa99", "#882255", "#ddcc77", "#117733", "#cc6677", "#000000", "#bbbbbb"]
_LEAK = "#d62728"
_LAYERS = 24
_THINNEST = 5
_MOST_LABELS = 30
# A `$` in a user's label is not mathematics.
_AS_TEXT: dict[str, Any] = {"parse_math": False, "usetex": False}


class NotebookFigure(Figure):
    """Shows itself in a notebook, though it is kept out of pyplot's global state."""

    def _repr_png_(self) -> bytes:
        image = io.BytesIO()
        self.savefig(image, format="png")
        return image.getvalue()


def draw_splits(chart: Chart) -> Figure:
    bands = sum(map(len, chart.assignments))
    lines = min(bands, 16 + bands / 6) + 1.0 * len(chart.strips)
    figure = NotebookFigure(
        (9, 1.55 + 0.27 * lines + 0.2 * len(chart.strips)), layout="constrained"
    )
    axes = figure.add_subplot()
    is_dates = chart.ends.dtype.kind == "M"
    left, right = dates.date2num(chart.ends) if is_dates else chart.ends  # type: ignore[no-untyped-call]

    def paint(counts: Array, colours: Sequence[Any], top: float, height: float) -> None:
        box = (left, right, top + height, top)
        axes.imshow(_stacked(counts, colours), extent=box, aspect="auto", interpolation="nearest")

    top, ticks, used = 0.0, {}, np.zeros(len(_SIDES), bool)
    pitch, every = min(1.0, (16 + bands / 6) / bands), -(-bands // _MOST_LABELS)
    for assignment in chart.assignments:
        for index, band in enumerate(assignment):
            paint(_widened(band.counts), _SHADES, top, 0.8 * pitch)
            used |= band.counts.any(axis=1)
            if index % every == 0:
                ticks[top + 0.4 * pitch] = band.name
            top += pitch
        top += 0.4
    legends = [
        [(name, colour) for (name, colour), on in zip(_SIDES.items(), used, strict=True) if on]
    ]
    for strip in chart.strips:
        colours = _colours(strip)
        paint(strip.counts, colours, top, 0.8)
        ticks[top + 0.4] = strip.name
        legends.append(_legend(strip, colours))
        top += 1

    axes.set(xlim=(left, right), ylim=(top - 0.1 - 0.4 * (not chart.strips), -0.1))
    axes.set_yticks(list(ticks), [shortened(name) for name in ticks.values()], **_AS_TEXT)
    axes.set_xlabel(chart.axis_label, **_AS_TEXT)
    axes.set_title(shortened(chart.title, 100), loc="left", fontsize=11, **_AS_TEXT)
    axes.tick_params(axis="y", length=0, labelsize=9)
    axes.spines[["top", "left", "right"]].set_visible(False)
    if is_dates:
        locator = dates.AutoDateLocator()  # type: ignore[no-untyped-call]
        axes.xaxis.set_major_locator(locator)
        formatter = dates.ConciseDateFormatter(locator)  # type: ignore[no-untyped-call]
        # The default adds the last tick's month, which reads as if it were every tick's.
        formatter.offset_formats[2] = "%Y"
        axes.xaxis.set_major_formatter(formatter)
    elif chart.ends.dtype.kind == "i":
        axes.xaxis.set_major_locator(MaxNLocator(8, integer=True))
        axes.xaxis.set_major_formatter("{x:,.0f}")
    _add_legend(figure, legends)
    return figure


def draw_map(chart: Map) -> Figure:
    across = min(3, len(chart.panels))
    down = -(-len(chart.panels) // across)
    first = chart.panels[0]
    shape = chart.aspect * (np.ptp(first.y) or 1) / (np.ptp(first.x) or 1)
    width = 9 / max(1.5, across)
    height = 1.1 + down * (0.3 + 0.85 * width * float(np.clip(shape, 0.4, 1.2)))
    figure = NotebookFigure((width * across, height), layout="constrained")
    grid = figure.subplots(down, across, sharex=True, sharey=True, squeeze=False).ravel()
    colours = [*_SHADES[:-1], "#777777", _LEAK]
    for axes, panel in zip(grid, chart.panels, strict=False):
        size = float(np.clip(12_000 / across / len(panel.x), 1, 16))
        for side in np.unique(panel.sides):
            own = panel.sides == side
            axes.scatter(panel.x[own], panel.y[own], size, colours[side], linewidths=0)
        axes.set_title(shortened(panel.name), loc="left", fontsize=9, **_AS_TEXT)
        axes.set_aspect(chart.aspect)
        axes.tick_params(labelsize=8)
        axes.locator_params(nbins=4)
    for axes in grid[len(chart.panels) :]:
        axes.set_visible(False)
    grid[(down - 1) * across].set_xlabel(chart.axis_labels[0], **_AS_TEXT)
    grid[(down - 1) * across].set_ylabel(chart.axis_labels[1], **_AS_TEXT)
    figure.suptitle(shortened(chart.title, 100), x=0.01, ha="left", fontsize=11, **_AS_TEXT)
    names = [*SIDES, "validates, but leaks"]
    used = np.unique(np.concatenate([panel.sides for panel in chart.panels]))
    _add_legend(figure, [[(names[side], colours[side]) for side in used]])
    return figure


def draw_distances(curves: DistanceCurves) -> Figure:
    """Cumulative distributions, which lie on each other where the folds are matched."""
    figure = NotebookFigure((7, 3.6), layout="constrained")
    axes: Axes = figure.add_subplot()
    axes.ecdf(curves.deployed, color="black", linewidth=2.5)
    for lengths, colour in zip(curves.validating.values(), _CLASSES, strict=False):
        axes.ecdf(lengths, color=colour, linewidth=1.8)
    axes.set(xlabel=f"distance to the nearest training row{curves.unit}", ylabel="rows within it")
    axes.set_xlim(left=0)
    axes.yaxis.set_major_formatter("{x:.0%}")
    axes.grid(color="#eeeeee")
    axes.spines[["top", "right"]].set_visible(False)
    validating = (f"validating in {shortened(name)}" for name in curves.validating)
    names = ["where the model will predict", *validating]
    legend = axes.legend(axes.lines, names, loc="lower right", frameon=False)
    for label in legend.get_texts():
        label.set(**_AS_TEXT)
    return figure


def _widened(counts: Array) -> Array:
    """A validation side too narrow to see is drawn a few pixels wide."""
    valid = SIDES.index("valid")
    pixels = np.flatnonzero(counts[valid])
    if not 0 < len(pixels) < _THINNEST:
        return counts
    near = (pixels[:, None] + np.arange(_THINNEST) - _THINNEST // 2).clip(0, counts.shape[1] - 1)
    widened = counts.copy()
    widened[:, near.ravel()] = (np.arange(len(counts)) == valid)[:, None]
    return widened


def _stacked(counts: Array, colours: Sequence[Any]) -> Array:
    """An image in which each column of pixels is shared among the colours as its rows are."""
    # However few its rows, a colour gets a layer.
    shares = np.maximum(counts, (counts > 0) * counts.sum(axis=0) * 1.5 / _LAYERS)
    filled = shares.cumsum(axis=0) / np.maximum(shares.sum(axis=0), 1)
    layers = (np.arange(_LAYERS) + 0.5) / _LAYERS
    choice = (filled[:, None, :] < layers[None, :, None]).sum(axis=0)
    image: Array = to_rgba_array([*colours[: len(counts)], "#ffffff"])[choice]
    return image


def _colours(strip: Strip) -> list[Any]:
    if strip.kind == "leaks":
        return ["#f5f5f5", _LEAK]
    if strip.kind == "classes":
        return list(_CLASSES[: len(strip.counts)])
    name, low, high = ("viridis", 0.0, 1.0) if strip.kind == "scale" else ("Greys", 0.25, 0.7)
    return list(mpl.colormaps[name](np.linspace(low, high, len(strip.counts))))


def _legend(strip: Strip, colours: Sequence[Any]) -> list[tuple[str, Any]]:
    if strip.kind == "leaks":
        return [(strip.legend[0], colours[-1])]
    if strip.kind == "groups":
        return [(f"{shortened(strip.name)}: {strip.legend[0]}", colours[-1])]
    entries = [
        (f"{shortened(strip.name, 16)}: {shortened(name)}", colour)
        for name, colour in zip(strip.legend, colours, strict=True)
    ]
    return [entries[0], entries[-1]] if strip.kind == "scale" else entries


def _add_legend(figure: Figure, legends: Sequence[Sequence[tuple[str, Any]]]) -> None:
    entries = [entry for legend in legends for entry in legend]
    widths = sorted((len(name) + 7 for name, _ in entries), reverse=True)
    legend = figure.legend(
        [Patch(facecolor=colour, edgecolor="#999999", linewidth=0.4) for _, colour in entries],
        [name for name, _ in entries],
        loc="outside lower center",
        ncols=max(1, int((np.cumsum(widths) <= 125).sum())),
        frameon=False,
        fontsize=9,
        columnspacing=1.2,
    )
    for label in legend.get_texts():
        label.update(_AS_TEXT)


def draw_scores(
    lines: Sequence[ScoreLine], metric: str, test: float | None, level: float
) -> Figure:
    """One line for each model and setting, best first: a dot for each split, a bar at the mean."""
    figure = NotebookFigure((8, 1.5 + 0.35 * len(lines)), layout="constrained")
    axes: Axes = figure.add_subplot()
    for place, line in enumerate(lines):
        labels = ("split", "mean", f"{level * 100:g}% interval") if place == 0 else (None,) * 3
        dots = [place] * len(line.scores)
        axes.plot(line.scores, dots, "o", color="#0072b2", alpha=0.55, label=labels[0])
        axes.plot(line.mean, place, "|", color="black", markersize=18, mew=2, label=labels[1])
        if line.ends:
            axes.plot(line.ends, [place] * 2, color="black", linewidth=1.2, label=labels[2])
    if test is not None:
        axes.plot(test, 0, "D", color=_SIDES["valid"], markeredgecolor="black", label="test")
    axes.set_yticks(range(len(lines)), [shortened(line.name, 50) for line in lines], **_AS_TEXT)
    axes.set_ylim(len(lines) - 0.5, -0.5)
    axes.set_xlabel(metric, **_AS_TEXT)
    axes.grid(axis="x", color="#eeeeee")
    axes.spines[["top", "right"]].set_visible(False)
    figure.legend(loc="outside lower center", ncols=4, frameon=False)
    return figure


def draw_breakdown(scores: Breakdown) -> Figure:
    """Scores against the steps ahead; or a line for each of the best model's worst keys."""
    models = list(scores.models.values())[: len(_CLASSES)]
    worst = np.argsort(models[0][:, 0], kind="stable")[: 2 * _MOST_LABELS]
    height = 4 if scores.key is None else 1.5 + 0.16 * len(worst) * max(1.3, len(models))
    figure = NotebookFigure((8, height), layout="constrained")
    axes: Axes = figure.add_subplot()
    for turn, (own, colour) in enumerate(zip(models, _CLASSES, strict=False)):
        if scores.key is None:
            steps = list(map(int, scores.labels))
            axes.plot(steps, own[:, 0], "o-", color=colour, markersize=4)
            axes.fill_between(steps, own[:, 1], own[:, 2], color=colour, alpha=0.15, linewidth=0)
            continue
        places = np.arange(len(worst)) + (turn + 0.5) * 0.7 / len(models) - 0.35
        axes.hlines(places, own[worst, 1], own[worst, 2], colour, linewidth=1.2)
        axes.plot(own[worst, 0], places, "o", color=colour, markersize=4)
    if scores.key is None:
        axes.xaxis.set_major_locator(MaxNLocator(integer=True))
        axes.set_xlabel("steps ahead")
        axes.set_ylabel(scores.metric, **_AS_TEXT)
    else:
        labels = [shortened(scores.labels[place], 40) for place in worst]
        some = f": the worst {len(worst)} of {len(scores.labels):,}"
        axes.set_yticks(range(len(worst)), labels, **_AS_TEXT)
        axes.set_ylim(len(worst) - 0.5, -0.5)
        axes.set_xlabel(scores.metric, **_AS_TEXT)
        axes.set_ylabel(scores.key + (some if len(worst) < len(scores.labels) else ""), **_AS_TEXT)
    axes.grid(axis="y" if scores.key is None else "x", color="#eeeeee")
    axes.spines[["top", "right"]].set_visible(False)
    names = [shortened(name, 40) for name in scores.models][: len(models)]
    legend = figure.legend(axes.lines, names, loc="outside lower center", ncols=4, frameon=False)
    for label in legend.get_texts():
        label.set(**_AS_TEXT)
    return figure
