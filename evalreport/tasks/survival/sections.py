"""What the report of a survival model adds: its risk groups, its calibration and its decision curve."""

from evalreport.core.messages import word
from evalreport.core.result import Figure
from evalreport.report.blocks import Block, Column, Paragraph, Row, Table
from evalreport.report.sections import data
from evalreport.report.sections.base import Plots, Sections
from evalreport.report.sections.closing import method_paragraph
from evalreport.tasks.binary.charts import decision_chart
from evalreport.tasks.survival.charts import calibration_chart, group_names, survival_chart


class SurvivalSections(Sections):
    baseline_description = word("The baseline gives every row the same Kaplan-Meier risk.")

    def subject(self) -> str:
        view, at = self.view, self.view.options.get("at")
        if not at:
            return ""
        horizon = view._("Horizon: {at:cut} in {column:q}", column=dict(self.result.data.roles)["duration"], at=at)
        used = view.threshold("used")
        return " · ".join([horizon, view._("Threshold: {value:cut}", value=used.value)]) if used else horizon

    def data(self) -> Block:
        _ = self.view._
        return data.section(self.view, [_("Censored"), _("With the event")])

    def performance_charts(self) -> Plots:
        return survival_chart(self.view) | calibration_chart(self.view) | decision_chart(self.view)

    def listed_metrics(self) -> list[str]:
        names = super().listed_metrics()
        return names if "at" in self.view.options else self.view.defined(names)

    def figure_notes(self) -> list[str]:
        view, notes = self.view, self.view.notes("follow-up")
        if used := view.threshold("used"):
            notes.append(view._("Rows are flagged at a threshold of {value:cut}.", value=used.value))
        return notes

    def performance_tables(self) -> list[Block]:
        view = self.view
        _, groups = view._, view.rows("risk_groups")
        if not groups or "at" not in view.options:
            return []
        has_risks = groups[0]["predicted"] is not None
        columns = [Column(_("Risk group"), 22), Column(view.title_of("n")), Column(view.title_of("events"))]
        columns += [Column(_("Event-free")), *([Column(_("Predicted risk"))] if has_risks else [])]
        columns.append(Column(view.title_of("observed_risk"), 24, "value"))
        rows = []
        for name, group in zip(group_names(view), groups, strict=True):
            counts = [view.language.value(int(group[key])) for key in ("rows", "events", "followed")]
            predicted = [view.number(Figure(value=round(group["predicted"], 4)))] if has_risks else []
            observed = Figure(value=group["observed"], low=group["low"], high=group["high"])
            rows.append(Row(name, [*counts, *predicted, view.cell(observed)]))
        return [Table(columns, rows, _("Risk groups at the horizon"), style="short")]

    def method_paragraphs(self) -> list[Paragraph]:
        _ = self.view._
        figures = _(
            "Concordance is Harrell’s, over the whole follow-up. The other figures are at the horizon. ROC AUC, the "
            "Brier score and the calibration line weight each row by its inverse chance of staying uncensored. "
            "Observed risks and the net benefit are by Kaplan-Meier. No censored row is dropped, or taken as free of "
            "the event."
        )
        assumptions = _(
            "Censoring is taken to say nothing about a row’s risk, and no other event is taken to rule this one out. "
            "Where a competing event was recorded as censoring, the observed risks are too high."
        )
        return [method_paragraph(_("Figures."), figures), method_paragraph(_("Censoring."), assumptions)]
