"""What the reports of binary and multiclass classifiers share."""

from collections.abc import Mapping, Sequence
from typing import ClassVar

from evalreport.core.messages import word
from evalreport.report.blocks import Block, Column, Row, Shaded, Table, small, spaced
from evalreport.report.sections.base import Sections
from evalreport.report.sections.findings import LabelledFigure
from evalreport.report.view import View
from evalreport.tasks.classification.fairness_section import fairness_section


class ClassifierSections(Sections):
    baseline_description = word(
        "The baseline always predicts the commonest class, and gives each class its share as a probability."
    )
    interval_methods = word(
        "Wilson’s for proportions and, class by class, for macro averages; DeLong’s on the logit scale for AUC; and "
        "the delta method for the rest"
    )
    baseline_titles: ClassVar[Mapping[str, str]] = {"accuracy": word("Baseline accuracy")}

    def fairness(self) -> Block | None:
        return fairness_section(self.view, self.view.class_names)

    def figure_notes(self) -> list[str]:
        if "abstain" not in self.view.options:
            return []
        return [self.view._("A refusal counts as wrong in accuracy, recall and F1, and is left out of precision.")]

    def evidence_figures(self, name: str) -> list[LabelledFigure]:
        view = self.view
        if name != "accuracy":
            return super().evidence_figures(name)
        return [
            LabelledFigure(view.title_of("accuracy"), view.overall["accuracy"]),
            LabelledFigure(view.word(self.baseline_titles["accuracy"]), view.baseline("accuracy")),
            LabelledFigure(view.title_of("balanced_accuracy"), view.overall["balanced_accuracy"]),
        ]

    def interval_notes(self) -> list[str]:
        bounds = [found.error_bound for found in self.result.metrics if found.error_bound and found.name == "roc_auc"]
        if not bounds:
            return []
        note = self.view._(
            "The table was streamed: ROC AUC is within {bound} of the exact figure, and the JSON gives each figure’s "
            "bound.",
            bound=max(bounds),
        )
        return [note]


def confusion_table(
    view: View, counts: Sequence[Sequence[float]], truths: Sequence[str], predictions: Sequence[str], note: str = ""
) -> Table:
    """A confusion matrix with a row for each true class. Each count is shaded by its share of the row."""
    if refused := view.columns("refusals").get("weight"):
        counts = [[*row, weight] for row, weight in zip(counts, refused, strict=True)]
        predictions = [*predictions, view._("No answer")]
    rows = []
    for truth, row in zip(truths, counts, strict=True):
        cells = []
        for count in row:
            share = count / (sum(row) or 1)
            percent = small(view.language.value(share, "pct")) if count else None
            cells.append(Shaded(spaced(view.language.value(count), percent), share))
        rows.append(Row(truth, cells))
    title = view.marking_weights(view._("Confusion matrix"))
    return Table([Column("", 30), *map(Column, predictions)], rows, title, note, "matrix short")
