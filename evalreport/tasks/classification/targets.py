"""A classifier's outputs as numbers, each beside whether the row is of its class."""

from collections.abc import Sequence
from operator import itemgetter

import numpy as np

from evalreport.analysis.targets import Target
from evalreport.core.messages import say
from evalreport.data.model import Model
from evalreport.data.rows import Array
from evalreport.stats.estimate import Influence

_MOST_CLASSES = 30  # each takes a pass over the rows


def _is_class(column: str, code: int) -> Influence:
    return lambda rows: rows[column] == code


def targets(model: Model, classes: Sequence[str], support: Array, is_probability: bool) -> list[Target]:
    """The positive class's, or the commonest classes'. The output is a score, or else whether it is predicted."""
    codes = [1] if len(classes) == 2 else np.argsort(-support, kind="stable")[:_MOST_CLASSES].tolist()
    found, score, scale = [], model.score, model.scale
    for code in codes:
        output: Influence
        if score:
            output = (lambda rows: scale.probability(rows[score])) if is_probability else itemgetter(score)
        elif code in model.probabilities:
            output = itemgetter(model.probabilities[code])
        elif model.prediction and not model.probabilities:
            output = _is_class(model.prediction, code)
        else:
            continue
        name = say("the mean probability of {name:q}", name=classes[code]) if is_probability else None
        found.append(Target(_is_class("label", code), output, is_class=True, mean_name=name))
    return found
