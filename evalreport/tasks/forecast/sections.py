"""What the report of a forecast adds: its figures by horizon, its bands, and the quantile that costs least."""

from collections.abc import Mapping
from typing import ClassVar

from evalreport.core.messages import word
from evalreport.report.blocks import Block, Column, Paragraph, Row, Table
from evalreport.report.sections.base import Plots
from evalreport.report.sections.closing import method_paragraph
from evalreport.report.sections.decisions import saving_sentences
from evalreport.report.sections.performance import value_columns
from evalreport.report.sections.summary import Room
from evalreport.tasks.forecast import charts
from evalreport.tasks.regression.charts import residuals_chart
from evalreport.tasks.regression.sections import RegressionSections

_MOST_HORIZONS = 14


class ForecastSections(RegressionSections):
    policy_titles: ClassVar[Mapping[str, str]] = {**RegressionSections.policy_titles, "quantile": word("Quantile")}
    setting_title = word("Setting")
    baseline_description = ""  # a note of the result says which of the two it is
    interval_methods = word("by the delta method, from the spread between series and between cutoffs")

    def performance_charts(self) -> Plots:
        view = self.view
        own = (charts.horizons_chart, charts.series_chart, charts.skill_chart, charts.coverage_chart, residuals_chart)
        return {name: plot for chart in own for name, plot in chart(view).items()}

    def cover_picture(self, room: Room) -> list[Block]:
        return super(RegressionSections, self).cover_picture(room)

    def performance_tables(self) -> list[Block]:
        return [table for table in (self._horizons(), self._levels()) if table]

    def _horizons(self) -> Table | None:
        view = self.view
        _, rows = view._, view.along("horizon", "n")
        if len(rows) < 2:
            return None
        metrics = view.defined(("mae", "skill", "bias"))
        figures = [view.along("horizon", name) for name in metrics]
        shown = sorted({*list(rows)[:: -(-len(rows) // _MOST_HORIZONS)], max(rows)})
        return Table(
            [Column(_("Steps ahead"), 14), Column(view.title_of("n"), 10), *value_columns(view, metrics)],
            [
                Row(str(step), [view.number(rows[step]), *(view.cell(one.get(step)) for one in figures)])
                for step in shown
            ],
            _("By horizon"),
            _("The JSON holds every horizon.") if len(shown) < len(rows) else "",
            "short",
        )

    def _levels(self) -> Table | None:
        view = self.view
        _ = view._
        rows = [
            Row(_("Coverage of the {level:cut}% band", level=100 * level), [view.cell(figure)])
            for level, figure in view.along("level", "coverage").items()
        ] + [
            Row(_("Pinball loss of the {level:cut} quantile", level=level), [view.cell(figure)])
            for level, figure in view.along("level", "pinball").items()
        ]
        columns = [Column(_("Figure"), 45), Column(view.heading(view.partition), style="value")]
        return Table(columns, rows, _("Bands and quantiles"), style="short") if rows else None

    def figure_notes(self) -> list[str]:
        return self.view.notes("figures")

    def advice(self) -> list[str]:
        view = self.view
        if not view.policies or view.policies[0].name != "quantile":
            return super().advice()
        sentence = view._(
            "Acting on the {level:cut} quantile was cheapest on earlier rows.", level=view.policies[0].setting
        )
        return [sentence, *saving_sentences(view, "stored")]

    def method_paragraphs(self) -> list[Paragraph]:
        _ = self.view._
        forecasts = _(
            "The naive forecast is the label at the cutoff, and the seasonal one the latest label of the same season "
            "up to it. Skill is 1 minus the MAE over the tougher one’s, on the same rows. MASE divides each error by "
            "its series’ mean change over a season in the train rows. Periods are those of the cutoffs."
        )
        return [*super().method_paragraphs(), method_paragraph(_("Forecasts."), forecasts)]

    def interval_notes(self) -> list[str]:
        return [
            self.view._("Errors of one series, of one time and of overlapping windows are not taken as independent.")
        ]
