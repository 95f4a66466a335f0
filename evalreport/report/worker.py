"""Runs a module's functions in a process of its own: `drawing` for the charts, and `printing` for the PDF.

Their libraries are slow to start. Apart, they start on another core while the data is read, and a crash of either is
an error that we can report. Requests and answers are pickles, on the process's standard input and output.
"""

import atexit
import contextlib
import gc
import os
import pickle
import signal
import subprocess
import sys
import threading
import traceback
from collections.abc import Callable, Iterable
from concurrent.futures import Future, ThreadPoolExecutor
from importlib import import_module
from pathlib import Path
from typing import Any, BinaryIO, Literal, ParamSpec, TypeVar

from evalreport.core.errors import SetupError

Job = Literal["drawing", "printing"]
P = ParamSpec("P")
T = TypeVar("T")
_STOPPED = {
    "drawing": "The chart engine (vl-convert) stopped. JSON and Markdown reports do not need it.",
    "printing": "The PDF writer (WeasyPrint) stopped; it may have run out of memory. HTML reports do not need it.",
}


class Worker:
    """The process, and the queue of calls that wait for it."""

    def __init__(self, job: Job) -> None:
        self._job, self._owner = job, os.getpid()
        self._process = subprocess.Popen(
            [sys.executable, "-SPm", __name__, f"{__package__}.{job}"],
            env=os.environ | {"PYTHONPATH": os.pathsep.join(_import_paths())},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
        )
        # Threads do the talking, so that a call need not wait for the one before, and Ctrl-C cannot cut one short.
        self._sender, self._receiver = ThreadPoolExecutor(1), ThreadPoolExecutor(1)
        self._in_order = threading.Lock()
        atexit.register(self.stop)

    @property
    def is_running(self) -> bool:
        """False in a forked process too, which must not share its parent's pipes."""
        return self._owner == os.getpid() and self._process.poll() is None

    def submit(self, function: Callable[P, T], *arguments: P.args, **keywords: P.kwargs) -> Future[T]:
        """What the function returns or raises there, once the calls before it are done."""
        request = pickle.dumps((function, arguments, keywords))
        with self._in_order:
            return self._receiver.submit(self._receive, self._sender.submit(self._send, request))

    def _send(self, request: bytes) -> None:
        assert self._process.stdin
        self._process.stdin.write(request)
        self._process.stdin.flush()

    def _receive(self, sending: Future[None]) -> Any:
        assert self._process.stdout
        try:
            sending.result()
            answer = pickle.load(self._process.stdout)
        except (OSError, ValueError, EOFError, pickle.UnpicklingError) as error:
            self._process.kill()
            self._process.wait()  # so that the next report starts another
            raise SetupError(_STOPPED[self._job]) from error
        if isinstance(answer, Exception):
            raise answer
        return answer

    def stop(self) -> None:
        if self._owner == os.getpid():
            with contextlib.suppress(BrokenPipeError), self._process:  # leaving closes its pipes, and waits for it
                self._process.kill()


def _import_paths() -> list[str]:
    """Where this process finds modules, without the working folder unless evalreport itself was found there."""
    paths = [os.path.abspath(path) for path in sys.path if path]
    ours = str(Path(__file__).absolute().parents[2])
    return paths if ours in paths else [ours, *paths]


_workers: dict[Job, Worker] = {}


def worker(job: Job) -> Worker:
    """This process's worker for the job, which starts at the first call."""
    if job not in _workers or not _workers[job].is_running:
        _workers[job] = Worker(job)
    return _workers[job]


def warm_up(formats: Iterable[str]) -> None:
    """Starts the workers that these formats of report need. It may be repeated."""
    wanted = set(formats)
    if "pdf" in wanted:
        worker("printing")
    if wanted & {"html", "pdf"}:
        worker("drawing")


# In the worker's process


def _serve(module: str) -> None:
    """Calls the module's `rehearse`, and then answers requests. It ends with its parent, even in the midst of one."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # after Ctrl-C, the parent stops this process
    gc.disable()  # imports and page layout make many objects and little garbage
    answers = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # what a library prints must not mix with the answers
    work = ThreadPoolExecutor(1)
    work.submit(import_module(module).rehearse)
    try:
        while True:
            work.submit(_answer, answers, *pickle.load(sys.stdin.buffer))
    finally:
        os._exit(0)


def _answer(answers: BinaryIO, function: Callable[..., object], arguments: Any, keywords: Any) -> None:
    try:
        answer = pickle.dumps(function(*arguments, **keywords))
    except SetupError as error:
        answer = pickle.dumps(error)
    except Exception as error:  # a library's own kind may not survive a pickle
        failure = RuntimeError(f"{type(error).__name__}: {error}")
        failure.add_note(traceback.format_exc())
        answer = pickle.dumps(failure)
    answers.write(answer)
    answers.flush()
    gc.collect(1)


if __name__ == "__main__":
    _serve(sys.argv[1])
