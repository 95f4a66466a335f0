"""How the labels' shares differ between two partitions."""

from collections.abc import Sequence
from operator import itemgetter
from typing import Any

import numpy as np

from evalreport.analysis.evaluation import Evaluation
from evalreport.analysis.shift import Shift
from evalreport.tasks.classification.shift import Shares, largest_move


def shift_of_labels(pair: Sequence[Evaluation[Any]], labels: Sequence[str], of_labels: bool) -> Shift:
    """Of the label that moved most, among the true or the predicted ones, with Bonferroni's correction."""

    def shares_of(evaluation: Evaluation[Any]) -> Shares:
        counts = evaluation.evidence.counts
        shares = np.array([(one.support if of_labels else one.predicted)[1] / one.total for one in counts])
        markers = [itemgetter(one.label) if of_labels else one.decide for one in counts]
        return Shares(shares, counts[0].confusion.size, evaluation.data, markers.__getitem__)

    move = largest_move(shares_of(pair[0]), shares_of(pair[1]), labels, of_labels)
    return Shift(of_labels, move.change, move.gap, move.p * len(labels))
