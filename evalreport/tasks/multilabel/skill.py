"""The skill of a group of rows, such as a slice, in a form that can be set against other groups'."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from evalreport.analysis.evaluation import Evaluation
from evalreport.analysis.skill import LEAST_EVENTS, Skill, skill_of
from evalreport.core.metrics import Metrics
from evalreport.stats.counts import Counts
from evalreport.stats.estimate import Estimate
from evalreport.stats.intervals import with_interval
from evalreport.tasks.classification.covariance import RowSample
from evalreport.tasks.multilabel import averages
from evalreport.tasks.multilabel.evidence import MultilabelEvidence, Steady


@dataclass(frozen=True)
class SkillMetrics:
    of_label: str
    overall: str  # the macro average of that


OF_SCORES = SkillMetrics("roc_auc", "roc_auc_macro")
OF_DECISIONS = SkillMetrics("balanced_accuracy", "balanced_accuracy")


def steady_skill(
    evaluation: Evaluation[Any],
    counts: Sequence[Counts],
    by_label: Mapping[str, Sequence[Estimate]],
    metrics: SkillMetrics,
    specs: Metrics,
    sample: RowSample | None,
) -> Steady | None:
    """`by_label` has each label's figure, by metric. None where no label has enough rows."""
    figures = by_label[metrics.of_label]
    codes = [code for code, one in enumerate(counts) if one.confusion.class_rows.min() >= LEAST_EVENTS]
    codes = [code for code in codes if not figures[code].reason]
    if len(codes) == len(counts):
        return Steady(codes, evaluation[metrics.overall].detached())
    if not codes:
        return None
    mean = averages.mean([figures[code] for code in codes], counts)
    estimate = sample.with_variances({"": mean}, evaluation.data)[""] if sample else mean.estimate
    return Steady(codes, with_interval(estimate, evaluation.data, specs[metrics.overall]).detached())


def skill_like_all_labels(
    group: Evaluation[MultilabelEvidence], whole: Evaluation[MultilabelEvidence], metrics: SkillMetrics, specs: Metrics
) -> Skill | None:
    """Labels differ in skill, and groups in the labels that they have enough of.

    So a group's mean is moved by as much as the `whole` test rows' mean over all labels exceeds theirs over its own.
    """
    if not (steady := group.evidence.steady):
        return None
    reference = [figure.value for code in steady.codes if (figure := whole.by_class[metrics.of_label, code])]
    skill = skill_of(replace(group, figures={metrics.overall: steady.figure}), [metrics.overall], specs, group.rows)
    if not (reference and skill):
        return None
    values = skill.values + whole[metrics.overall].value - np.mean(reference)
    return replace(skill, values=values, shown=group[metrics.overall].value)
