"""NumPy and Polars release the interpreter lock, so large jobs run side by side on threads."""

import contextvars
import os
import threading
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


class _SpareCores:
    """Counts the cores that no thread of `each` is using. More threads than cores only evict each other's caches."""

    def __init__(self) -> None:
        self._count, self._lock = THREADS - 1, threading.Lock()

    def claim(self) -> bool:
        """Takes one, if there is one."""
        with self._lock:
            is_free = self._count > 0
            self._count -= is_free
        return is_free

    def add(self, count: int) -> None:
        with self._lock:
            self._count += count


_SPARE = _SpareCores()


def each(function: Callable[[T], R], items: Iterable[T], rows: float = _WORTH_THREADS) -> list[R]:
    """The function of each item, in order. `rows` is the size of the whole job.

    The caller works through the items, and starts a helper whenever a core is spare. So calls may be nested.
    """
    jobs = list(items)
    if len(jobs) < 2 or rows / len(jobs) < _WORTH_THREADS / 5:
        return [function(job) for job in jobs]
    results: list[Future[R]] = [Future() for _ in jobs]
    waiting, helpers = deque(zip(jobs, results, strict=True)), list[threading.Thread]()
    context = contextvars.copy_context()  # with NumPy's error state
    try:
        _work(function, waiting, helpers, context)
    finally:
        waiting.clear()
        _SPARE.add(1)  # the caller's own, while it waits
        try:
            for helper in helpers:
                helper.join()
        finally:
            _SPARE.add(-1)
    return [result.result() for result in results]


def _work(
    function: Callable[[T], R],
    waiting: deque[tuple[T, Future[R]]],
    helpers: list[threading.Thread],
    context: contextvars.Context,
) -> None:
    """Does waiting jobs until there is none, or one fails. Any that are dropped then come after that one."""

    def help_out() -> None:
        try:
            context.copy().run(_work, function, waiting, helpers, context)
        finally:
            _SPARE.add(1)

    while True:
        try:
            job, result = waiting.popleft()
        except IndexError:
            return
        if waiting and _SPARE.claim():
            helper = threading.Thread(target=help_out)
            helper.start()
            helpers.append(helper)
        try:
            result.set_result(function(job))
        except BaseException as error:  # `each` raises it, even an interrupt
            waiting.clear()
            result.set_exception(error)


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
