"""Whether a table's labels and predictions are classes or amounts."""

import re
from enum import Enum

from evalreport.core.roles import LABEL, PREDICTION, PROBA, SCORE, Role
from evalreport.ingest.cells.names import spellings
from evalreport.ingest.profiling.profiled import ProfiledTable

MANY_LABELS = 20  # more distinct whole numbers than this are unusual for classes


class Outcomes(Enum):
    CLASSES = "classes"
    AMOUNTS = "amounts"


def predicts_fractions_for_two_labels(table: ProfiledTable) -> bool:
    """Whether the first prediction column holds fractions beside at most two labels, as a score would."""
    first = Role(PREDICTION)
    if first not in table.roles.columns or table.distinct_labels() > 2:
        return False
    if not table.distinct_labels() and not table.extent(first).within(0, 1):
        return False
    return table.is_continuous(first) and table.is_numeric(first)


def may_be_amounts(table: ProfiledTable) -> bool:
    """Whether the labels and predictions are all numbers, and no other output says that they are classes."""
    roles = table.roles
    if roles.stated(SCORE) or (roles.has(PROBA) and roles.proba_is_certain) or not roles.has(PREDICTION):
        return False
    return all(map(table.is_numeric, roles.of(LABEL, PREDICTION))) and not predicts_fractions_for_two_labels(table)


def apparent_outcomes(table: ProfiledTable) -> Outcomes | None:
    """What the cells show the outcomes to be, or None for whole numbers that could be either."""
    roles = table.roles
    if not may_be_amounts(table):
        return Outcomes.CLASSES
    if any(map(table.is_continuous, roles.of(LABEL, PREDICTION))):
        return Outcomes.AMOUNTS

    labels, predicted = labelled_and_predicted(table)
    has_two_values = len(labels | predicted) <= 2 or (len(labels) <= 2 and roles.has(SCORE))
    is_zero_padded = any(re.fullmatch(r"0\d+", label) for label in labels)
    each_has_a_probability = labels <= set(roles.proba_classes.values())
    if has_two_values or is_zero_padded or each_has_a_probability or roles.layout.class_prefix:
        return Outcomes.CLASSES
    # A classifier predicts the labels that it has seen, and a regression lands between them.
    if len(labels) > MANY_LABELS and 2 * len(predicted - labels) > len(predicted):
        return Outcomes.AMOUNTS
    return None


def labelled_and_predicted(table: ProfiledTable) -> tuple[set[str], set[str]]:
    """The class keys of the labels, and those of the first model's predictions."""
    first = table.roles.of(PREDICTION)[0]
    return set(spellings(table.words(Role(LABEL)))), set(spellings(table.words(first)))
