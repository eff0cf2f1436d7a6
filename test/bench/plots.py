# SPDX-License-Identifier: LGPL-2.1-or-later
"""Draws the panels of a report."""

import math
from collections.abc import Sequence
from pathlib import Path

from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import NullFormatter, StrMethodFormatter

from .results import Bars, Lines, number

# A rival keeps its colour in every plot. These can be told apart with any colour vision.
COLOURS = {"lvwc": "#0072b2", "stock": "#e69f00", "disk": "#555555", "pmem": "#009e73"}
COLOURS |= {"dm-cache": "#d55e00", "lvwc, sorted": "#56b4e9"}


def _draw_lines(axes: Axes, panel: Lines) -> None:
    for name, curve in panel.curves.items():
        width = 2.2 if name.startswith("lvwc") else 1.2
        axes.plot(*zip(*curve, strict=True), label=name, color=COLOURS.get(name), linewidth=width)
    for level in panel.levels:
        axes.axhline(level, color="#999999", linestyle=":", linewidth=1)
    if panel.logarithmic:
        axes.set_yscale("log")
        axes.yaxis.set_minor_formatter(NullFormatter())
        axes.yaxis.set_major_formatter(StrMethodFormatter("{x:,.0f}"))
    else:
        axes.set_ylim(bottom=0)
    axes.set(xlabel="seconds", ylabel=panel.unit)


def _draw_bars(axes: Axes, panel: Bars) -> None:
    for row, rivals in enumerate(panel.groups.values()):
        height = 0.8 / len(rivals)
        for place, (name, samples) in enumerate(rivals.items()):
            y, median = row - 0.4 + height * (place + 0.5), samples.median
            low, high = min(samples.values), max(samples.values)
            axes.barh(y, median, height * 0.9, color=COLOURS.get(name), label=None if row else name)
            axes.plot([low, high], [y, y], color="black", linewidth=0.8)
            axes.text(high, y, f" {number(median)}", va="center", fontsize=8)
    axes.set_yticks(range(len(panel.groups)), list(panel.groups))
    axes.invert_yaxis()
    axes.margins(x=0.15)
    axes.set_xlabel(panel.unit)


def draw(panels: Sequence[Lines | Bars], setting: str, path: Path) -> None:
    columns = min(len(panels), 2)
    rows = math.ceil(len(panels) / columns)
    figure = Figure(figsize=(9 if columns > 1 else 7, 3 * rows + 0.4), layout="constrained")
    legend: dict[str, Artist] = {}
    for index, panel in enumerate(panels, 1):
        axes = figure.add_subplot(rows, columns, index)
        if isinstance(panel, Lines):
            _draw_lines(axes, panel)
        else:
            _draw_bars(axes, panel)
        axes.set_title(panel.title, loc="left", fontsize=10)
        axes.spines[["top", "right"]].set_visible(False)
        handles, names = axes.get_legend_handles_labels()
        legend.update(zip(names, handles, strict=True))
    figure.suptitle(setting, x=0.01, ha="left", fontsize=9, color="#555555")
    if len(legend) > 1:
        place = {"loc": "upper right", "borderaxespad": 0.1, "ncol": len(legend)}
        figure.legend(legend.values(), legend, frameon=False, fontsize=9, **place)
    figure.savefig(path, dpi=90)
