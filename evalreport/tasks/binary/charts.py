"""The charts of a binary classifier, each with a caption that says what it shows for this model."""

from collections.abc import Sequence
from itertools import groupby

from evalreport.core.messages import word
from evalreport.core.result import Threshold
from evalreport.report.plot import DIAGONAL, REFERENCE, STYLES, UNIT, Axis, Layer, Plot, axis_top, log_axis
from evalreport.report.view import View
from evalreport.tasks.binary.risks.curves import RARE
from evalreport.tasks.classification.charts import Curve, precision_plot, roc_plot

_PARTITION_STYLES = {"test": STYLES[0], "validation": STYLES[1], "train": STYLES[2]}
_MOST_RANGES = 3  # in a caption
_WIDEST_RATIO = 1e9  # between the ends of a log axis
_CRAMPED = 20  # a value under the axis's end by this factor is lost against the other axis


def curve_charts(view: View) -> dict[str, Plot]:
    """The ROC and precision-recall curves of each partition, with the threshold in use marked."""
    _ = view._
    curves = [
        Curve(series, _PARTITION_STYLES[series.partition], view.heading(series.partition))
        for series in reversed(view.series("curve"))
    ]
    if not curves:
        return {}

    def in_use(x: str, y: str) -> list[Layer]:
        return [] if view.value(y) is None else [Layer("points", [view.value(x)], [view.value(y)], label=_("In use"))]

    caption = _(
        "A random positive outranks a random negative {auc:pct} of the time. The diagonal is chance.",
        auc=view.value("roc_auc"),
    )
    roc = roc_plot(view, caption, curves, in_use("fpr", "recall"))
    caption = _(
        "Average precision is {average}. Flagging at random gives the prevalence, {prevalence}: the level line.",
        average=view.number(view.overall["average_precision"]),
        prevalence=view.number(view.overall["prevalence"]),
    )
    prevalence = view.value("prevalence")
    chance = Layer("line", UNIT, [prevalence, prevalence], style=REFERENCE)
    precision = precision_plot(view, caption, curves, [chance, *in_use("recall", "precision")])
    if prevalence and prevalence < RARE:  # then precision and recall say more than the ROC curve
        return {"precision": precision, "roc": roc}
    return {"roc": roc, "precision": precision}


def gains_chart(view: View) -> dict[str, Plot]:
    """The cumulative gains curve: recall against the share of rows flagged."""
    queues, curves = view.rows("top"), view.series("curve")
    if not (queues and curves):
        return {}
    tenth = min(queues, key=lambda queue: abs(queue["share"] - 0.1))
    caption = view._(
        "The top {share:pct} of rows hold {recall:pct} of the positives: a lift of {lift}.",
        share=tenth["share"],
        recall=tenth["recall"],
        lift=round(tenth["lift"], 1),
    )
    x = Axis(view.title_of("selection_rate"), UNIT, percent=True)
    y = Axis(view.title_of("recall"), UNIT, percent=True)
    rates = curves[-1].columns
    return {"gains": Plot(view._("Gains"), caption, x, y, [Layer("line", rates["flagged"], rates["recall"]), DIAGONAL])}


def scores_chart(view: View) -> dict[str, Plot]:
    """A histogram of each class's scores, on a log scale where they crowd near zero."""
    _, log_bins = view._, view.columns("log_scores")
    bins = log_bins or view.columns("scores")
    if not bins:
        return {}
    negative, positive = view.class_names
    edges = [*bins["start"], bins["end"][-1]]
    top = axis_top(bins["negative"], bins["positive"])
    layers = [
        Layer("outline", edges, [*shares, shares[-1]], style=style, label=name)
        for shares, style, name in ((bins["positive"], STYLES[0], positive), (bins["negative"], STYLES[1], negative))
        if shares[0] is not None
    ]
    used = view.threshold("used")
    if used and used.value is not None:
        place = _from_zero(view, used.value) if log_bins else used.value
        layers.append(Layer("line", [place, place], [0, top], style=REFERENCE, label=_("Threshold")))
    caption = _(
        "The share of each class at each score. At their widest, the classes are {ks} apart (KS).",
        ks=view.number(view.overall["ks"]),
    )
    x, y = Axis(_("Score"), (edges[0], edges[-1])), Axis(_("Share of class"), (0, top), percent=True)
    if log_bins:
        x = log_axis(_log_title(view, _("Score")), edges[0], edges[-1])
        caption += " " + _("The first bin takes in all that lies below it.")
    return {"scores": Plot(_("Scores by class"), caption, x, y, layers)}


def _is_complement(view: View) -> bool:
    """Whether the score is the negative class's probability, so that rare events crowd it near 1."""
    return view.options.get("score_direction") == "lower" and view.value("log_loss") is not None


def _from_zero(view: View, score: float) -> float:
    """A score's place on a log axis."""
    return 1 - score if _is_complement(view) else score


def _log_title(view: View, title: str) -> str:
    return view._("{title} (log scale)", title=f"1 − {title}" if _is_complement(view) else title)


def stretches(values: Sequence[float], holds: Sequence[bool]) -> list[list[float]]:
    """The unbroken runs of the values at which a condition holds."""
    runs = groupby(zip(values, holds, strict=True), key=lambda pair: pair[1])
    return [[value for value, _ in run] for held, run in runs if held]


def _decision_caption(view: View) -> str:
    _, risks = view._, view.columns("decision")["risk"]
    runs = stretches(risks, [row["model"] > max(row["all"], 0) for row in view.rows("decision")])
    if not runs:
        return _("The model beats flagging everybody and nobody at none of these thresholds.")
    longest = sorted(sorted(runs, key=len, reverse=True)[:_MOST_RANGES])
    ranges = [
        _("from {low:cut} to {high:cut}", low=run[0], high=run[-1]) if run[1:] else _("at {value:cut}", value=run[0])
        for run in longest
    ]
    return _(
        "The model beats flagging everybody and nobody at {share:pct} of these thresholds: {ranges}.",
        share=sum(map(len, runs)) / len(risks),
        ranges=ranges if len(runs) == len(longest) else [*ranges, _("at scattered others")],
    )


def decision_chart(view: View) -> dict[str, Plot]:
    """The decision curve of Vickers and Elkin (2006): net benefit at each risk threshold."""
    _, curve = view._, view.columns("decision")
    if not curve:
        return {}
    risks = curve["risk"]
    top = axis_top(curve["model"], curve["all"])
    bottom = -top / 5
    everybody = [benefit if benefit >= bottom else None for benefit in curve["all"]]
    layers = [
        Layer("line", risks, curve["model"], label=_("Model")),
        Layer("line", risks, everybody, style=STYLES[1], label=_("Flag everybody")),
        Layer("line", [0, risks[-1]], [0, 0], style=REFERENCE, label=_("Flag nobody")),
    ]
    x, y = Axis(_("Threshold"), (0, risks[-1])), Axis(view.title_of("net_benefit"), (bottom, top))
    return {"decision": Plot(_("Decision curve"), _decision_caption(view), x, y, layers)}


def sweep_chart(view: View, recommended_title: str) -> dict[str, Plot]:
    """The objective at each threshold, on the rows that choose the threshold."""
    _, sweep = view._, view.columns("sweep")
    if not sweep:
        return {}
    objective = view.options.get("objective") or ("f1" if sweep["cost"][0] is None else "cost")
    thresholds, values = sweep["threshold"], sweep[objective]
    recommended, used = view.threshold("recommended"), view.threshold("used")
    marked = [choice.value for choice in (recommended, used) if choice and choice.value is not None]
    x = _threshold_axis(view, thresholds, marked)
    places = thresholds
    if x.log and x.domain:  # what lies below the axis is left out, unless it is marked
        places = [max(_from_zero(view, threshold), x.domain[0]) for threshold in thresholds]
        values = [
            value if _from_zero(view, threshold) >= x.domain[0] or threshold in marked else None
            for threshold, value in zip(thresholds, values, strict=True)
        ]

    def marker(choice: Threshold | None, style: int, label: str) -> list[Layer]:
        if not choice or choice.value not in thresholds:
            return []
        index = thresholds.index(choice.value)
        return [Layer("points", [places[index]], [values[index]], style=STYLES[style], label=label)]

    layers = [Layer("line", places, values), *marker(recommended, 0, recommended_title)]
    if not (used and recommended and used.value == recommended.value):
        layers += marker(used, 1, _("In use"))
    if not recommended:
        caption = _("No threshold on these rows meets the constraints.")
    elif recommended.value is None:
        caption = _("Flagging nobody is best.")
    else:
        caption = _("Every distinct score was tried. The best one allowed is {value:cut}.", value=recommended.value)
    if view.series("sweep")[0].partition == "validation":
        title = _("Each threshold, on the validation rows")
    else:
        title = _("Each threshold, on the out-of-fold rows")
    y = Axis(view.heading(word("Youden’s index")) if objective == "youden" else view.title_of(objective))
    shown = [value for value in values if value is not None]
    if objective == "cost" and shown and 0 < _CRAMPED * min(shown) < max(shown):
        y = log_axis(_("{title} (log scale)", title=y.title), min(shown) / 1.5, max(shown) * 1.1)
    elif shown and (margin := (max(shown) - min(shown)) / 12):
        y = Axis(y.title, (min(shown) - margin, max(shown) + margin))  # so that the best point is clear of the frame
    return {"sweep": Plot(title, caption, x, y, layers)}


def _threshold_axis(view: View, thresholds: Sequence[float], marked: Sequence[float]) -> Axis:
    """On a log scale where the scores crowd near zero, or a marked threshold would sit on the other axis."""
    places = [_from_zero(view, threshold) for threshold in thresholds]
    end = max(places)
    starts = view.columns("log_scores").get("start", [])[:1]
    starts += [place / 4 for value in marked if 0 < (place := _from_zero(view, value)) < end / _CRAMPED]
    if not starts or min(places) < 0 or min(starts) >= end:
        return Axis(view._("Threshold"), (thresholds[0], thresholds[-1]))
    return log_axis(_log_title(view, view._("Threshold")), max(min(starts), end / _WIDEST_RATIO), end)


def model_charts(view: View) -> dict[str, Plot]:
    """The ROC and precision-recall curves of as many models as there are line styles."""
    curves = [
        Curve(series, style, model)
        for model, style in zip(view.result.models, STYLES, strict=False)
        for series in view.of(model).series("curve")
        if series.partition == view.partition
    ]
    if len(curves) < 2:
        return {}

    def caption(metric: str) -> str:
        best = max((view.of(curve.label) for curve in curves), key=lambda model: model.value(metric) or 0)
        return view._(
            "By {metric:word}, {model:q} leads with {value}.",
            metric=view.specs[metric].title,
            model=best.model,
            value=view.number(best.overall[metric]),
        )

    return {
        "models": roc_plot(view, caption("roc_auc"), curves),
        "models_precision": precision_plot(view, caption("average_precision"), curves),
    }
