"""How a multiclass audit recognises and reads its table."""

from dataclasses import dataclass, replace

import numpy as np

from evalreport.core.errors import InputError, quoted, refuse
from evalreport.core.roles import LABEL, PREDICTION, PROBA, SCORE, Role
from evalreport.data.probabilities import condensed, softmax
from evalreport.data.rows import Array, Columns
from evalreport.ingest.cells.names import is_whole
from evalreport.ingest.inputs import Fit
from evalreport.tasks.classification.classes import Classes
from evalreport.tasks.classification.inputs import ClassificationInputs
from evalreport.tasks.classification.refusals import ClassifierBinding, ask_about_refusals
from evalreport.tasks.multiclass.options import MulticlassOptions


@dataclass(frozen=True, kw_only=True)
class MulticlassBinding(ClassifierBinding):
    cost_matrix: Array | None  # by the codes of the true and the predicted class
    positions: Array | None  # by code, each class's place on a scale; None where the classes have no order
    logit_models: frozenset[int]  # the places of the models whose columns hold logits

    def derived(self, columns: Columns) -> Columns:
        """Turns logits into probabilities, and adds the columns of `condensed` under `Model.derived`."""
        columns = dict(columns)
        for model in self.models:
            if not model.probabilities:
                continue
            keys = list(model.probabilities.values())
            if model.index in self.logit_models:
                columns.update(zip(keys, softmax([columns[key] for key in keys]), strict=True))
            by_class = {code: columns[key] for code, key in model.probabilities.items()}
            for name, values in condensed(by_class).items():
                columns[model.derived(name)] = values
        return columns


class MulticlassInputs(ClassificationInputs):
    outputs = (PREDICTION, PROBA)
    beside_refusals = ("class_order",)

    @property
    def stated_classes(self) -> list[str]:
        return self.table.config.of(MulticlassOptions).class_order

    def fit(self) -> Fit:
        if self.has_own_option():
            return Fit.CERTAIN
        fit = self.fit_of_outcomes()
        return Fit.NONE if fit is Fit.NONE or self.looks_binary() else fit

    def bind(self) -> MulticlassBinding:
        roles, notes = self.usable_roles, self.class_notes()
        classes, by_model = self.probabilities.classes, self.probabilities.by_model
        if roles.has(SCORE) and not roles.has(PREDICTION) and not by_model and len(classes.shown) > 2:
            raise self.third_class_error()
        if self.stated_classes and roles.has(SCORE) and not (roles.has(PREDICTION) or by_model):
            raise InputError(
                f"--class-order is for predicted classes or their probabilities, and {self.table.name} has one score. "
                "Drop it: with two classes, --positive names the higher."
            )
        if self.stated_classes:
            classes = classes.ordered(self.stated_classes, self.table.name)
        elif not (self.table.config.task or self.has_own_option() or self.abstain):
            ask_about_refusals(self.table, classes, roles.of(PREDICTION), set().union(*by_model.values()))

        sources = {role: role for role in roles.of(LABEL, PREDICTION)}
        codes = classes.code_by_key()
        keys: dict[int, dict[int, str]] = {}
        logit_models = set()
        for index, columns in by_model.items():
            bound = {Role(PROBA, index, codes[key]): source for key, source in columns.items()}
            sources |= bound
            keys[index] = {role.index: role.key for role in bound}
            if self.has_negative_values(columns) and self.are_named_as_logits(columns):
                logit_models.add(index)
                notes.append(self.softmax_note(columns))
        return MulticlassBinding(
            sources=sources,
            models=[replace(model, probabilities=keys.get(model.index, {})) for model in self.models(sources)],
            classes=classes.names,
            codes=classes.code_by_spelling(),
            implied=self.passed_over,
            notes=notes,
            cost_matrix=self._cost_matrix(classes),
            abstain=self.abstain,
            positions=self._positions(classes),
            logit_models=frozenset(logit_models),
        )

    def _positions(self, classes: Classes) -> Array | None:
        """The stated order in equal steps, or else the classes' own values if they are whole numbers."""
        if self.stated_classes:
            return np.arange(len(classes.shown), dtype=float)
        return np.array([float(key) for key in classes.shown]) if all(map(is_whole, classes.shown)) else None

    def _cost_matrix(self, classes: Classes) -> Array | None:
        """The stated costs by class codes. A pair that is not listed costs nothing."""
        stated = self.table.config.of(MulticlassOptions).cost_matrix
        if not stated:
            return None
        names = sorted({name for label, costs in stated.items() for name in (label, *costs)})
        code_by_key = classes.code_by_key()
        codes = {name: code_by_key[key] for name in names if (key := classes.named(name)) is not None}
        refuse(
            f"cost_matrix names the class {name!r}, and the table has only {quoted(classes.names)}."
            for name in names
            if name not in codes
        )
        matrix = np.zeros((len(code_by_key), len(code_by_key)))
        for label, costs in stated.items():
            for predicted, cost in costs.items():
                matrix[codes[label], codes[predicted]] = cost
        return matrix
