"""The result as a whole, and what a history adds to it."""

import json
from typing import Any, Self

from pydantic import Field, ValidationError

from evalreport.core.errors import InputError
from evalreport.core.metrics import Metrics, signed
from evalreport.core.result.figures import (
    Alternative,
    Comparison,
    Disagreement,
    Gap,
    Metric,
    Note,
    OwnMetric,
    Part,
    Period,
    Protected,
    Series,
    Spot,
    Threshold,
)
from evalreport.core.result.findings import SEVERITIES, Answer, CheckResult, Claim, EarlierRun, Gate, Verdict, Waived
from evalreport.core.result.origin import BatchRun, Context, Data, Provenance, RowCounts
from evalreport.core.result.review import AuthorsFile, EarlierReport, FollowUp
from evalreport.core.result.traffic import Day, Pending
from evalreport.core.task import Task, known_metrics, task_named

FORMAT = 1
ATTACHMENT = "result.json"  # its name inside a PDF


class Result(Part):
    format: int
    task: str
    verdict: Verdict
    answers: list[Answer] = []  # the first release stored none
    rows: RowCounts
    models: list[str] = Field(min_length=1)
    recommended_model: str | None = None
    metrics: list[Metric]
    thresholds: list[Threshold]
    comparisons: list[Comparison]
    disagreements: list[Disagreement] = []
    checks: list[CheckResult]
    gates: list[Gate]
    claims: list[Claim]
    alternatives: list[Alternative]
    gaps: list[Gap]
    protected: list[Protected] = []
    periods: list[Period]
    notes: list[Note]
    series: list[Series]
    spots: list[Spot] = []
    pending: list[Pending] = []  # for each model, where rows may be waiting for their labels
    earlier_runs: list[EarlierRun] = []
    own_metrics: list[OwnMetric] = []
    run: BatchRun | None = None
    authors_files: list[AuthorsFile] = []
    previous: EarlierReport | None = None
    follow_ups: list[FollowUp] = []
    data: Data
    context: Context
    provenance: Provenance

    @property
    def findings(self) -> list[CheckResult]:
        """The flagged checks, worst first."""
        flagged = (check for check in self.checks if check.status == "flagged")
        return sorted(flagged, key=lambda check: SEVERITIES.index(check.severity))

    @property
    def alarms(self) -> list[CheckResult]:
        """The errors and warnings that decide the verdict: those of the model under review, worst first."""
        return [found for found in self.findings if found.severity != "info" and found.model == self.models[0]]

    def failing(self, fail_on: str | None) -> list[CheckResult]:
        """The alarms that the option `fail_on` makes a failure of."""
        covered = SEVERITIES[: SEVERITIES.index(fail_on) + 1] if fail_on in SEVERITIES else ()
        return [alarm for alarm in self.alarms if alarm.severity in covered]

    @property
    def faults(self) -> list[str]:
        """The ids of the alarms, and then the expressions of the failed gates."""
        failed = [gate.expression for gate in self.gates if not gate.passed]
        return list(dict.fromkeys([*(alarm.id for alarm in self.alarms), *failed]))

    @property
    def reviewed_checks(self) -> dict[str, CheckResult]:
        """The checks of the model under review, by id."""
        return {check.id: check for check in self.checks if check.model == self.models[0]}

    @property
    def awaits_labels(self) -> bool:
        """Whether every test row is pending, so that any labelled rows are only a reference."""
        return bool(self.pending) and self.data.judged != "test"

    @property
    def declaration(self) -> Task:
        """What the result's task declares about itself."""
        return task_named(self.task)

    def baseline_for(self, metric: str) -> str:
        """The baseline to set a figure beside, by its name among the models."""
        return self.data.baseline or self.declaration.baseline_for(metric)

    @property
    def metric_specs(self) -> Metrics:
        own = {found.name: signed(found.title, found.better, "labels") for found in self.own_metrics}
        return known_metrics(self.declaration, own)

    @property
    def gates_passed(self) -> bool:
        return all(gate.passed for gate in self.gates)

    @property
    def is_sound(self) -> bool:
        """Whether later runs may be judged against this one: it has no unwaived error and no failed gate.

        A gate that failed only for want of a reference does not count, or no job could get its first.
        """
        has_error = any(finding.severity == "error" for finding in self.alarms)
        return not has_error and all(gate.passed or gate.lacks_reference for gate in self.gates)

    def overall(self, model: str | None = None, partition: str | None = None) -> dict[str, Metric]:
        """A model's figures on a whole partition, by name: by default the first model's, on the judged rows."""
        scope = (model or self.models[0], partition or self.data.judged)
        return {m.name: m for m in self.metrics if (m.model, m.partition) == scope and m.is_overall}

    def pending_of(self, model: str) -> Pending | None:
        return next((found for found in self.pending if found.model == model), None)

    def to_dict(self) -> dict[str, Any]:
        return self.model_dump(mode="json", exclude_defaults=True)

    def to_json(self) -> str:
        return self.model_dump_json(exclude_defaults=True)

    @classmethod
    def from_json(cls, text: str | bytes, source: str) -> Self:
        try:
            stored = json.loads(text)
            if isinstance(stored, dict) and isinstance(stored.get("format"), int) and stored["format"] > FORMAT:
                raise InputError(
                    f"{source}: has result format {stored['format']}, newer than this version's ({FORMAT}). "
                    "Upgrade evalreport to open it."
                )
            return cls.model_validate(stored)
        except (json.JSONDecodeError, UnicodeDecodeError, ValidationError) as error:
            raise InputError(f"{source}: is not an evalreport result. Give the JSON or PDF of an audit.") from error


class Past(Part):
    """What the history knows that bears on a run."""

    previous: Result | None  # the reference: the job's last sound run
    previous_day: str | None = None
    runs: list[EarlierRun]  # the job's, oldest first
    sound_runs: list[EarlierRun] = []  # since the last accepted level, oldest first
    days: list[Day] = []  # the reviewed model's traffic in the job's earlier runs, oldest first
    spent_waivers: list[Waived] = []  # each has accepted the level of another run
    consultations: int  # how many different models or thresholds these test rows have judged, this one included
