"""The one way from tables and a config to a result."""

from contextlib import ExitStack
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from threadpoolctl import ThreadpoolController

from evalreport.analysis.analysis import Analysis
from evalreport.analysis.evaluator import AuditContext
from evalreport.analysis.pending.analysis import PendingAnalysis
from evalreport.analysis.periods import day_of
from evalreport.checks import runner
from evalreport.checks.policy import apply_policy
from evalreport.checks.suite import Suite
from evalreport.core.config import Config
from evalreport.core.result import FORMAT, PENDING, Context, Data, OwnMetric, Past, Result, verdict_of
from evalreport.data.audit_data import AuditData
from evalreport.data.cluster import cluster
from evalreport.ingest.load import Loader, label_sources
from evalreport.ingest.sources.search import find_sources
from evalreport.ingest.sources.source import Source
from evalreport.provenance import context_of, provenance_of
from evalreport.review_files import ReviewFiles

_THREADS = ThreadpoolController()


@dataclass(frozen=True)
class Pipeline:
    """One audit, ready to run: its tables are found, and its other files read.

    It runs in two steps, `computed` and `judged`. Only the first reads rows, so a batch keeps its result.
    """

    config: Config
    suite: Suite
    sources: list[Source]
    labels: list[Source]  # the tables of outcomes to join on
    review: ReviewFiles
    context: Context

    @classmethod
    def of(cls, config: Config, suite: Suite, table: Any = None, labels: list[Source] | None = None) -> Self:
        """`table` and `labels`, where they are given, take the place of the tables that the config names."""
        sources = find_sources(config, table)
        labels = label_sources(config) if labels is None else labels
        return cls(config, suite, sources, labels, ReviewFiles.read(config), context_of(config))

    @property
    def input_files(self) -> list[str | None]:
        """The files that the audit reads, which no report may overwrite."""
        config = self.config
        tables = [source.location for source in (*self.sources, *self.labels) if source.is_file]
        return [*tables, config.config, config.history, config.logo, config.previous, *config.claims, *config.plugin]

    def loader(self) -> Loader:
        return Loader(self.sources, self.config, self.labels)

    def computed(self) -> Result:
        """The figures, and what each check finds on its own."""
        scheduler = self.config.scheduler
        # Undefined figures are NaN until they get their reason. BLAS threads would fight ours, and vary last digits.
        with np.errstate(all="ignore"), _THREADS.limit(limits=1, user_api="blas"), ExitStack() as stack:
            store = stack.enter_context(cluster(scheduler)) if scheduler else None
            table = self.loader().load(store)
            self.review.require_task(table.task.name)
            if table.partitions:
                own_metrics = [own for own in self.suite.metrics if own.tasks is None or table.task.name in own.tasks]
                analysis = Analysis(AuditContext(table, own_metrics), self.review.claims)
                result = _result_of(analysis, self.suite, self.context)
            else:
                result = _result_without_labels(table, self.suite, self.context)
        return result.model_copy(update={"previous": self.review.previous})

    def judged(self, computed: Result, past: Past | None = None) -> Result:
        """The finished result: with what the history adds, the waivers, the gates and the verdict."""
        return apply_policy(computed, self.config, self.suite, past)


def _result_of(analysis: Analysis, suite: Suite, context: Context) -> Result:
    table, evaluators = analysis.table, [model.evaluator for model in analysis.models]
    alternatives, series = analysis.decisions_and_series()
    checks = list(runner.run(analysis, suite))
    return Result(
        format=FORMAT,
        task=table.task.name,
        verdict=verdict_of(checks, [], analysis.reviewed.name),
        rows=table.rows,
        models=[model.name for model in analysis.models],
        recommended_model=analysis.comparison.recommended,
        metrics=list(analysis.metrics()),
        thresholds=[entry for evaluator in evaluators for entry in evaluator.threshold_entries()],
        comparisons=analysis.comparison.entries(),
        disagreements=analysis.comparison.disagreements(),
        checks=checks,
        gates=[],
        claims=analysis.claims,
        authors_files=analysis.authors_files,
        alternatives=alternatives,
        gaps=list(analysis.gaps()),
        protected=[entry for model in analysis.models for entry in model.evaluator.protected_entries(model.slices)],
        spots=[spot for spots in analysis.features.spots.values() for spot in spots],
        periods=list(analysis.over_time()),
        series=series,
        notes=list(analysis.notes()),
        pending=[model.pending.summary for model in analysis.models if model.pending],
        own_metrics=[
            OwnMetric(name=own.name, title=own.spec.title, better=own.spec.better)
            for own in analysis.context.own_metrics
        ],
        data=analysis.data(),
        context=context,
        provenance=provenance_of(table.config, table.inputs),
    )


def _result_without_labels(table: AuditData, suite: Suite, context: Context) -> Result:
    """The result of a table whose rows are all pending."""
    evaluators = [table.task.load("evaluator")(AuditContext(table), model) for model in table.models]
    analyses = [PendingAnalysis(evaluator) for evaluator in evaluators]
    pending = [analysis.summary for analysis in analyses]
    checks = list(runner.run_without_labels(table, pending, suite))
    data = Data(
        roles=table.roles,
        classes=table.classes,
        positive=evaluators[0].positive_class,
        judged=PENDING,
        partitions=[],
        exclusions=table.exclusions,
        missing=table.missing,
        dated=table.dated,
        newest=None if table.newest is None else day_of(table.newest, dated=True),
    )
    return Result(
        format=FORMAT,
        task=table.task.name,
        verdict=verdict_of(checks, [], table.models[0].name),
        rows=table.rows,
        models=[model.name for model in table.models],
        metrics=[metric for analysis in analyses for metric in analysis.metrics()],
        thresholds=[entry for evaluator in evaluators for entry in evaluator.threshold_entries()],
        comparisons=[],
        checks=checks,
        gates=[],
        claims=[],
        alternatives=[],
        gaps=[],
        periods=[],
        series=[],
        notes=table.notes,
        pending=pending,
        data=data,
        context=context,
        provenance=provenance_of(table.config, table.inputs),
    )
