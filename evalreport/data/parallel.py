"""NumPy and Polars release the interpreter lock, so large jobs run side by side on threads."""

import contextvars
import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import nullcontext
from functools import cached_property
from typing import Any, TypeVar

T = TypeVar("T")
R = TypeVar("R")
_WORTH_THREADS = 100_000
CORES = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
THREADS = min(CORES, 6)


def each(function: Callable[[T], R], items: Iterable[T], rows: float = _WORTH_THREADS) -> list[R]:
    """The function of each item, in order. `rows` is the size of the whole job."""
    jobs = list(items)
    if len(jobs) < 2 or rows / len(jobs) < _WORTH_THREADS / 5:
        return [function(job) for job in jobs]
    return list(streamed(function, jobs, ahead=len(jobs)))


def streamed(function: Callable[[T], R], items: Iterable[T], ahead: int = THREADS) -> Iterator[R]:
    """The function of each item, in order, while the next few items are made."""
    with ThreadPoolExecutor(THREADS) as pool:
        running: deque[Future[R]] = deque()
        for item in items:
            running.append(pool.submit(contextvars.copy_context().run, function, item))  # with NumPy's error state
            if len(running) > ahead:
                yield running.popleft().result()
        while running:
            yield running.popleft().result()


class cached_per_object(cached_property[R]):
    """Before Python 3.12, a `cached_property` makes threads wait for each other even on different objects."""

    def __init__(self, function: Callable[[Any], R]) -> None:
        super().__init__(function)
        self.lock = nullcontext()
