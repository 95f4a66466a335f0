"""The one way from tables and a config to a result."""

from collections.abc import Sequence
from contextlib import ExitStack

import numpy as np
from threadpoolctl import ThreadpoolController

from evalreport.analysis.analysis import Analysis
from evalreport.analysis.evaluator import AuditContext
from evalreport.analysis.groups import day_of
from evalreport.analysis.pending.analysis import PendingAnalysis
from evalreport.checks import runner
from evalreport.checks.suite import Suite
from evalreport.core.config import Config
from evalreport.core.result import FORMAT, PENDING, Context, Data, OwnMetric, Result, verdict_of
from evalreport.data.audit_data import AuditData
from evalreport.data.cluster import cluster
from evalreport.ingest.load import Loader
from evalreport.ingest.sources.source import Source
from evalreport.provenance import context_of, provenance_of
from evalreport.review_files import ReviewFiles

_THREADS = ThreadpoolController()


def computed(
    sources: Sequence[Source],
    config: Config,
    suite: Suite,
    labels: list[Source] | None = None,
    review: ReviewFiles | None = None,
) -> Result:
    """The figures, the findings and the verdict that they give, before any waiver, gate or history."""
    # Undefined figures are NaN until they get their reason. BLAS threads would fight ours, and vary the last digits.
    with np.errstate(all="ignore"), _THREADS.limit(limits=1, user_api="blas"), ExitStack() as stack:
        context = context_of(config)  # a bad logo is refused before any table is read
        review = review or ReviewFiles.read(config)
        store = stack.enter_context(cluster(config.scheduler)) if config.scheduler else None
        table = Loader(list(sources), config, labels).load(store)
        own_metrics = [own for own in suite.metrics if own.tasks is None or table.task.name in own.tasks]
        review.require_task(table.task.name)
        if table.partitions:
            result = _result_of(Analysis(AuditContext(table, own_metrics), review.claims), suite, context)
        else:
            result = _result_without_labels(table, suite, context)
        return result.model_copy(update={"previous": review.previous})


def _result_of(analysis: Analysis, suite: Suite, context: Context) -> Result:
    table, evaluators = analysis.table, [model.evaluator for model in analysis.models]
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
        alternatives=[alternative for evaluator in evaluators for alternative in evaluator.alternatives()],
        gaps=list(analysis.gaps()),
        protected=[entry for model in analysis.models for entry in model.evaluator.protected_entries(model.slices)],
        spots=[spot for spots in analysis.features.spots.values() for spot in spots],
        periods=list(analysis.over_time()),
        series=[series for evaluator in evaluators for series in evaluator.series()],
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
