"""A task's side of ingest: the columns that it reads, how it recognises its tables, and how it binds them."""

from collections.abc import Iterable, Mapping
from enum import IntEnum
from typing import Any, ClassVar

import polars as pl

from evalreport.core.config import Config
from evalreport.core.options import Options
from evalreport.core.roles import LABEL, PREDICTION, SCORE, Role, RoleKind
from evalreport.core.task import Task, tasks
from evalreport.data.binding import Binding
from evalreport.data.model import Model, Scale
from evalreport.data.moments import Extent
from evalreport.ingest.columns.roles import Roles
from evalreport.ingest.outcomes import Outcomes, apparent_outcomes
from evalreport.ingest.profiling.profiled import ProfiledTable
from evalreport.ingest.schema.no_label import refuse_coded_amounts


class Fit(IntEnum):
    """How well a table fits a task. The best fit wins, and a tie makes the audit ask for --task."""

    NONE = 0
    POSSIBLE = 1  # nothing rules the task out
    LIKELY = 2  # the cells look like the task's
    CERTAIN = 3  # an option or a column that only this task has
    DECISIVE = 4  # the task has recognised the table, or has its own option beside those that make another certain


class TaskInputs:
    """The defaults suit a task with amounts as outcomes, which is chosen by --task or by one of its own options.

    Such a task only lists its `roles`. One with classes as outcomes must also override `bind`, to code them.
    """

    outcomes: ClassVar[Outcomes] = Outcomes.AMOUNTS  # what the labels and predictions are
    outputs: ClassVar[tuple[RoleKind, ...]] = (PREDICTION,)  # those that it reads, of SCORE, PREDICTION and PROBA
    roles: ClassVar[tuple[RoleKind, ...]] = ()  # its own; each is filled from the task's option of the same name
    surest_fit: ClassVar[Fit] = Fit.DECISIVE  # `fit` is not asked once another task fits better than this
    examples: ClassVar[Mapping[str, Any]] = {}  # values of options, which `init` writes as comments

    def __init__(self, task: Task, table: ProfiledTable) -> None:
        self.task, self.table = task, table

    @classmethod
    def recognised(cls, heads: Mapping[str, pl.Series], config: Config, roles: Roles) -> Roles:
        """The roles so far, with any that the task knows by their names. `heads` are each column's first cells.

        Every task is asked before the usual names are tried, so it adds nothing to a table that may be another's.
        """
        return roles

    def fit(self) -> Fit:
        """How well the table fits, where --task is not given. It refuses nothing, since another task may win."""
        return Fit.CERTAIN if self.has_own_option() else Fit.NONE

    def bind(self) -> Binding:
        """Says how to read the label and the outputs, or raises an InputError that says why they cannot be read."""
        refuse_coded_amounts(self.table)
        sources = {role: role for role in self.table.roles.of(LABEL, *self.outputs)}
        return Binding(sources=sources, models=[self.model(index, sources) for index in model_indices(sources)])

    def has_own_option(self) -> bool:
        """Whether the user gave an option that no other task has."""
        shared = {group for task in tasks().values() if task.name != self.task.name for group in task.options}
        return bool(given_options(self.table.config, (group for group in self.task.options if group not in shared)))

    def fit_of_outcomes(self) -> Fit:
        """The fit, judged only by whether the labels and predictions look like classes or like amounts."""
        apparent = apparent_outcomes(self.table)
        if apparent is None:
            return Fit.POSSIBLE
        return Fit.LIKELY if apparent is self.outcomes else Fit.NONE

    def model(self, index: int, sources: Mapping[Role, Role]) -> Model:
        """The model at this place, with its score and prediction. It is named after the first of those that it has."""
        score, prediction = Role(SCORE, index), Role(PREDICTION, index)
        named_after = sources.get(score) or sources.get(prediction)
        roles = self.table.roles
        after_column = roles.columns[named_after] if named_after else "model"
        return Model(
            name=roles.model_names[index] if roles.model_names else after_column,
            score=score.key if score in sources else None,
            prediction=prediction.key if prediction in sources else None,
            scale=Scale(Extent(), float32=sources.get(score) in self.table.profile.float32),
            index=index,
        )


def model_indices(roles: Iterable[Role]) -> list[int]:
    """The places of the models that have an output among these roles."""
    return sorted({role.model for role in roles if role.kind.per_model})


def given_options(config: Config, groups: Iterable[type[Options]]) -> list[str]:
    """The names of the options of these groups that differ from their defaults."""
    return [
        name
        for group in groups
        for name, field in group.model_fields.items()
        if getattr(config, name) != field.get_default(call_default_factory=True)
    ]
