"""What the report of a binary classifier adds: its threshold, its confusion matrix and its curves."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import ClassVar

from evalreport.core.messages import word
from evalreport.report.blocks import Block, Chart, Column, Heading, Pair, Paragraph
from evalreport.report.sections.base import Plots
from evalreport.report.sections.closing import method_paragraph
from evalreport.report.sections.decisions import PolicyColumn, figure_column, is_priced, saving_sentences
from evalreport.report.sections.findings import LabelledFigure, bars
from evalreport.report.sections.summary import Room
from evalreport.report.view import Figures
from evalreport.tasks.binary import charts, tables
from evalreport.tasks.binary.calibration_chart import calibration_chart
from evalreport.tasks.binary.explorer import threshold_explorer
from evalreport.tasks.binary.risks import sections as risk_sections
from evalreport.tasks.binary.thresholds.advice import CONSTRAINTS, Recommendation
from evalreport.tasks.classification.sections import ClassifierSections

_SOURCES = {
    "given": word("as its author gives it"),
    "stored": word("as the stored predictions imply"),
    "validation": word("chosen on the validation rows"),
    "cross-validation": word("chosen by cross-validation"),
    "cost-ratio": word("derived from the costs"),
    "default": word("the default, since nothing else is known"),
}


class BinarySections(ClassifierSections):
    decision_title = word("Threshold and cost")
    policy_titles: ClassVar[Mapping[str, str]] = {
        "recommended": word("Recommended"),
        "used": word("In use"),
        "half": word("The usual default"),
        "all": word("Flag everybody"),
        "none": word("Flag nobody"),
    }
    cost_options: ClassVar[Mapping[str, str]] = {
        "cost_fn": word("a miss"),
        "cost_fp": word("a false alarm"),
        "cost_tp": word("a hit"),
        "cost_tn": word("a correct rejection"),
    }

    def explorer(self) -> Block | None:
        return threshold_explorer(self.view)

    def risks(self) -> Block | None:
        return risk_sections.section(self.view)

    def stability(self) -> Block | None:
        return risk_sections.stability(self.view)

    # Charts

    def performance_charts(self) -> Plots:
        view = self.view
        return {
            **charts.curve_charts(view),
            **charts.scores_chart(view),
            **calibration_chart(view),
            **charts.decision_chart(view),
            **charts.gains_chart(view),
        }

    def other_charts(self) -> Plots:
        return charts.sweep_chart(self.view, self.policy_title("recommended"))

    def comparison_charts(self) -> Plots:
        return charts.model_charts(self.view)

    def _chart(self, name: str) -> list[Block]:
        return [Chart(self.plots[name])] if name in self.plots else []

    # Page one

    def subject(self) -> str:
        _, data = self.view._, self.result.data
        column = dict(data.roles)["label"]
        if meaning := self.view.options.get("positive_name"):
            event = _("{meaning:q} where {column:q} is {name:q}", meaning=meaning, column=column, name=data.positive)
        else:
            event = _("Positive where {column:q} is {name:q}", column=column, name=data.positive)
        return " · ".join(filter(None, [event, risk_sections.events(self.view)]))

    def cover_picture(self, room: Room) -> list[Block]:
        """The confusion matrix, beside the cost of each way to decide or else beside a curve."""
        view = self.view
        matrix = tables.confusion_matrix(view)
        if not matrix:
            return self.charts(["roc", "reliability"]) if room.holds_charts else []
        if not room.holds_small_table:
            return []
        if costs := bars(view, self.evidence_figures("alternatives")):
            return [Pair(matrix, [Heading(view.title_of("cost")), *costs])]
        return [Pair(matrix, self._chart("precision") if room.holds_charts else [])]

    def cover_holds_reading(self, room: Room) -> bool:
        return room.holds_charts

    # The threshold and its cost

    @cached_property
    def _recommendation(self) -> Recommendation | None:
        policies = self.view.policies
        return Recommendation(policies, self.view.options) if policies and policies[0].name == "recommended" else None

    def decision(self) -> list[str]:
        _, used = self.view._, self.view.threshold("used")
        if not used:
            return [*(self._action() if self.view.policies else []), *super().decision()]
        source = self.view.word(_SOURCES[used.source])
        if used.value is None:
            rule = _("No row is flagged, {source}.", source=source)
        else:
            rule = _(
                "A row is flagged when its score is {sign} {value:cut}, {source}.",
                sign="≤" if self.view.options.get("score_direction") == "lower" else "≥",
                value=used.value,
                source=source,
            )
        return [rule, *self._action(), *super().decision()]

    def _action(self) -> list[str]:
        view = self.view
        if not (action := view.options.get("action")):
            return []
        share = view.value("selection_rate")
        return [view._("A flag means {action:q}, for {share:pct} of the rows.", action=action, share=share)]

    def advice(self) -> list[str]:
        view, recommendation = self.view, self._recommendation
        if not recommendation:
            return []
        if recommendation.is_unconfirmed:
            return [self._unconfirmed(), *saving_sentences(view, "used")]
        sentences = []
        if self._is_followed:
            sentences.append(view._("The threshold in use is the one that this audit recommends."))
        elif any(policy.name == "used" for policy in view.policies):
            sentences += [self._recommended(), view.text(recommendation.consequence())]
            sentences += [*saving_sentences(view, "used"), view.text(recommendation.reason_to_pay_more())]
        elif against_half := next((policy.saving for policy in view.policies if policy.name == "half"), None):
            saving = view.money(against_half)
            sentences.append(view._("Its saving against a threshold of {half} is {saving}.", half=0.5, saving=saving))
        return [*filter(None, [*sentences, view.text(recommendation.doubt())])]

    @property
    def _is_followed(self) -> bool:
        """Whether the author's own threshold is the recommended one."""
        settings = {policy.name: policy.setting for policy in self.view.policies}
        return settings.get("used") is not None and settings["used"] == settings["recommended"]

    def _recommended(self) -> str:
        view, recommended = self.view, self.view.threshold("recommended")
        if not recommended or recommended.value is None:
            return view._("Flagging nobody is recommended.")
        source = view.word(_SOURCES[recommended.source])
        return view._("The recommended threshold is {value:cut}, {source}.", value=recommended.value, source=source)

    def _unconfirmed(self) -> str:
        view, candidate = self.view, self.view.threshold("recommended")
        if not candidate or candidate.value is None:
            return view._("No change is recommended: flagging nobody looked cheapest, but does worse on these rows.")
        return view._(
            "No change is recommended: a threshold of {value:cut}, {source}, does worse on these rows.",
            value=candidate.value,
            source=view.word(_SOURCES[candidate.source]),
        )

    def decision_terms(self) -> list[str]:
        view = self.view
        _, first = view._, view.policies[0]
        sentences = super().decision_terms()
        for constraint in CONSTRAINTS:
            if constraint.option not in view.options:
                continue
            metric, limit = view.title_of(constraint.metric), view.options[constraint.option]
            sentences.append(
                _("Constraint: {metric} {sign} {limit:cut}.", metric=metric, sign=constraint.sign, limit=limit)
            )
            if first.name == "recommended":
                outcome = _(
                    "On the {partition:word} rows it comes to {figure}; a constraint that is just met where it was "
                    "chosen is missed about half the time.",
                    partition=view.partition,
                    figure=view.with_interval(first.figures[constraint.metric]),
                )
                sentences.append(outcome)
        return sentences

    def policy_title(self, name: str) -> str:
        _, action = self.view._, self.view.options.get("action")
        if name == "recommended" and self._recommendation and self._recommendation.is_unconfirmed:
            return _("Not confirmed")
        if action and name == "all":
            return _("{action:q} for all", action=action)
        if action and name == "none":
            return _("{action:q} for none", action=action)
        return super().policy_title(name)

    def policy_columns(self) -> list[PolicyColumn]:
        view = self.view

        def count(name: str) -> PolicyColumn:
            column = Column(view.word(tables.COUNT_TITLES[name]))
            return PolicyColumn(column, lambda policy: view.number(policy.figures[name]))

        def percentage(name: str) -> PolicyColumn:
            column = Column(view.title_of(name))
            return PolicyColumn(column, lambda policy: view.language.value(policy.figures[name].value, "pct"))

        columns = [*map(count, ("tp", "fp", "fn")), *map(percentage, ("selection_rate", "recall", "precision"))]
        return columns if is_priced(view) else [*columns, figure_column(view, "f1")]

    def decision_details(self) -> list[Block]:
        return [*tables.cutoffs(self.view), Pair(self._chart("sweep"), tables.cost_sensitivity(self.view))]

    # Figures

    def listed_metrics(self) -> list[str]:
        """The PSI is measured against the train rows, so it is listed only with them."""
        return [name for name in super().listed_metrics() if name != "psi" or "train" in self.view.partitions]

    def figure_notes(self) -> list[str]:
        if share := self.view.options.get("prevalence"):
            return [self.view._("Figures in deployment are restated at a prevalence of {share:pct}.", share=share)]
        return super().figure_notes()

    def performance_tables(self) -> list[Block]:
        return [Pair(tables.confusion_matrix(self.view), tables.work_queues(self.view))]

    def listed_slices(self) -> dict[str, dict[str, Figures]]:
        """Grades have their back-test. They are listed here too, in its order, only if --slice names them."""
        view, grade = self.view, self.view.options.get("grade")
        listed = {column: groups for column, groups in view.slices.items() if column != grade}
        if grade and grade in view.options.get("slice", []):
            listed[grade] = risk_sections.by_risk(view, grade)
        return listed

    def followed_metrics(self) -> Sequence[str]:
        """Not accuracy, which the chart would show without its baseline."""
        return ("roc_auc", "balanced_accuracy")

    # Findings and method

    def evidence_figures(self, name: str) -> list[LabelledFigure]:
        view = self.view
        if name != "balance":
            return super().evidence_figures(name)
        return [
            LabelledFigure(view._("Positives in {partition:word}", partition=part), view.figures(part)["prevalence"])
            for part in view.partitions
        ]

    def method_paragraphs(self) -> list[Paragraph]:
        _ = self.view._
        thresholds = _(
            "A score equal to the threshold is flagged. The search tries every distinct score and flagging nobody, and "
            "among ties it flags the most. It uses validation rows, or else folds that are not marked test, or else "
            "the costs alone. Test rows never choose it."
        )
        figures = _(
            "In ROC AUC a tie counts a half. Average precision is the step sum. Log loss uses the natural logarithm. "
            "The calibration slope and intercept are unpenalised logistic fits, the intercept with the slope held at "
            "1. ECE uses ten bins of equal count."
        )
        return [method_paragraph(_("Thresholds."), thresholds), method_paragraph(_("Figures."), figures)]
