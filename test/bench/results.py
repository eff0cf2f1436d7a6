# SPDX-License-Identifier: LGPL-2.1-or-later
"""What an experiment hands back: tables of samples, and the data of its plots."""

import math
import statistics
from collections.abc import Sequence
from dataclasses import dataclass, field


def number(value: float) -> str:
    """Three significant digits, which is more than any figure here deserves."""
    if not value:
        return "0"
    places = 2 - math.floor(math.log10(abs(value)))
    return f"{round(value, places):,.{max(places, 0)}f}"


@dataclass
class Samples:
    values: list[float] = field(default_factory=list)

    def add(self, value: float) -> None:
        self.values.append(value)

    @property
    def median(self) -> float:
        return statistics.median(self.values)

    def __truediv__(self, other: "Samples") -> float:
        return self.median / other.median

    def __str__(self) -> str:
        low, high = number(min(self.values)), number(max(self.values))
        return low if low == high else f"{number(self.median)} ({low} to {high})"


Cell = str | int | float | Samples


def _text(cell: Cell) -> str:
    if isinstance(cell, float):
        return number(cell)
    return f"{cell:,}" if isinstance(cell, int) else str(cell)


@dataclass
class Table:
    columns: Sequence[str]
    rows: list[Sequence[Cell]] = field(default_factory=list)

    def add(self, *cells: Cell) -> None:
        self.rows.append(cells)

    def __str__(self) -> str:
        """Markdown, padded so that it also reads well on a terminal."""
        lines = [[_text(cell) for cell in row] for row in (self.columns, *self.rows)]
        widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
        lines.insert(1, ["-" * width for width in widths])
        return "\n".join(f"| {' | '.join(map(str.ljust, line, widths))} |" for line in lines)


Curve = list[tuple[float, float]]


@dataclass
class Lines:
    """A panel of curves over time."""

    title: str
    unit: str
    curves: dict[str, Curve]
    logarithmic: bool = False
    levels: Sequence[float] = ()


@dataclass
class Bars:
    """A panel of medians and ranges: for each group, a bar for each rival."""

    title: str
    unit: str
    groups: dict[str, dict[str, Samples]]


@dataclass
class Report:
    tables: list[Table]
    panels: Sequence[Lines | Bars] = ()
    notes: Sequence[str] = ()

    def __str__(self) -> str:
        return "\n\n".join(map(str, (*self.tables, *self.notes)))
