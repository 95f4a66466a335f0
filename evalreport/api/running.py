"""Runs an audit. The command line enters at `run`, and Python users at `audit`."""

import inspect
from collections.abc import Iterable
from dataclasses import replace
from typing import TYPE_CHECKING, Any, Unpack

from evalreport.api.argument_types import Table, Values
from evalreport.api.keywords import AuditOptions
from evalreport.api.results import Audit
from evalreport.api.wording import errors_naming_keywords
from evalreport.core.config import Config, configured
from evalreport.core.result import Result
from evalreport.report import files
from evalreport.report.worker import warm_up

if TYPE_CHECKING:
    from evalreport.analysis.own_metrics import RowMetric
    from evalreport.checks.check import Check

_LABELS_FRAME = "DataFrame of labels"  # stands for it in the config and in messages


def audit(
    table: Table | None = None,
    /,
    *,
    classes: Values | None = None,
    checks: "Iterable[Check]" = (),
    metrics: "Iterable[RowMetric]" = (),
    **options: Unpack[AuditOptions],
) -> Audit:
    """Audits a model's predictions.

        audit(label=y_test, proba=model.predict_proba(X_test), classes=model.classes_)
        audit("predictions.csv", label="churned", score="p_churn", cost_fn=100, cost_fp=10)

    The table is a path, a Polars or pandas frame, Arrow data, a mapping of columns, or a mapping from partition to
    one of those. The keywords are the command line's options. One that names a column takes the column's values too,
    and then no table is needed. `classes` names the columns of a matrix of probabilities, and `checks` and `metrics`
    are your own.

    Bad input raises `InputError`, and a fault of the machine `SetupError`.
    """
    from evalreport.api.arrays import with_arrays
    from evalreport.api.tables import labels_frame, with_frames

    with errors_naming_keywords():
        given: dict[str, Any] = {name: value for name, value in options.items() if value is not None}
        labels = labels_frame(given.get("labels"))
        if labels is not None:
            given["labels"] = _LABELS_FRAME
        predictions, given = with_arrays(table, given, classes)
        config = configured(given)
        return run(config, with_frames(predictions), [*checks, *metrics], labels=labels)


def _signature_with_options() -> inspect.Signature:
    """The signature of `audit` with each option spelled out. Notebooks complete keywords from it, not from types."""
    signature = inspect.signature(audit)
    *named, _ = signature.parameters.values()
    options = [
        inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=None) for name in AuditOptions.__annotations__
    ]
    return signature.replace(parameters=[*named, *options])


audit.__signature__ = _signature_with_options()  # type: ignore[attr-defined]


def run(config: Config, table: Any = None, own: "Iterable[Check | RowMetric]" = (), labels: Any = None) -> Audit:
    """Audits, writes the config's outputs, and records the run if there is a history.

    `table` and `labels`, where they are given, take the place of the tables that the config names.
    """
    warm_up(map(files.format_of, config.output))
    from evalreport.checks.suite import gather
    from evalreport.ingest.sources.search import expand, named_tables
    from evalreport.pipeline import Pipeline

    if table is not None:
        config = config.model_copy(update={"tables": named_tables(table)})
    if labels is not None:
        labels = [replace(source, location=_LABELS_FRAME) for source in expand(labels, config, None)]
    pipeline = Pipeline.of(config, gather(config, own), table, labels)
    files.check_outputs(config.output, pipeline.input_files)
    computed = pipeline.computed()

    def written(result: Result) -> Audit:
        found = Audit.of(result, config.templates, pipeline.input_files)
        found.write(*config.output)
        return found

    if not config.history:
        return written(pipeline.judged(computed))
    from evalreport.batch.history import History
    from evalreport.batch.job_name import job_of

    with History(config.history) as history:
        job = job_of(history, config, pipeline.sources, computed)
        found = written(pipeline.judged(computed, history.past(job, config.day, computed)))
        history.record(job, config.day, found)
    return found
