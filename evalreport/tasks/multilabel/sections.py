"""What the report of a multilabel classifier adds: each label's figures and threshold."""

from collections import Counter
from collections.abc import Mapping
from typing import ClassVar

from evalreport.core.messages import word
from evalreport.core.result import Threshold
from evalreport.report.blocks import Block, Column, Paragraph, Row, Table
from evalreport.report.plot import REFERENCE, UNIT, Axis, Layer, Plot, log_axis
from evalreport.report.sections.base import Plots, Sections
from evalreport.report.sections.closing import method_paragraph
from evalreport.report.sections.findings import LabelledFigure
from evalreport.report.sections.performance import value_columns
from evalreport.report.sections.slices import MOST_ROWS
from evalreport.report.view import name_cell
from evalreport.tasks.classification.sections import ClassifierSections
from evalreport.tasks.multiclass.charts import curve_charts

_MOST_BARS = 8
_FEW_ROWS = 12  # so many stay together on a page
_BY_LABEL: tuple[str, ...] = ("recall", "precision", "f1", "roc_auc")
_OF_CALIBRATION = ("prevalence", "observed_expected", "calibration_slope", "ece")
_SOURCES = {
    "given": word("given"),
    "stored": word("those of the stored predictions"),
    "validation": word("chosen by this audit on the validation rows"),
    "cross-validation": word("chosen by this audit on the other folds"),
    "default": word("0.5, for want of rows to choose them on"),
}


class MultilabelSections(Sections):
    decision_title: ClassVar[str] = word("Thresholds")
    baseline_description: ClassVar[str] = word(
        "Each baseline predicts the same labels for every row: the commonest for micro averages, all for macro "
        "averages, and those of most rows for accuracy and Hamming loss."
    )
    interval_methods: ClassVar[str] = ClassifierSections.interval_methods
    baseline_titles: ClassVar[Mapping[str, str]] = {"hamming_loss": word("Hamming loss of the baseline")}

    def subject(self) -> str:
        return self.view._("{count:int} labels", count=len(self.result.data.classes))

    def _thresholds(self, role: str) -> dict[str | None, Threshold]:
        own = (entry for entry in self.result.thresholds if entry.model == self.view.model)
        return {entry.class_: entry for entry in own if entry.role == role}

    def decision(self) -> list[str]:
        sources = Counter(entry.source for entry in self._thresholds("used").values())
        return [
            self.view._("The thresholds of {count:int} labels are {source:word}.", count=count, source=_SOURCES[source])
            for source, count in sources.most_common()
        ]

    def figure_notes(self) -> list[str]:
        return [self.view._("Accuracy is the share of rows with every label right.")]

    def performance_charts(self) -> Plots:
        return self._label_charts() | curve_charts(self.view)

    def _label_charts(self) -> Plots:
        """Each label as a point: its F1 against its prevalence, and its precision against its recall."""
        view, _ = self.view, self.view._
        labels = {name: view.class_figures(name) for name in self.result.data.classes}
        shown = {name: one for name, one in labels.items() if "f1" in one and one["prevalence"].value}
        if not shown:
            return {}
        shares, f1, recall, precision = (
            [one[name].value for one in shown.values()] for name in ("prevalence", "f1", "recall", "precision")
        )
        weakest = min(shown, key=lambda name: shown[name]["f1"].value or 0)
        rarest = min(share for share in shares if share) / 1.5
        grid = [rarest ** (1 - step / 30) for step in range(31)]
        by_chance = Layer("line", grid, [2 * share / (1 + share) for share in grid], style=REFERENCE)
        caption = _(
            "Each point is a label, and the line is what predicting it for every row gets. The lowest F1 is {f1}, for "
            "{name:q}.",
            f1=view.number(shown[weakest]["f1"]),
            name=weakest,
        )
        x = log_axis(view.title_of("prevalence"), rarest, 1, percent=True)
        y = Axis(view.title_of("f1"), UNIT)
        balance = _(
            "Each point is a label. Those found in under half of their rows: {count:int} of {labels:int}.",
            count=sum((value or 0) < 0.5 for value in recall),
            labels=len(shown),
        )
        rates = [Axis(view.title_of(name), UNIT) for name in ("recall", "precision")]
        points = Layer("points", recall, precision)
        return {
            "labels": Plot(_("F1 of each label"), caption, x, y, [Layer("points", shares, f1), by_chance]),
            "rates": Plot(_("Precision and recall of each label"), balance, rates[0], rates[1], [points]),
        }

    def performance_tables(self) -> list[Block]:
        """Of every label, or where they are too many, of the commonest."""
        view, labels, _ = self.view, self.result.data.classes, self.view._
        notes = []
        if len(labels) > MOST_ROWS:
            notes.append(
                _(
                    "The {shown:int} commonest of {count:int} labels. The JSON holds them all.",
                    shown=MOST_ROWS,
                    count=len(labels),
                )
            )
            labels = sorted(labels, key=lambda name: -(view.class_figures(name)["support"].value or 0))[:MOST_ROWS]
        return [self._each_label(labels, notes), *self._calibration(labels, notes)]

    def _each_label(self, labels: list[str], notes: list[str]) -> Table:
        view, _, notes = self.view, self.view._, [*self.decision(), *notes]
        metrics = [name for name in _BY_LABEL if name in view.class_figures(labels[0])]
        used, recommended = self._thresholds("used"), self._thresholds("recommended")
        cuts = {_("Threshold"): used} if used else {}
        if any(entry.value != used[name].value for name, entry in recommended.items()):
            cuts[_("Advised")] = recommended
            notes.append(_("The advised thresholds are chosen without the test rows."))
        rows = []
        for name in labels:
            figures = view.class_figures(name)
            values = [view.language.value(by[name].value if name in by else None, "cut") for by in cuts.values()]
            cells = [view.number(figures["support"]), *values, *(view.cell(figures[metric]) for metric in metrics)]
            rows.append(Row(name_cell(name), cells))
        columns = [Column(view.heading("label"), 16), Column(view.title_of("support"), 8)]
        columns += [*(Column(title, 10) for title in cuts), *value_columns(view, metrics)]
        return Table(columns, rows, _("Each label"), " ".join(notes))

    def _calibration(self, labels: list[str], notes: list[str]) -> list[Table]:
        view, _ = self.view, self.view._
        if "ece" not in view.class_figures(labels[0]):
            return []
        rows = [
            Row(name_cell(name), [view.cell(view.class_figures(name)[metric]) for metric in _OF_CALIBRATION])
            for name in labels
        ]
        columns = [Column(view.heading("label"), 16), *value_columns(view, [*_OF_CALIBRATION])]
        note = _("True probabilities have a ratio and a slope of 1. A slope under 1 means that they are too extreme.")
        style = "short" if len(rows) <= _FEW_ROWS else ""
        return [Table(columns, rows, _("Calibration of each label"), " ".join([note, *notes]), style)]

    def evidence_figures(self, name: str) -> list[LabelledFigure]:
        view = self.view
        if name == "hamming":
            return [
                LabelledFigure(view.title_of("hamming_accuracy"), view.overall["hamming_accuracy"]),
                LabelledFigure(view._("Baseline"), view.baseline("hamming_accuracy")),
                LabelledFigure(view.title_of("recall_micro"), view.overall["recall_micro"]),
            ]
        if name == "recalls":
            recalls = {label: view.class_figures(label)["recall"] for label in self.result.data.classes}
            lowest = sorted(recalls, key=lambda label: recalls[label].high or 1)[:_MOST_BARS]
            return [LabelledFigure(view._("Recall of {name:q}", name=label), recalls[label]) for label in lowest]
        if name == "reliability":
            errors = {label: view.class_figures(label)["ece"] for label in self.result.data.classes}
            largest = sorted(errors, key=lambda label: -(errors[label].value or 0))[:_MOST_BARS]
            return [
                LabelledFigure(view._("Calibration error of {name:q}", name=label), errors[label]) for label in largest
            ]
        return super().evidence_figures(name)

    def method_paragraphs(self) -> list[Paragraph]:
        _ = self.view._
        figures = _(
            "Each label is judged as a binary classifier is. A micro average pools every pair of a row and a label, "
            "and a macro average counts alike every label for which the figure is defined. Hamming loss is the share "
            "of those pairs that are wrong. Intervals allow for labels that go together."
        )
        return [method_paragraph(_("Figures."), figures)]
