"""A result's charts as Altair objects, for the Python API."""

from typing import TYPE_CHECKING

from evalreport.core.errors import InputError, quoted, suggestion
from evalreport.core.result import Result
from evalreport.report.sections.base import sections_of
from evalreport.report.vega import standalone_chart
from evalreport.report.view import View

if TYPE_CHECKING:
    import altair

_OTHER_NAMES = {"calibration": "reliability", "pr": "precision"}


def altair_chart(result: Result, name: str, model: str | None = None, lang: str | None = None) -> "altair.LayerChart":
    """One of the report's charts, with its title, legend and data: by default that of the model under review."""
    import altair

    if model is not None and model not in result.models:
        raise InputError(f"{model!r} is not a model of this audit. {suggestion(str(model), result.models)}")
    view = View(result, lang).of(result.models[0] if model is None else model)
    plots = sections_of(view).plots
    plot = plots.get(name) or plots.get(_OTHER_NAMES.get(name, name))
    if not plot:
        choices = f"Choose from {quoted(plots, len(plots))}." if plots else "It has no charts."
        raise InputError(f"The audit of {view.model!r} has no chart {name!r}. {choices}")
    specification = standalone_chart(plot, view.language)
    data = altair.InlineData(**specification.pop("data"))
    layers = [altair.Chart.from_dict(layer, validate=False) for layer in specification.pop("layer")]
    config = altair.Config(**specification.pop("config"))
    return altair.LayerChart(data=data, layer=layers, config=config, **specification)
