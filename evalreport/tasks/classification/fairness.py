"""How often each protected group gets the decision that a person wants, and how often wrongly."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

from evalreport.analysis.evaluation import Evaluation
from evalreport.core.errors import InputError, quoted, refuse
from evalreport.core.messages import MISSING, POOLED, word
from evalreport.core.metrics import Metrics
from evalreport.core.rules import GateRule
from evalreport.data.audit_data import AuditData
from evalreport.ingest.cells.names import class_key
from evalreport.stats.disparity import ratio_bounds
from evalreport.stats.estimate import Estimate, undefined
from evalreport.stats.intervals import IntervalEstimate, with_intervals
from evalreport.tasks.classification.classes import Classes
from evalreport.tasks.classification.metrics import FAIRNESS_METRICS
from evalreport.tasks.classification.options import FairnessOptions

Groups = Mapping[str, Evaluation[Any]]
# A smaller group is often the most favoured by chance alone, so it is the reference only where the user says so.
_FAIR_SHARE = 0.02
_FAIR_ROWS = 50


class Fairness:
    """The protected columns of an audit, and the class that is favourable."""

    def __init__(self, table: AuditData, specs: Metrics) -> None:
        options = table.config.of(FairnessOptions)
        self.columns, self._specs = options.protected, specs
        self.favourable = None if options.favourable is None else _class_code(options.favourable, table)
        refuse(self._unfit_gates(table.config.require))

    def _unfit_gates(self, expressions: list[str]) -> Iterator[str]:
        for expression in expressions:
            rule = GateRule.parse(expression, self._specs)
            if rule.metric in FAIRNESS_METRICS and rule.column not in self.columns:
                yield (
                    f"The gate {expression!r} needs a protected column. Name it with --protected, and in the gate, as "
                    f"in '{rule.metric}[{next(iter(self.columns), 'COL')}=*]'."
                )

    def compared(self, column: str, groups: Groups) -> dict[str, Evaluation[Any]]:
        """A protected column's groups, each with the figures of fairness added."""
        rated = {name: _with_figures(group, self._rates(group)) for name, group in groups.items()}
        reference = self.reference(column, rated)
        return {
            name: _with_figures(group, {"impact_ratio": _impact_ratio(group, rated[reference] if reference else None)})
            for name, group in rated.items()
        }

    def _rates(self, group: Evaluation[Any]) -> dict[str, IntervalEstimate]:
        decided, code = group["accuracy"], self.favourable
        if not decided:  # the group is withheld, or the model makes no decisions
            return dict.fromkeys(FAIRNESS_METRICS, decided)
        counts = group.evidence.counts
        rightly_favoured = counts.rate("recall", code, word("no row has the favourable class"))
        estimates = {
            "favourable_rate": counts.mean(lambda _, predicted: (predicted == code) * 1.0),
            "false_unfavourable_rate": rightly_favoured.scaled(-1, 1),
            "false_favourable_rate": counts.false_rate(code, word("every row has the favourable class")),
        }
        return with_intervals(estimates, group.data, self._specs)

    def reference(self, column: str, groups: Groups) -> str | None:
        """The group that the user names; else the most favoured of a fair size; else the largest."""
        if (stated := self.columns[column]) is not None:
            return _group_named(stated, column, groups)
        named = [name for name, group in groups.items() if name not in (MISSING, POOLED) and group["favourable_rate"]]
        least = max(_FAIR_ROWS, _FAIR_SHARE * sum(group.rows for group in groups.values()))
        if large := [name for name in named if groups[name].rows >= least]:
            return max(large, key=lambda name: groups[name]["favourable_rate"].value)
        return max(named, key=lambda name: groups[name].rows, default=None)


def _with_figures(group: Evaluation[Any], figures: Mapping[str, IntervalEstimate]) -> Evaluation[Any]:
    return replace(group, figures={**group.figures, **figures})


def _impact_ratio(group: Evaluation[Any], reference: Evaluation[Any] | None) -> IntervalEstimate:
    rate = group["favourable_rate"]
    if not rate:
        return rate
    if reference is None or not reference["favourable_rate"]:
        return IntervalEstimate(undefined(word("no group can be the reference")))
    base = reference["favourable_rate"]
    if not base.value:
        return IntervalEstimate(undefined(word("the reference group gets no favourable decision")))
    low, high = (1.0, 1.0) if group is reference else ratio_bounds(rate, base)
    return IntervalEstimate(Estimate(rate.value / base.value), low, high)


def _class_code(name: str, table: AuditData) -> int:
    """The class that the user's word means, as --positive would be read."""
    if name in table.classes:
        return table.classes.index(name)
    classes = Classes({class_key(known): known for known in table.classes}, {}, [])
    key = classes.named(name)
    if key is None or len(classes.shown) < len(table.classes):
        raise InputError(f"--favourable is {name!r}, and the classes are {quoted(table.classes)}. Name one of them.")
    return table.classes.index(classes.shown[key])


def _group_named(stated: str, column: str, groups: Groups) -> str:
    alike = [stated] if stated in groups else [name for name in groups if class_key(name) == class_key(stated)]
    if len(alike) != 1:
        raise InputError(
            f"--protected names {stated!r} as the reference, and the groups of {column!r} with enough test rows are "
            f"{quoted(list(groups))}. Name one of them, or none."
        )
    return alike[0]
