"""The ways in which an honest report may differ from what its tables give here."""

import fnmatch
import math
from collections.abc import Iterator
from functools import cached_property

from evalreport.core.result import PREVIOUS, Result
from evalreport.core.rules import gate_parts
from evalreport.core.task import BASELINE
from evalreport.core.version import VERSION
from evalreport.data.batches import EXACT_ROWS
from evalreport.verify.differences import Difference
from evalreport.verify.replay import Replay

_HISTORY = "they draw on the history of earlier runs"
_OWN_CODE = "they come from code that is not installed here, such as a plugin"
_RESAVED = "the rows are saved in another way"
_STREAMED = "a streamed table gives them approximately (figures were held to their error bounds)"
# Every release has these checks, so no version number explains a report that lacks one.
_FIRST_CHECKS = frozenset({
    "accuracy-alone", "claim-mismatch", "class-absent", "class-imbalance", "crossing-roc", "difference-within-noise",
    "inverted-scores", "labels-as-scores", "large-errors-dominate", "mape-undefined", "miscalibrated", "mpe-sign",
    "no-holdout", "no-skill", "overfit", "partition-shift", "performance-drift", "prediction-score-mismatch",
    "roc-alone", "rows-excluded", "score-is-confidence", "scores-not-probabilities", "shared-entities", "shared-rows",
    "systematic-bias", "test-reuse", "threshold-costly", "threshold-on-test", "threshold-on-train",
    "threshold-unstable", "time-leak", "too-few-events", "too-good", "weak-class", "weak-slice",
})  # fmt: skip


def other_version(stored: Result) -> str | None:
    """Why a part may differ, where another release made the report."""
    version = stored.provenance.versions.get("evalreport", VERSION)
    return None if version == VERSION else f"another version of evalreport made the report ({version}, not {VERSION})"


def history_gates(stored: Result) -> set[str]:
    """The report's gates that compare with an earlier run."""
    options = stored.provenance.config
    required = options.get("require", []) if "history" in options else []
    return {gate for gate in required if gate_parts(gate)["against"] == PREVIOUS}


def have_same_tables(stored: Result, fresh: Result) -> bool:
    """Whether both were made from the same bytes."""
    hashes = [{source.sha256 for source in result.provenance.inputs} for result in (stored, fresh)]
    return hashes[0] == hashes[1]


class Allowances:
    """What the tables alone cannot give of one report, and which of its differences have an honest cause."""

    def __init__(self, stored: Result, replay: Replay) -> None:
        self._stored, self._fresh = stored, replay.result
        self._has_history = "history" in stored.provenance.config
        self._own_checks = {outcome.id for outcome in stored.checks} - replay.checks.keys()
        self._history_checks = _history_checks(stored, replay) if self._has_history else set()
        self.history_gates = history_gates(stored)
        self.other_version = other_version(stored)
        # A small table is never approximated, whatever error bounds its report states.
        is_approximate = self._fresh.rows.used > EXACT_ROWS or any(metric.error_bound for metric in self._fresh.metrics)
        self.approximate_metrics = {
            name
            for name, spec in self._fresh.metric_specs.items()
            if is_approximate and spec.needs in ("scores", "probabilities")
        }

    def out_of_reach(self) -> Iterator[tuple[str, str]]:
        """The reason and the name of each part that the tables alone cannot give."""
        for id in sorted(self._own_checks):
            yield _OWN_CODE, f"the check {id}"
        for id in sorted(self._history_checks):
            yield _HISTORY, f"the check {id}"
        for expression in sorted(self.history_gates):
            yield _HISTORY, f"the gate {expression}"
        if self._has_history and self._stored.earlier_runs:
            yield _HISTORY, "the earlier runs"

    def is_out_of_reach(self, difference: Difference) -> bool:
        record = difference.record
        if difference.part == "checks" and record["id"] in self._own_checks:
            return True
        if difference.part == "earlier_runs":
            return self._has_history
        if not difference.path:  # a history changes what a check or gate says, but never whether it is there
            return False
        if difference.part == "checks":
            is_first_model = record["model"] == self._stored.models[0]
            return record["id"] in self._history_checks and is_first_model and difference.path[0] != "limits"
        return difference.part == "gates" and record["expression"] in self.history_gates

    def excuse(self, difference: Difference) -> str | None:
        """Why an honest report may differ here, if it may."""
        if self.other_version and self._changes_between_releases(difference):
            return self.other_version
        is_note_on_data = difference.part == "notes" and difference.record["topic"] == "data"
        if is_note_on_data and not have_same_tables(self._stored, self._fresh):
            return _RESAVED
        if self.approximate_metrics and _follows_approximation(difference):
            return _STREAMED
        return None

    def _changes_between_releases(self, difference: Difference) -> bool:
        """Releases reword, add figures and checks, and judge otherwise. They do not change a figure or a gate."""
        part, record = difference.part, difference.record
        if difference.in_sentence or part == "notes" or difference.path[-1:] == ("reason",):
            return True
        if self._is_revised(difference):
            return True
        if part == "disagreements":  # the first release stored none
            return not self._stored.disagreements
        if part == "checks":
            return bool(difference.path) or record["id"] not in _FIRST_CHECKS
        if part == "claims":  # a later release may accept more ways of computing a claim, but never fewer
            holds = {claim.name for claim in self._fresh.claims if claim.status == "holds"}
            refused = {claim.name for claim in self._stored.claims if claim.status != "holds"}
            return bool(difference.path) and record["name"] in holds & refused
        if part in ("metrics", "comparisons", "gaps", "alternatives", "series") and not difference.path:
            kind = "kind" if part == "series" else "name"
            is_new = (part, record[kind]) not in self._reported_kinds
            return is_new and bool(self._stored.metrics)
        if part == "periods" and len(difference.path) == 2:
            return all(difference.path[1] not in period.figures for period in self._stored.periods)
        if part == "rows":  # releases tell the unused rows apart otherwise, and leave more files unread
            return difference.path != ("used",)
        is_new_field = difference.stored in (None, False, []) and part == "data"
        return is_new_field and bool(difference.path)

    def _is_revised(self, difference: Difference) -> bool:
        """Whether it lies in the interval of a figure whose method has changed, or is that figure's former baseline."""
        is_of_interval = difference.path[-1:] in (("low",), ("high",), ("p",))
        is_former_baseline = difference.record.get("model", "").startswith(BASELINE) and difference.fresh is None
        names = (difference.record.get("name", ""), *difference.path)  # a figure is a record, or is held under its name
        patterns = self._fresh.declaration.revised
        return (is_of_interval or is_former_baseline) and any(fnmatch.filter(names, pattern) for pattern in patterns)

    @cached_property
    def _reported_kinds(self) -> set[tuple[str, str]]:
        """The kinds of figure that the report has any of, each with its part of the result."""
        named = ("metrics", "comparisons", "gaps", "alternatives")
        kinds = {(part, record.name) for part in named for record in getattr(self._stored, part)}
        return kinds | {("series", series.kind) for series in self._stored.series}


def _history_checks(stored: Result, replay: Replay) -> set[str]:
    """The checks whose outcome may be the history's. It never clears a finding, but may make an error of one."""
    errors = {alarm.id for alarm in stored.alarms if alarm.severity == "error"}
    settled = {
        id
        for id, outcome in replay.result.reviewed_checks.items()
        if outcome.status == "flagged" and (outcome.severity == "error" or id not in errors)
    }
    return {id for id, check in replay.checks.items() if check.against_history} - settled


def _follows_approximation(difference: Difference) -> bool:
    """Whether a value has no error bound of its own, but is drawn from figures that have."""
    if difference.path[-1:] == ("error_bound",):
        return True
    if difference.part == "series":
        return bool(difference.path)
    if difference.part == "checks" and difference.record["id"] == "threshold-unstable":  # it resamples the stretches
        return bool(difference.path)
    numbers = isinstance(difference.stored, float) and isinstance(difference.fresh, float)
    is_derived = difference.in_sentence or difference.part in ("comparisons", "gaps", "claims", "periods")
    if difference.path[-1:] in (("low",), ("high",)):
        is_derived |= difference.record.get("name") in ("median_ae", "calibration_slope", "calibration_intercept")
    return numbers and is_derived and math.isclose(difference.stored, difference.fresh, rel_tol=0.01, abs_tol=0.01)
