"""Runs of equal neighbours, on cases worked by hand."""

import numpy as np

from evalreport.stats.runs import run_sizes, run_starts, running, sorted_by, spans


def test_a_run_ends_where_any_column_changes():
    starts = run_starts(np.array([5, 5, 5, 2, 2]), np.array([1.0, 1.0, 3.0, 3.0, 3.0]))
    assert (starts.tolist(), run_sizes(starts, 5).tolist()) == ([0, 2, 3], [2, 1, 2])
    assert run_starts(np.empty(0)).tolist() == []


def test_spans_pass_over_empty_runs():
    assert spans(np.array([7, 0, 2]), np.array([2, 0, 3])).tolist() == [7, 8, 2, 3, 4]


def test_running_counts_do_not_wrap():
    assert running(np.full(3, 100, np.int8)).tolist() == [0, 100, 200, 300]


def test_indices_of_one_code_rise():
    assert sorted_by(np.array([1, 0, 1, 0], np.int32), np.array([9, 8, 3, 2])).tolist() == [2, 8, 3, 9]
