"""What a chart shows, as plain data. `report.vega` turns it into Vega-Lite."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

Numbers = Sequence[float | None]
INK, GREY, RULE = "#1c2430", "#7a828e", "#dfe3e8"
HALF_WIDTH, FULL_WIDTH = 318, 660  # of the page, in pixels
UNIT = (0.0, 1.0)


@dataclass(frozen=True)
class Style:
    """A colour, with dashes and a marker that tell it apart on a grey printer."""

    colour: str
    dashes: tuple[float, ...] = ()
    marker: Literal["circle", "diamond"] = "circle"


# Okabe and Ito's hues, darkened for print.
STYLES = (
    Style("#0b5394"),
    Style("#c75b00", (5, 2.5), "diamond"),
    Style("#00795c", (1.5, 2)),
    Style("#a2457d", (7, 2, 1.5, 2), "diamond"),
    Style("#4a99c7", (3, 3)),
    Style("#8a6d00", (10, 3), "diamond"),
)
REFERENCE = Style(GREY, (2, 2))  # for a line to compare with, such as chance


@dataclass(frozen=True)
class Axis:
    """A numeric axis. Its title and labels are drawn by Vega, so they must hold none of the user's text."""

    title: str
    domain: tuple[float, float] | None = None
    percent: bool = False
    labels: Sequence[str] = ()  # shown in place of the positions 0, 1, 2...
    log: bool = False
    ticks: Sequence[float] = ()  # where the labels stand; by default Vega chooses


@dataclass(frozen=True)
class Layer:
    """One series of marks. A point with a missing coordinate is left out."""

    mark: Literal["line", "band", "bars", "outline", "points", "cells"]
    x: Numbers
    y: Numbers
    extra: Numbers = ()  # a band's top, a bar's right edge, or a cell's shade from 0 to 1
    style: Style = STYLES[0]
    label: str | None = None  # its name in the legend, which may be the user's text


@dataclass(frozen=True, eq=False)
class Plot:
    """A chart, with a caption that says what it shows for this model. The first layer holds its main series."""

    title: str
    caption: str
    x: Axis
    y: Axis
    layers: Sequence[Layer]
    width: int = HALF_WIDTH
    height: int = 178

    @property
    def is_empty(self) -> bool:
        return all(value is None for value in self.layers[0].y)


DIAGONAL = Layer("line", UNIT, UNIT, style=REFERENCE)


def log_axis(title: str, start: float, end: float, percent: bool = False) -> Axis:
    """A logarithmic axis between two positive values, with up to five round ticks."""
    powers = range(math.floor(math.log10(start)), math.ceil(math.log10(end)) + 1)
    for sizes in ((1, 2, 5), (1, 3), (1,)):
        ticks = [tick for power in powers for size in sizes if start <= (tick := float(f"{size}e{power}")) <= end]
        if len(ticks) <= 5:
            break
    return Axis(title, (start, end), percent, log=True, ticks=ticks[::-1][:: math.ceil(len(ticks) / 5) or 1][::-1])


def axis_top(*columns: Numbers) -> float:
    """The end of an axis from zero that leaves a little room above the largest value."""
    largest = max((value for column in columns for value in column if value is not None), default=0)
    return largest * 1.05 or 1.0
