"""Draws plots as SVG. vl-convert draws the charts, in a worker."""

import re

from evalreport.core.messages import ENGLISH, Language
from evalreport.report.plot import DIAGONAL, Axis, Layer, Plot
from evalreport.report.vega import page_chart

_BACKDROPS = re.compile(r'<path class="(?:background|foreground)"[^>]*/>|<rect [^>]*fill="transparent"/>')
_IDLE_ATTRIBUTES = re.compile(
    r' (?:class|aria-[a-z]+|role|pointer-events|xmlns:xlink)="[^"]*"| opacity="1"| transform="translate\(0,0\)"'
)
_PLAIN_INNER_GROUP = re.compile(r"<g>((?:(?!<g[ >]|</g>).)*)</g>|<g/>")
_LONG_DECIMALS_IN_TAGS = re.compile(r"(\d\.\d\d)\d+(?=[^<>]*>)")
_MARKERS = {"circle": 'circle cx="12" cy="4" r="3.2"', "diamond": 'path d="M12 0l4 4-4 4-4-4z"'}


def rehearse() -> None:
    """Starts the JavaScript engine, which may fetch nothing."""
    import vl_convert

    vl_convert.configure(allowed_base_urls=[])
    drawn(Plot("", "", Axis("x"), Axis("y"), [DIAGONAL]), ENGLISH)


def drawn(plot: Plot, language: Language) -> str:
    import vl_convert

    return _tidied(vl_convert.vegalite_to_svg(page_chart(plot, language)))


def _tidied(svg: str) -> str:
    """Vega's SVG in the report's font, and without the bookkeeping that doubles the time WeasyPrint takes."""
    svg = svg.replace('font-family="sans-serif"', 'font-family="Evalreport Sans, sans-serif"')
    svg = _IDLE_ATTRIBUTES.sub("", _BACKDROPS.sub("", svg))
    while (flatter := _PLAIN_INNER_GROUP.sub(r"\1", svg)) != svg:
        svg = flatter
    return _LONG_DECIMALS_IN_TAGS.sub(r"\1", svg)


def legend_key(layer: Layer) -> str:
    """A sample of the layer's line or marker."""
    style = layer.style
    if layer.mark == "points":
        mark = f'<{_MARKERS[style.marker]} fill="{style.colour}"/>'
    else:
        dashes = f' stroke-dasharray="{" ".join(map(str, style.dashes))}"' if style.dashes else ""
        mark = f'<path d="M0 4h20" stroke="{style.colour}" stroke-width="1.6"{dashes}/>'
    return f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 20 8" width="20" height="8">{mark}</svg>'
