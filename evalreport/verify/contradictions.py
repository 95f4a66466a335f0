"""Holds a report to itself. No history, plugin or release explains a report that contradicts itself."""

from collections.abc import Iterator, Mapping
from typing import Any

from evalreport.core.config import config_model
from evalreport.core.messages import ENGLISH
from evalreport.core.questions import answers_of
from evalreport.core.result import PREVIOUS, VERDICTS, Gate, Result, verdict_of
from evalreport.core.rounds import follow_ups
from evalreport.core.rules import gate_parts
from evalreport.provenance import command_of
from evalreport.verify.allowances import history_gates, other_version
from evalreport.verify.differences import is_sentence, mappings


def contradictions(stored: Result, plain: Mapping[str, Any]) -> Iterator[str]:
    """Each part that does not follow from the others. `plain` is the same result as plain data."""
    options = stored.provenance.config
    if not _verdict_follows(stored):
        verdict = verdict_of(stored.checks, stored.gates, stored.models[0])
        yield f"the report's verdict is {stored.verdict}, and its own checks and gates give {verdict}"
    if (run := stored.run) and (run.job, run.day) != (options.get("name"), options.get("as_of", run.day)):
        yield "the report's job or day is not that of its options"
    if not _answers_follow(stored):
        yield "the report's four answers are not those of its own checks and gates"
    if not _follow_ups_follow(stored):
        yield "what the report calls closed, open or new is not what its own checks and gates give"
    if not any(waiver["check"] == PREVIOUS for waiver in options.get("waive", [])):
        for gate in stored.gates:
            if gate.expression in history_gates(stored) and _belies_its_figures(gate):
                yield f"gates: {gate.expression}: its outcome is not that of the figures that it quotes"
    for found in mappings([plain[part] for part in plain if part != "metrics"]):
        if is_sentence(found) and not _says_its_values(found):
            yield f"the sentence “{found.get('text')}” is not what its template and values say"
    if not other_version(stored) and not _command_follows(stored):
        yield "the report's command is not that of its options"


def _verdict_follows(stored: Result) -> bool:
    """In the first release, every model's findings counted."""
    models = stored.models if stored.provenance.versions.get("evalreport") == "0.1.0" else stored.models[:1]
    return stored.verdict == max(
        (verdict_of(stored.checks, stored.gates, model) for model in models), key=VERDICTS.index
    )


def _answers_follow(stored: Result) -> bool:
    """Another release may word them otherwise, and the first gave none."""
    stated, implied = stored.answers, answers_of(stored)
    if not other_version(stored):
        return stated == implied
    return not stated or [answer.status for answer in stated] == [answer.status for answer in implied]


def _follow_ups_follow(stored: Result) -> bool:
    stated, implied = stored.follow_ups, follow_ups(stored, stored.provenance.config.get("response", {}))
    if not other_version(stored):
        return stated == implied
    return {one.concern.id: one.status for one in stated} == {one.concern.id: one.status for one in implied}


def _command_follows(stored: Result) -> bool:
    options = stored.provenance.config
    return options.keys() <= config_model().model_fields.keys() and stored.provenance.command == command_of(options)


def _belies_its_figures(gate: Gate) -> bool:
    """Whether a gate's sentence quotes a value and a limit that give the other outcome, or it passed on none."""
    written = gate_parts(gate.expression)
    for values in mappings(gate.seen):
        value, limit = values.get("value"), values.get("limit")
        if isinstance(value, int | float) and isinstance(limit, int | float):
            return value != limit and gate.passed != ((value > limit) == written["operator"].startswith(">"))
    return gate.passed and (written["group"] or "").strip() != "*"  # one that holds in every group quotes no figure


def _says_its_values(sentence: dict[str, Any]) -> bool:
    try:
        return bool(sentence["text"] == ENGLISH.text(sentence))
    except (LookupError, TypeError, ValueError):
        return False
