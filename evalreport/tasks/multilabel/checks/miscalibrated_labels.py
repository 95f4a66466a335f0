"""How `miscalibrated` is decided where each label has a probability."""

from dataclasses import replace

from evalreport.checks.check import NEEDS_MORE_ROWS, CheckReturn, Passed
from evalreport.core.messages import say, some
from evalreport.stats.calibration.platt import share_saved
from evalreport.tasks.classification.checks.miscalibrated import (
    LEAST_EVENTS,
    LOSS_NAMES,
    NEEDS_PROBABILITIES,
    fault_of,
    finding,
    saving_is_shown,
)
from evalreport.tasks.multilabel.checks import MultilabelContext


def miscalibrated_labels(
    case: MultilabelContext, *, slope: float, intercept: float, gain: float, alpha: float
) -> CheckReturn:
    """The labels share the level of the test. The saving is that in their losses together."""
    if not (by_label := case.evaluator.probabilities()):
        return NEEDS_PROBABILITIES
    if not (tested := {name: one for name, one in by_label.items() if one.events >= LEAST_EVENTS}):
        return NEEDS_MORE_ROWS
    level = alpha / (4 * len(tested))  # two figures, each on two sides
    faults = {name: fault for name, one in tested.items() if (fault := fault_of(one, slope, intercept, level))}
    if not faults:
        return Passed()
    commonest, *others = sorted(faults, key=lambda name: -tested[name].events)
    fault = faults[commonest]
    if others:
        also = say("Also affected: {names}.", names=some(others))
        fault = replace(fault, seen=say("{sentences:prose}", sentences=[fault.seen, also]))
    every = list(tested.values())
    fits = [one.recalibration() for one in every]
    saved = {name: share_saved([*filter(None, fits)], name) for name in LOSS_NAMES}
    would_help = max(saved.values()) >= gain and saving_is_shown(tested[commonest].events, every, fits)
    return finding(case, fault, saved, would_help, decides=False)
