"""The sections of a report, and the points at which a task adds to them."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from typing import ClassVar

from evalreport.core.messages import word
from evalreport.core.result import CheckResult
from evalreport.report.blocks import Block, Paragraph, chart_rows
from evalreport.report.navigation import anchored
from evalreport.report.plot import Plot
from evalreport.report.sections import (
    checks,
    closing,
    data,
    decisions,
    findings,
    models,
    pending,
    performance,
    previous,
    slices,
    spots,
    summary,
    trends,
)
from evalreport.report.sections.decisions import PolicyColumn
from evalreport.report.sections.findings import LabelledFigure
from evalreport.report.sections.summary import Room
from evalreport.report.verdict import Verdict
from evalreport.report.view import Figures, View

Plots = dict[str, Plot]


@dataclass(frozen=True)
class Entry:
    """A place in the report's outline."""

    name: str  # of the `Sections` method that builds it, and of the block that a user's template may override
    every_model: bool = False  # it comes once for each model; otherwise once, for the model under review
    needs_labels: bool = True  # it is left out where no row has a label
    evidence_for: Sequence[str] = ()  # the checks whose findings lead here


_ABOUT_THRESHOLDS = ("threshold-on-test", "threshold-on-train", "threshold-unstable", "threshold-costly")
_ABOUT_THE_DATA = (
    "class-absent", "class-imbalance", "duplicate-rows", "no-holdout", "partition-shift", "resampled-test",
    "rows-excluded", "shared-entities", "shared-rows", "time-leak", "too-few-events",
)  # fmt: skip


class Sections:
    """What the report says about one model. Every method has a default that needs only the task's declaration.

    To add a section, write a method that returns it, and give it a place in `outline`.
    """

    outline: ClassVar[Sequence[Entry]] = (
        Entry("summary", needs_labels=False),
        Entry("findings", every_model=True, needs_labels=False),
        Entry("previous", needs_labels=False),
        Entry("pending", every_model=True, needs_labels=False, evidence_for=["output-drift"]),
        Entry("threshold", every_model=True, evidence_for=_ABOUT_THRESHOLDS),
        Entry("explorer"),
        Entry("performance", every_model=True),
        Entry("risks", every_model=True, evidence_for=["grade-backtest", "miscalibrated-slice"]),
        Entry("stability", every_model=True, evidence_for=["partition-shift"]),
        Entry("models", evidence_for=["crossing-roc", "difference-within-noise"]),
        Entry("slices", every_model=True),
        Entry("fairness", every_model=True, evidence_for=["adverse-impact"]),
        Entry("spots", every_model=True, evidence_for=["weak-spot"]),
        Entry("time", every_model=True),
        Entry("data", evidence_for=_ABOUT_THE_DATA),
        Entry("checks", every_model=True, needs_labels=False),
        Entry("method"),
        Entry("provenance", needs_labels=False),
        Entry("signoff", needs_labels=False),
    )
    decision_title: ClassVar[str] = word("Cost")
    policy_titles: ClassVar[Mapping[str, str]] = {}  # by the name of an `Alternative`
    setting_title: ClassVar[str] = word("Threshold")  # what an `Alternative.setting` is
    cost_options: ClassVar[Mapping[str, str]] = {}  # by option, what it is the cost of
    baseline_description: ClassVar[str] = ""
    interval_methods: ClassVar[str] = word("Wilson’s for proportions, and the delta method for the rest")
    # The metrics that mislead alone, so that they are never shown without their baseline, and its title for each.
    baseline_titles: ClassVar[Mapping[str, str]] = {}

    def __init__(self, view: View, verdict: Verdict | None = None) -> None:
        self.view = view
        self.result = view.result
        self.verdict = verdict or Verdict(view)

    @cached_property
    def of_every_model(self) -> list["Sections"]:
        """These sections, and those of each other model."""
        others = (model for model in self.result.models if model != self.view.model)
        return [self, *(type(self)(self.view.of(model), self.verdict) for model in others)]

    def document(self) -> dict[str, list[Block]]:
        """The whole report: the blocks at each place of the outline."""
        document = {}
        for entry in self.outline:
            authors = self.of_every_model if entry.every_model else [self]
            if entry.needs_labels and not self.view.partitions:
                authors = []
            built = ((getattr(sections, entry.name)(), sections.view) for sections in authors)
            document[entry.name] = [anchored(section, view, entry.name) for section, view in built if section]
        return document

    # The sections. One that has nothing to show is None.

    def summary(self) -> Block | None:
        return summary.cover(self)

    def findings(self) -> Block | None:
        return findings.section(self)

    def previous(self) -> Block | None:
        return previous.section(self.view)

    def pending(self) -> Block | None:
        return pending.section(self)

    def threshold(self) -> Block | None:
        return decisions.section(self)

    def explorer(self) -> Block | None:
        return None

    def performance(self) -> Block | None:
        return performance.section(self)

    def risks(self) -> Block | None:
        return None

    def stability(self) -> Block | None:
        return None

    def models(self) -> Block | None:
        return models.section(self)

    def slices(self) -> Block | None:
        return slices.section(self)

    def fairness(self) -> Block | None:
        return None

    def spots(self) -> Block | None:
        return spots.section(self.view)

    def time(self) -> Block | None:
        return trends.section(self)

    def data(self) -> Block | None:
        return data.section(self.view)

    def checks(self) -> Block | None:
        return checks.section(self.view)

    def method(self) -> Block | None:
        return closing.method(self)

    def provenance(self) -> Block | None:
        return closing.provenance(self.view)

    def signoff(self) -> Block | None:
        return closing.signoff(self)

    # Charts. A finding and the Python API ask for one by its name.

    def performance_charts(self) -> Plots:
        """The charts that the performance section shows, in its order."""
        return {}

    def other_charts(self) -> Plots:
        """The charts that the task's own blocks place."""
        return {}

    def comparison_charts(self) -> Plots:
        """The charts that show several models together."""
        return {}

    @cached_property
    def plots(self) -> Plots:
        """Every chart of this model that has something to draw."""
        found = self.performance_charts() | self.other_charts() | trends.period_charts(self.view)
        if self.view.is_reviewed:
            found |= self.comparison_charts() | trends.run_charts(self)
        found |= pending.day_charts(self.view)
        return {name: plot for name, plot in found.items() if not plot.is_empty}

    def charts(self, names: Iterable[str]) -> list[Block]:
        """Those of the named charts that this model has, two to a row."""
        return chart_rows(self.plots[name] for name in names if name in self.plots)

    # Page one

    def subject(self) -> str:
        """A few words on what is predicted, for the line under the title."""
        return ""

    def cover_picture(self, room: Room) -> list[Block]:
        """What fills the room that the findings leave."""
        shown = [name for name in self.performance_charts() if name in self.plots]
        return self.charts(shown[:2]) if room.holds_charts else []

    def cover_holds_reading(self, room: Room) -> bool:
        """Whether the sentences that explain the figures fit below that picture."""
        return room.holds_charts_and_text

    # Decisions and their cost

    def decision(self) -> list[str]:
        """Sentences on how decisions are made and what they cost, for every format."""
        return [*decisions.cost_sentences(self.view), *self.advice(), *self.view.notes("threshold")]

    def decision_beside(self, findings: Sequence[CheckResult]) -> list[str]:
        """Those sentences, without any that the advice of one of these findings repeats."""
        fixes = [self.view.text(finding.fix) for finding in findings]
        return [sentence for sentence in self.decision() if not any(sentence in fix for fix in fixes)]

    def advice(self) -> list[str]:
        """Sentences on a better way to decide, and on what it saves."""
        return []

    def decision_terms(self) -> list[str]:
        """Sentences on the costs and constraints that the user gave."""
        return decisions.stated_costs(self.view, self.cost_options) + self.view.weights_note

    def policy_columns(self) -> list[PolicyColumn]:
        """The figures shown for each way of deciding, before its cost and saving."""
        given = self.view.policies[0].figures
        return [decisions.figure_column(self.view, name) for name in given if name != "cost"]

    def decision_details(self) -> list[Block]:
        """What follows the table of the ways to decide."""
        return []

    # Figures

    def listed_metrics(self) -> list[str]:
        """The rows of the table of figures."""
        return performance.listed_metrics(self.view)

    def figure_notes(self) -> list[str]:
        """Sentences for the note under the table of figures."""
        return []

    def performance_tables(self) -> list[Block]:
        """What comes between the table of figures and the charts."""
        return []

    def listed_slices(self) -> dict[str, dict[str, Figures]]:
        """The columns of the section on slices, each with its groups in the order to show."""
        return self.view.slices

    def followed_metrics(self) -> Sequence[str]:
        """The first of these that is defined is charted over a job's runs."""
        return self.view.uses.main

    def baseline_reminder(self, metrics: Sequence[str]) -> str:
        """The baseline's figure for each of these metrics that misleads alone."""
        view = self.view
        titles = {name: title for name, title in self.baseline_titles.items() if name in metrics}
        return " ".join(f"{view.word(title)}: {view.number(view.baseline(name))}." for name, title in titles.items())

    # Findings and method

    def evidence(self, finding: CheckResult) -> list[Block]:
        """What is shown beside a finding: the chart that it names, or else bars."""
        return findings.evidence(self, finding)

    def evidence_figures(self, name: str) -> list[LabelledFigure]:
        """The figures to draw as bars, for a finding that names this evidence."""
        view = self.view
        if name == "alternatives":
            return [LabelledFigure(self.policy_title(way.name), way.figures.get("cost")) for way in view.policies]
        if name == "partitions" and (skills := view.defined([*chain(*view.result.declaration.uses.skill)])):
            metric = skills[0]
            return [LabelledFigure(view.heading(part), view.figures(part).get(metric)) for part in view.partitions]
        return []

    def policy_title(self, name: str) -> str:
        return self.view.word(self.policy_titles.get(name, name))

    def method_paragraphs(self) -> list[Paragraph]:
        """How the task's figures are defined."""
        return []

    def interval_notes(self) -> list[str]:
        """Sentences that end the method's paragraph on intervals."""
        return []


def sections_of(view: View) -> Sections:
    """The sections that the result's task gives to the view's model."""
    return view.result.declaration.load("sections")(view)
