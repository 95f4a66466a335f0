"""The charts of a forecast, each with a caption that says what it shows for this model."""

from collections.abc import Mapping

from evalreport.core.result import Metric
from evalreport.core.task import BASELINE
from evalreport.report.plot import DIAGONAL, REFERENCE, STYLES, UNIT, Axis, Layer, Plot, axis_top
from evalreport.report.view import View
from evalreport.tasks.forecast.baselines import TITLES

_MOST_TICKS = 8
_LOWEST_SKILL = -1.0


def _line(figures: Mapping[float, Metric], label: str | None = None, style: int = 0) -> Layer:
    return Layer("line", list(figures), [one.value for one in figures.values()], style=STYLES[style], label=label)


def _band(figures: Mapping[float, Metric]) -> Layer:
    return Layer("band", list(figures), [one.low for one in figures.values()], [one.high for one in figures.values()])


def _horizon_axis(view: View, horizons: list[float]) -> Axis:
    ticks = horizons[:: -(-len(horizons) // _MOST_TICKS)]
    return Axis(view._("Steps ahead"), (horizons[0], horizons[-1]), ticks=ticks)


def horizons_chart(view: View) -> dict[str, Plot]:
    """MAE by horizon, beside the baselines'."""
    _, errors = view._, view.along("horizon", "mae")
    if len(errors) < 2:
        return {}
    layers = [_line(errors, _("Model")), _band(errors)]
    for style, (name, title) in enumerate(TITLES.items(), 1):
        theirs = view.of(BASELINE + name).along("horizon", "mae")
        if any(one.value is not None for one in theirs.values()):
            layers.append(_line(theirs, view.heading(title), style))
    first, *_rest, last = errors.values()
    caption = _(
        "MAE goes from {first} at the nearest horizon to {last} at the farthest. The band is its 95% interval.",
        first=view.number(first),
        last=view.number(last),
    )
    y = Axis(view.title_of("mae"), (0, axis_top(layers[1].extra, *(layer.y for layer in layers))))
    return {"horizons": Plot(_("Error by horizon"), caption, _horizon_axis(view, list(errors)), y, layers)}


def skill_chart(view: View) -> dict[str, Plot]:
    """Skill by horizon."""
    _, skills = view._, view.along("horizon", "skill")
    if len(skills) < 2:
        return {}
    caption = _(
        "The model is clearly better than the baseline at {count:int} of {total:int} horizons.",
        count=sum((one.low or 0) > 0 for one in skills.values()),
        total=len(skills),
    )
    horizons = list(skills)
    layers = [_line(skills), _band(skills), Layer("line", [horizons[0], horizons[-1]], [0, 0], style=REFERENCE)]
    # A band from few cutoffs may reach far down, and would flatten the line.
    lowest = min(_LOWEST_SKILL, *(one.value or 0 for one in skills.values()))
    is_cut_off = any((one.low or 0) < lowest for one in skills.values())
    y = Axis(view.title_of("skill"), (lowest, 1) if is_cut_off else None, percent=True)
    return {"skill": Plot(_("Skill by horizon"), caption, _horizon_axis(view, horizons), y, layers)}


def series_chart(view: View) -> dict[str, Plot]:
    """A histogram of the series' own skills."""
    _, bars = view._, view.columns("series_skill")
    if not bars:
        return {}
    caption = _(
        "The baseline is better in {count:int} of {total:int} series. The first bar holds all lower skills.",
        count=sum(count for count, end in zip(bars["series"], bars["end"], strict=True) if end <= 0),
        total=sum(bars["series"]),
    )
    top = axis_top(bars["series"])
    layers = [
        Layer("bars", bars["start"], bars["series"], bars["end"]),
        Layer("line", [0, 0], [0, top], style=REFERENCE),
    ]
    x, y = Axis(view.title_of("skill"), (-1, 1), percent=True), Axis(_("Series"), (0, top))
    return {"series": Plot(_("Skill by series"), caption, x, y, layers)}


def coverage_chart(view: View) -> dict[str, Plot]:
    """What each band holds, against what it should."""
    _, bands = view._, view.along("level", "coverage")
    if not bands:
        return {}
    level = max(bands, key=lambda level: level - (bands[level].value or 0))
    caption = _(
        "The {level:pct} band holds {share:pct} of the labels. A band under the diagonal is too narrow.",
        level=level,
        share=bands[level].value,
    )
    layers = [Layer("points", list(bands), [one.value for one in bands.values()]), DIAGONAL]
    layers += [Layer("line", [level, level], [one.low, one.high]) for level, one in bands.items()]
    x, y = Axis(_("Stated coverage"), UNIT, percent=True), Axis(_("Labels within the band"), UNIT, percent=True)
    return {"coverage": Plot(_("Coverage of the bands"), caption, x, y, layers)}
