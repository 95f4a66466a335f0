"""Recomputes a claimed figure and, where it does not hold, looks for what does give it."""

import math
import statistics
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import chain
from typing import Any, Literal

from evalreport.analysis.claims.authors_files import Subject, claims_in
from evalreport.analysis.claims.conventions import Conventions, Slip, Variant, of_partition, sign_turned
from evalreport.analysis.evaluation import Evaluation
from evalreport.core.claim_names import EVALUATION, class_named
from evalreport.core.errors import refuse, suggestion
from evalreport.core.messages import Text, say, word
from evalreport.core.metrics import Metrics
from evalreport.core.result import AuthorsFile, Claim
from evalreport.core.rules import ClaimRule
from evalreport.data.audit_data import AuditData

Folds = Mapping[str, Sequence[Evaluation[Any]]]  # by partition, the most held-out last
Status = Literal["holds", "mismatch", "unchecked"]


def claim_rules(table: AuditData, own: Collection[str], specs: Metrics) -> list[ClaimRule]:
    """The config's claims. One for a metric or a class that the audit lacks could never be checked, and is refused."""
    task, classes = table.task, table.classes
    rules = [ClaimRule.parse(name, value, specs) for name, value in table.config.claim.items()]
    refuse(
        f"--claim {rule.name}: a {task.name} audit has no such figure. Drop the claim, or pass --task if the task is "
        f"wrong. Its figures are {', '.join(task.reported)}."
        for rule in rules
        if rule.metric not in task.metrics and rule.metric not in own and rule.class_ is None
    )
    refuse(
        f"--claim {rule.name}: the table has no class {rule.class_!r}. "
        + (suggestion(rule.class_, classes) if classes else "Drop the class.")
        for rule in rules
        if rule.class_ is not None and class_named(rule.class_, classes) is None
    )
    return [replace(rule, class_=rule.class_ and class_named(rule.class_, classes)) for rule in rules]


class ClaimChecker:
    """Holds claims to the rows of the model under review."""

    def __init__(self, table: AuditData, conventions: Conventions, folds: Folds, own: Collection[str]) -> None:
        self.table, self.conventions, self.folds = table, conventions, folds
        model, *others = (model.name for model in table.models)
        metrics = {*table.task.metrics, *own}
        self.subject = Subject(model, others, table.classes, metrics, conventions.specs, self._classes_of_size)

    def checked(
        self, typed: Sequence[ClaimRule], files: Sequence[AuthorsFile]
    ) -> tuple[list[Claim], list[AuthorsFile]]:
        """Every claim's outcome, and each file as the result keeps it."""
        claims, kept = self._of_one_source(typed), []
        for file in files:
            rules, listed = claims_in(file, self.subject)
            claims += self._of_one_source(rules)
            kept.append(listed)
        return claims, kept

    def _classes_of_size(self, support: float, partition: str | None) -> list[str]:
        partitions, size = self.conventions.partitions, self.conventions.class_figure
        evaluations = [partitions[partition]] if partition and partition in partitions else partitions.values()
        classes = enumerate(self.table.classes)
        return [name for code, name in classes if any(size(one, "support", code) == support for one in evaluations)]

    def _of_one_source(self, rules: Sequence[ClaimRule]) -> list[Claim]:
        """Where one other partition gives every figure that names none, that is the cause of each mismatch."""
        rules = self._with_partitions(rules)
        claims = [self._verified(rule) for rule in rules]
        unplaced = [rule for rule, claim in zip(rules, claims, strict=True) if claim.status != "unchecked"]
        unplaced = [rule for rule in unplaced if rule.partition in (None, self.table.eval_partition)]
        if len(unplaced) < 2 or all(claim.status != "mismatch" for claim in claims):
            return claims
        for partition in list(self.conventions.partitions)[:-1]:
            if self._hold_on(partition, unplaced):
                for rule, claim in zip(rules, claims, strict=True):
                    if claim.status == "mismatch" and rule in unplaced:
                        claim.note = of_partition(rule, partition)
        return claims

    def _with_partitions(self, rules: Sequence[ClaimRule]) -> list[ClaimRule]:
        """A trainer's `eval` rows are the validation rows if it has test figures too, or if those rows give them."""
        evaluated = [rule for rule in rules if rule.partition == EVALUATION]
        has_test = any(rule.partition == "test" for rule in rules)
        partition = "validation" if has_test or self._hold_on("validation", evaluated) else None
        if partition and not has_test and self._hold_on(self.table.eval_partition, evaluated):
            partition = None
        return [replace(rule, partition=partition) if rule in evaluated else rule for rule in rules]

    def _hold_on(self, partition: str, rules: Sequence[ClaimRule]) -> bool:
        if partition not in self.conventions.partitions:
            return False
        return all(self._verified(replace(rule, partition=partition)).status == "holds" for rule in rules)

    def _verified(self, rule: ClaimRule) -> Claim:
        partition = rule.partition or self.table.eval_partition
        if rule.class_ is not None and rule.class_ not in self.table.classes:
            return _claim(rule, "unchecked", say("The table has no class {name:q}.", name=rule.class_), math.nan)
        if partition not in self.conventions.partitions:
            if partition == "validation" and not self.table.marked:  # authors call their one holdout by either name
                claim = self._verified(replace(rule, partition=None))
                if claim.status == "holds":
                    return claim
            note = say("The table has no {partition:word} rows.", partition=partition)
            return _claim(rule, "unchecked", note, math.nan)
        conventions = self.conventions.on(partition, rule.k)
        if rule.class_ is not None:
            return _of_class(rule, conventions, self.table.classes)
        return _of_all_rows(rule, conventions, self.folds, partition)


def _claim(rule: ClaimRule, status: Status, note: Text | None, value: float) -> Claim:
    return Claim(
        name=rule.metric,
        claimed=rule.written,
        recomputed=value if math.isfinite(value) else None,
        status=status,
        note=note,
        class_=rule.class_,
        partition=rule.partition,
        source=rule.source,
    )


def _of_all_rows(rule: ClaimRule, conventions: Conventions, folds: Folds, partition: str) -> Claim:
    evaluation = conventions.evaluation
    ours = conventions.figure(evaluation, rule.metric)
    reason = None if math.isfinite(ours) else conventions.why_undefined(rule.metric)

    def slips() -> Iterator[Slip]:
        yield from chain(conventions.slips(rule), _means_of_folds(rule, conventions, folds))
        yield from conventions.long_shots(rule)

    return _ruling(rule, conventions, ours, reason, _variants(rule, conventions, folds[partition]), slips())


def _of_class(rule: ClaimRule, conventions: Conventions, classes: Sequence[str]) -> Claim:
    code, evaluation = classes.index(rule.class_ or ""), conventions.evaluation
    ours = conventions.class_figure(evaluation, rule.metric, code)
    reason = None if math.isfinite(ours) else word("these rows give no such figure for this class")
    variants = conventions.class_definitions(rule, evaluation, code)
    return _ruling(rule, conventions, ours, reason, variants, conventions.class_slips(rule, code))


def _ruling(
    rule: ClaimRule,
    conventions: Conventions,
    ours: float,
    reason: str | None,
    variants: Iterator[Variant],
    slips: Iterator[Slip],
) -> Claim:
    """Whether a claim holds, with a note on the convention by which it does or the slip that explains it.

    `reason` says why our own figure is undefined, if it is.
    """
    if rule.value is None:
        return _claim(rule, "unchecked", say("No value is claimed."), ours)
    other_quantity = None
    for variant in variants:
        if rule.matches(variant.value) and variant.holds:
            return _claim(rule, "holds", _joined(variant.notes), variant.value)
        if rule.matches(variant.value):
            other_quantity = other_quantity or _joined(variant.notes)
    if other_quantity:
        return _claim(rule, "mismatch", other_quantity, ours)
    for slip in slips:
        if rule.matches(slip.value) and (reason is None or not slip.needs_the_figure):
            return _claim(rule, "mismatch", slip.note, ours)
    if reason is not None:
        note = say("It cannot be recomputed: {reason:word}.", reason=reason)
        return _claim(rule, "mismatch" if conventions.is_refuted(reason) else "unchecked", note, ours)
    note = say("No usual slip gives {claim:typed}: it may come from other rows or another model.", claim=rule.written)
    return _claim(rule, "mismatch", note, ours)


def _joined(notes: Sequence[Text]) -> Text | None:
    return say("{sentences:prose}", sentences=notes) if len(notes) > 1 else next(iter(notes), None)


def _variants(rule: ClaimRule, conventions: Conventions, folds: Sequence[Evaluation[Any]]) -> Iterator[Variant]:
    """The values of the test rows that the claim may mean, plainest first."""
    for variant in conventions.definitions(rule, conventions.evaluation):
        yield from _in_any_units(rule.metric, conventions, variant)
    folds = [fold for fold in folds if fold.has_figures]
    if len(folds) < 2:
        return
    note = say(
        "It is the mean of the {folds:int} folds’ figures, not the figure of their pooled rows.", folds=len(folds)
    )
    for by_fold in zip(*(conventions.definitions(rule, fold) for fold in folds), strict=True):
        if values := [variant.value for variant in by_fold if math.isfinite(variant.value)]:
            yield from _in_any_units(rule.metric, conventions, by_fold[0].then(statistics.fmean(values), note))
    yield from conventions.over_folds(rule, folds)


def _in_any_units(name: str, conventions: Conventions, variant: Variant) -> Iterator[Variant]:
    variants, spec = [variant, *conventions.rescaled(name, variant)], conventions.specs[name]
    yield from variants
    if spec.better < 0 and spec.low == 0:
        yield from map(sign_turned, variants)


def _means_of_folds(rule: ClaimRule, conventions: Conventions, folds: Folds) -> Iterator[Slip]:
    """A cross-validation's figure, claimed for the holdout."""
    for partition, parts in folds.items():
        if len(parts) > 1:
            note = say(
                "{claim:typed} is the mean over the folds of the {partition:word} rows.",
                claim=rule.written,
                partition=partition,
            )
            yield Slip(statistics.fmean(conventions.figure(part, rule.metric) for part in parts), note)
