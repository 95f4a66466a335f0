"""Holds a stored result to the recomputed one. Each difference is a fault, unless an allowance says why it is not."""

from collections.abc import Iterator, Mapping
from typing import Any

from evalreport.core.result import Context, Result
from evalreport.verify.allowances import Allowances, have_same_tables
from evalreport.verify.contradictions import contradictions
from evalreport.verify.differences import Difference, Walk
from evalreport.verify.replay import Replay
from evalreport.verify.understatements import understatements
from evalreport.verify.verification import Verification


def compare_results(stored: Result, replay: Replay, found: Verification) -> None:
    """Adds to `found` the report's faults, and what could not be compared."""
    fresh, allowances = replay.result, Allowances(stored, replay)
    reported, recomputed = _comparable(stored), _comparable(fresh)
    if allowances.other_version and stored.periods:  # the first release dated a first week from its Monday
        for period in recomputed["periods"]:
            if period["label"] == fresh.periods[0].label:
                period["label"] = stored.periods[0].label
    found.faults += [*contradictions(stored, reported), *understatements(stored, fresh, allowances)]
    for reason, name in allowances.out_of_reach():
        found.leave_out(reason, name)

    spellings = {} if have_same_tables(stored, fresh) else _spellings(stored, fresh)
    differences = Walk(spellings, allowances.approximate_metrics).differences(reported, recomputed)
    faults: dict[str, str] = {}
    for difference in sorted(differences, key=lambda one: one.part not in ("rows", "gates", "claims")):
        if allowances.is_out_of_reach(difference):
            continue
        if excuse := allowances.excuse(difference):
            found.leave_out(excuse, _name(difference))
        else:
            faults.setdefault(difference.subject, str(difference))
    found.faults += faults.values()
    found.remarks += _remarks(stored, fresh, spellings)


def _comparable(result: Result) -> dict[str, Any]:
    """The result as plain data, less what is compared on its own or is no statement about the tables."""
    plain = result.model_dump(
        mode="json",
        exclude=dict.fromkeys(["verdict", "answers", "provenance", "run", "previous", "follow_ups"], True)
        | {"context": {"logo"}, "data": {"test_digest"}},
    )
    plain["data"]["roles"].sort(key=lambda role: role[0].casefold())
    return plain


def _spellings(stored: Result, fresh: Result) -> dict[str, str]:
    """The report's names for the columns, classes and slices that the same rows in another file spell otherwise."""
    by_case = {name.casefold(): name for name in _group_names(stored)}
    pairs = [(name, by_case.get(name.casefold(), name)) for name in _group_names(fresh) - _group_names(stored)]
    roles = [sorted(result.data.roles, key=lambda role: role[0].casefold()) for result in (fresh, stored)]
    columns = [(ours, theirs) for (_, ours), (_, theirs) in zip(*roles, strict=False)]
    columns += zip(fresh.models, stored.models, strict=False)
    taken = {*fresh.models, *(column for _, column in fresh.data.roles)}
    pairs += [(ours, theirs) for ours, theirs in columns if theirs not in taken]
    return {ours: theirs for ours, theirs in pairs if ours != theirs}


def _group_names(result: Result) -> set[str]:
    names = {name for m in result.metrics for name in (m.fold, *(m.slice or {}).values()) if name}
    classes = result.data.classes
    return names | {*classes, *(f"proba:{name}" for name in classes)}


def _name(difference: Difference) -> str:
    """What to call a part that is not compared. Where a finding or a claim is at stake, both sides are told."""
    if difference.part in ("checks", "claims") and difference.path in ((), ("status",), ("severity",)):
        return str(difference)
    if difference.in_sentence or difference.part in ("notes", "checks"):
        return f"the wording of {difference.part}" + (
            f" ({difference.record['topic']})" if difference.part == "notes" else ""
        )
    if difference.path[-1:] == ("error_bound",):
        return "the error bounds"
    kind = difference.record.get("kind") or difference.record.get("name") or " ".join(difference.path)
    return f"{difference.part}: {kind}"


def _remarks(stored: Result, fresh: Result, spellings: Mapping[str, str]) -> Iterator[str]:
    if have_same_tables(stored, fresh):
        yield "The tables have the recorded hashes."
    else:
        yield "The tables' hashes are not the recorded ones."
    if spellings:
        names = ", ".join(f"{theirs!r} as {ours!r}" for ours, theirs in sorted(spellings.items())[:8])
        yield f"They spell {names}."
    stated = [name for name in Context.model_fields if getattr(stored.context, name) and name not in ("lang", "paper")]
    stated += [
        name for name in ("waive", "limits", "claims", "previous", "response") if name in stored.provenance.config
    ]
    yield f"Taken as the report states them: {', '.join(['its date', 'file names', 'options', *stated])}."
