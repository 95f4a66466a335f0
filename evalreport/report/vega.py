"""From a plot to its Vega-Lite specification: bare for a report's page, or with its title and legend for Altair.

It is plain data, since importing Altair would add a third to the time of a small report.
"""

import json
import math
import textwrap
from collections.abc import Iterator
from typing import Any

from evalreport.core.messages import Language, printable, shortened
from evalreport.report.plot import GREY, INK, REFERENCE, RULE, Axis, Layer, Plot

Specification = dict[str, Any]
_PADDING = {"left": 46, "right": 12, "top": 8, "bottom": 32}
_AXIS_STYLE = {
    "labelLimit": 0, "labelColor": "#525b68", "labelFontSize": 10, "labelOverlap": False, "labelFlush": False,
    "titleLimit": 0, "titleColor": INK, "titleFontSize": 10.5, "titleFontWeight": 400,
    "gridColor": RULE, "gridWidth": 0.6, "domainColor": GREY, "tickColor": GREY, "tickSize": 3,
}  # fmt: skip
# Large numbers get k and M, so that they fit the margin.
_SHORT_NUMBERS = "abs(datum.value) >= 1e3 && abs(datum.value) < 1e15 ? format(datum.value, '.4~s') : datum.label"
_TITLE_OFFSET, _DIGIT_PIXELS = 34, 5.7  # the least room for the y axis's labels, and that of each of their digits
_MOST_LABELS, _LABEL_GAP = 10, 10  # on an axis of names, and the least pixels between two
_GRID_PIXELS = 260  # the side of a grid of cells


def page_chart(plot: Plot, language: Language) -> Specification:
    """The marks and axes alone, at the plot's exact size. None of the user's text goes in: Vega aborts on some."""
    return {
        "data": {"values": list(_points(plot))},
        "layer": [_layer(plot, index) for index in range(len(plot.layers))],
        "width": plot.width,
        "height": plot.height,
        "autosize": {"type": "none", "contains": "padding"},
        "padding": _PADDING | {"left": _PADDING["left"] + _label_room(plot) - _TITLE_OFFSET},
        "background": "transparent",
        "config": _config(language),
    }


def standalone_chart(plot: Plot, language: Language) -> Specification:
    """The chart with its title, caption and legend. Each point of its data names its series."""
    labels = [printable(layer.label or "") for layer in plot.layers]
    caption = textwrap.wrap(printable(plot.caption), plot.width // 5)
    return {
        "data": {"values": [point | {"series": labels[point["layer"]]} for point in _points(plot)]},
        "layer": [_layer(plot, index, **_legend_channels(plot, layer)) for index, layer in enumerate(plot.layers)],
        "title": {"text": printable(plot.title), "subtitle": caption, "anchor": "start"},
        "width": plot.width,
        "height": plot.height,
        "config": _config(language),
    }


def _points(plot: Plot) -> Iterator[dict[str, Any]]:
    """The finite points of every layer. Without `order`, Vega-Lite would sort a line's points by x."""
    for index, layer in enumerate(plot.layers):
        extras = layer.extra or [0.0] * len(layer.x)
        for order, (x, y, extra) in enumerate(zip(layer.x, layer.y, extras, strict=True)):
            if x is not None and y is not None and extra is not None and math.isfinite(x + y + extra):
                yield {"layer": index, "order": order, "x": x, "y": y, "extra": extra}


def _label_room(plot: Plot) -> int:
    """The pixels between the y axis and its title, which its longest label must fit.

    They are reckoned from the numbers, since Vega would measure the labels in whichever font the machine has.
    """
    values = list(plot.y.domain or ())
    if not values:
        columns = [layer.y for layer in plot.layers] + [layer.extra for layer in plot.layers if layer.mark == "band"]
        values = [value for column in columns for value in column if value is not None and math.isfinite(value)]
    low, high = (end * (100 if plot.y.percent else 1) for end in (min(values, default=0), max(values, default=1)))
    largest = max(abs(low), abs(high))
    # Ticks are 1, 2 or 5 times a power of ten apart, and at least a sixth of the span. A lone value gets 6 decimals.
    decimals = max(0, -math.floor(math.log10((high - low) / 5.7))) if high > low else 6
    longest = "123.4k" if 1e3 <= largest < 1e15 else f"{largest:,.{decimals}f}"
    letters = max(map(len, plot.y.labels), default=len(longest) + (low < 0) + 2 * plot.y.percent)
    return max(_TITLE_OFFSET, math.ceil(letters * _DIGIT_PIXELS) + 5)


def _config(language: Language) -> Specification:
    marks = {"decimal": language.decimal, "thousands": language.group, "grouping": [3], "currency": ["", ""]}
    return {"aria": False, "view": {"stroke": None}, "axis": _AXIS_STYLE, "locale": {"number": marks}}


def _layer(plot: Plot, index: int, **channels: Specification) -> Specification:
    layer = plot.layers[index]
    x_axis = _axis(
        plot.x, plot.width - _PADDING["left"] - _PADDING["right"], tickCount=plot.width // 60, titleY=19, grid=False
    )
    y_axis = _axis(
        plot.y,
        plot.height - _PADDING["top"] - _PADDING["bottom"],
        tickCount=4,
        titleX=-_label_room(plot),
        domain=False,
        ticks=False,
    )
    channels["x"] = _quantity("x", scale=_scale(plot.x), axis=x_axis)
    channels["y"] = _quantity("y", scale=_scale(plot.y), axis=y_axis)
    match layer.mark:
        case "line" | "outline":
            mark = {
                "type": "line",
                "strokeWidth": 0.9 if layer.style == REFERENCE else 1.6,
                "strokeDash": list(layer.style.dashes),
                "interpolate": "step-after" if layer.mark == "outline" else "linear",
                "strokeJoin": "round",
            }
            channels["order"] = _quantity("order")
        case "band":
            mark = {"type": "area", "opacity": 0.16}
            channels["y2"] = {"field": "extra"}
        case "bars":
            mark = {"type": "rect", "opacity": 0.4, "x2Offset": -0.7}
            channels |= {"x2": {"field": "extra"}, "y2": {"datum": 0}}
        case "points":
            mark = {"type": "point", "filled": True, "size": 42, "opacity": 1, "shape": layer.style.marker}
        case "cells":
            side = _GRID_PIXELS / (max(x or 0 for x in layer.x) + 1)
            mark = {"type": "point", "filled": True, "shape": "square", "size": side**2}
            shades = {"domain": [0, 1], "range": [0.06, 1], "type": "sqrt"}
            channels["opacity"] = _quantity("extra", scale=shades, legend=None)
    own_points = {"filter": f"datum.layer == {index}"}
    return {"mark": mark | {"color": layer.style.colour}, "encoding": channels, "transform": [own_points]}


def _quantity(field: str, **options: Any) -> Specification:
    return {"field": field, "type": "quantitative", **options}


def _scale(axis: Axis) -> Specification:
    if not axis.domain:
        return {"zero": False}
    fixed = {"domain": list(axis.domain), "clamp": True, "nice": False}
    return fixed | ({"type": "log"} if axis.log else {"zero": False})


def _axis(axis: Axis, length: int, **options: Any) -> Specification:
    """`length` is the axis's own, in pixels."""
    if axis.ticks:
        options |= {"values": list(axis.ticks), "format": "~g"}
    if axis.labels:
        most_labels = max(1, min(_MOST_LABELS, length // (_DIGIT_PIXELS * max(map(len, axis.labels)) + _LABEL_GAP)))
        options["values"] = list(range(0, len(axis.labels), math.ceil(len(axis.labels) / most_labels)))
        options["labelExpr"] = _looked_up(list(axis.labels))
    elif axis.percent:
        options["format"] = "~%"
    else:
        options["labelExpr"] = _SHORT_NUMBERS
    return {"title": printable(axis.title), **options}


def _legend_channels(plot: Plot, layer: Layer) -> dict[str, Specification]:
    """The channels that list a labelled layer in a legend: one legend for the lines, and one for the points.

    The scales are over the layers' numbers, since a scale over names fails on one such as `constructor`.
    """
    if not layer.label:
        return {}
    is_points = layer.mark == "points"
    styles = {
        index: other.style
        for index, other in enumerate(plot.layers)
        if other.label and (other.mark == "points") == is_points
    }
    labels = [shortened(printable(other.label or ""), 32) for other in plot.layers]

    def channel(values: list[Any]) -> Specification:
        scale = {"domain": list(styles), "range": values}
        legend = {"title": None, "labelExpr": _looked_up(labels)}
        return {"field": "layer", "type": "nominal", "scale": scale, "legend": legend}

    colours = channel([style.colour for style in styles.values()])
    if is_points:
        markers = channel([style.marker for style in styles.values()])
        return {"fill": colours, "shape": markers}
    dashes = channel([list(style.dashes or (1, 0)) for style in styles.values()])
    return {"stroke": colours, "strokeDash": dashes}


def _looked_up(labels: list[str]) -> str:
    """A Vega expression that gives the label at a tick's or a legend entry's number.

    Vega takes a string such as `constructor` for the name of a signal, so each has a prefix that is cut off again.
    """
    prefixed = json.dumps([f" {printable(label)}" for label in labels])
    return f"slice({prefixed}[datum.value], 1)"
