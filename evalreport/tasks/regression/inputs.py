"""How a regression's audit recognises its table. The default binding reads it."""

from collections.abc import Mapping
from typing import Any, ClassVar

from evalreport.core.roles import Reading, RoleKind
from evalreport.ingest.inputs import Fit, TaskInputs, given_options
from evalreport.ingest.outcomes import may_be_amounts
from evalreport.tasks.regression.options import COSTS


class RegressionInputs(TaskInputs):
    roles = tuple(RoleKind(name, Reading.NUMBER, required=True) for name in COSTS)
    surest_fit = Fit.CERTAIN
    examples: ClassVar[Mapping[str, Any]] = {
        "cost_under": 3,
        "cost_over": 1,
        "claim": {"mae": 4.2},
        "require": ["mae<baseline"],
    }

    def fit(self) -> Fit:
        if given_options(self.table.config, self.task.options) and may_be_amounts(self.table):
            return Fit.CERTAIN
        return self.fit_of_outcomes()
