"""Jobs side by side on threads."""

import threading
import time

import numpy as np
import pytest

from evalreport.data.parallel import THREADS, each

LARGE = 10**9


def test_nested_jobs_come_back_in_order_and_never_outnumber_the_cores():
    running, most = set(), []

    def inner(number):
        running.add(threading.get_ident())
        time.sleep(0.002)
        most.append(len(running))
        running.discard(threading.get_ident())
        return number

    def outer(size):
        return each(inner, range(size), LARGE)

    assert each(outer, [2, 30, 5], LARGE) == [list(range(size)) for size in (2, 30, 5)]
    assert min(2, THREADS) <= max(most) <= THREADS


def test_the_first_failure_in_order_is_raised_even_if_a_later_job_fails_sooner():
    def fail(number):
        time.sleep(0.02 if number == 0 else 0)
        raise ValueError(f"job {number}")

    with pytest.raises(ValueError, match="job 0"):
        each(fail, range(20), LARGE)


def test_helpers_have_the_callers_error_state():
    def state(_):
        time.sleep(0.002)
        return np.geterr()["divide"]

    with np.errstate(all="ignore"):
        assert set(each(state, range(8), LARGE)) == {"ignore"}
