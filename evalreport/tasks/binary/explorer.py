"""The threshold explorer of the HTML report. `explorer.js` is its script."""

from pathlib import Path
from typing import Any

import numpy as np

from evalreport.report.blocks import Column, Explorer, NumberInput, Readout, Row, Table
from evalreport.report.view import View
from evalreport.stats.thresholds.sweep import Constraints, Sweep
from evalreport.tasks.binary.tables import COUNT_TITLES

_SCRIPT = Path(__file__).with_suffix(".js")
_FIGURES = ("recall", "precision", "specificity", "f1", "selection_rate", "cost")


def threshold_explorer(view: View) -> Explorer | None:
    """The explorer of the rows that choose the threshold. It is never given the test rows."""
    _, sweeps = view._, view.series("sweep")
    if not sweeps or sweeps[0].partition == "test":
        return None
    columns, used, costs = _offered(view), view.threshold("used"), _costs(view)
    thresholds = columns["threshold"]
    rows = _("On the validation rows") if sweeps[0].partition == "validation" else _("On the out-of-fold rows")
    if costs:
        note = _("The cost of each one. The line is the total cost.")
    else:
        note = _("Each row has its own cost, so the costs cannot be changed here.")
    is_constrained = bool(Constraints.of(view.options))
    return Explorer(
        heading=view.naming_model(_("Threshold explorer")),
        lead=_(
            "Drag the threshold or change the costs. It explores the rows that choose the threshold, never the test "
            "rows, so nothing here can tune on them."
        ),
        slider_label=_("Threshold"),
        curve_description=_("Total cost at each threshold"),
        x_title=_("Threshold, in finer steps where the scores crowd"),
        y_title=f"{view.title_of('cost')} · {rows}",
        steps=len(thresholds),
        start=thresholds.index(used.value if used and used.value in thresholds else None),
        inputs=[
            NumberInput(
                f"cost_{name}", view.word(COUNT_TITLES[name]), f"{cost:.15g}".replace(".", view.language.decimal)
            )
            for name, cost in costs.items()
        ],
        note=note,
        button=_("Go to the cheapest that meets the constraints") if is_constrained else _("Go to the cheapest"),
        readouts=_readouts(view, rows),
        data={
            "columns": columns | {"allowed": _allowed(view, columns)},
            "priced": bool(costs),
            "marks": {"decimal": view.language.decimal, "group": view.language.group},
            "words": {
                "nobody": _("nobody"),
                "not_a_number": _("Type a number for each cost, such as 0 or {example}.", example=2.5),
                "not_allowed": _("This threshold does not meet the constraints."),
            },
        },
        script=_SCRIPT.read_text(encoding="utf-8"),
    )


def _offered(view: View) -> dict[str, list[Any]]:
    """The counts at each threshold in rising order, with flagging nobody (None) at the end that flags the fewest."""
    stops = {stop["threshold"]: stop for stop in (*view.rows("sweep"), *view.rows("corners"))}
    some = next(iter(stops.values()))
    unpriced = {"tp": 0, "fp": 0, "fn": some["tp"] + some["fn"], "tn": some["fp"] + some["tn"]}
    nobody = stops.pop(None, unpriced)  # the first release stored no corners
    ordered = [stops[threshold] for threshold in sorted(stops)]
    ordered.insert(0 if view.options.get("score_direction") == "lower" else len(ordered), nobody)
    return {name: [stop.get(name) for stop in ordered] for name in ("threshold", *COUNT_TITLES, "cost")}


def _allowed(view: View, columns: dict[str, list[Any]]) -> list[bool]:
    """Whether each threshold meets the user's constraints."""
    tp, fp, fn, tn = (np.array(columns[name], dtype=float) for name in ("tp", "fp", "fn", "tn"))
    unused = np.zeros(len(tp))
    sweep = Sweep(
        cuts=unused, tp=tp, fp=fp, tp_cost=unused, fp_cost=unused, positives=tp[0] + fn[0], negatives=fp[0] + tn[0]
    )
    with np.errstate(invalid="ignore"):  # flagging nobody has no precision
        return sweep.meets(Constraints.of(view.options)).tolist()


def _costs(view: View) -> dict[str, float]:
    """The costs to start from: the user's, or else 1 for each mistake. There are none where a column holds a cost."""
    costs = {name: view.options.get(f"cost_{name}", 0) for name in ("fn", "fp", "tp", "tn")}
    if any(isinstance(cost, str) for cost in costs.values()):
        return {}
    return costs if any(costs.values()) else costs | {"fn": 1, "fp": 1}


def _readouts(view: View, title: str) -> list[Table]:
    """The confusion matrix, laid out as the report's others are, and the figures that follow from it."""
    _ = view._
    negative, positive = view.class_names
    columns = [Column(""), *(Column(_("Predicted {name:q}", name=name)) for name in (negative, positive))]
    counts = [
        Row(_("Truly {name:q}", name=negative), [Readout("tn"), Readout("fp")]),
        Row(_("Truly {name:q}", name=positive), [Readout("fn"), Readout("tp")]),
    ]
    figures = [Row(view.title_of(name), [Readout(name)]) for name in _FIGURES]
    matrix = Table(columns, counts, view.marking_weights(title), style="matrix", scrolls=False)
    return [matrix, Table([], figures, scrolls=False)]
