"""Draws plots as SVG in another process.

vl-convert holds the interpreter lock while it starts and while it draws. Apart, it starts while the data is read, and
its crash is an error that we can report.
"""

import atexit
import contextlib
import os
import pickle
import subprocess
import sys
import threading
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

from evalreport.core.errors import SetupError
from evalreport.core.messages import Language
from evalreport.report.plot import Plot

_STOPPED = "The chart engine (vl-convert) stopped. JSON and Markdown reports do not need it."


class Engine:
    """The process, and the queue of plots that wait for it."""

    def __init__(self) -> None:
        self._owner = os.getpid()
        self._process = subprocess.Popen(
            [sys.executable, "-SPm", "evalreport.report.drawing"],
            env=os.environ | {"PYTHONPATH": os.pathsep.join(_import_paths())},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
        )
        # Plots are sent without waiting for pictures, so that the process never waits for this one's busy threads.
        self._sender, self._receiver = ThreadPoolExecutor(1), ThreadPoolExecutor(1)
        self._in_order = threading.Lock()
        atexit.register(self.stop)

    @property
    def is_running(self) -> bool:
        """False in a forked process too, which must not share its parent's pipes."""
        return self._owner == os.getpid() and self._process.poll() is None

    def draw(self, plot: Plot, language: Language) -> Future[str]:
        """The plot's SVG, once the plots before it are drawn."""
        number_format = replace(language, messages={})
        request = pickle.dumps((plot, number_format))
        with self._in_order:
            return self._receiver.submit(self._receive, self._sender.submit(self._send, request))

    def _send(self, request: bytes) -> None:
        assert self._process.stdin
        self._process.stdin.write(request)
        self._process.stdin.flush()

    def _receive(self, sending: Future[None]) -> str:
        assert self._process.stdout
        try:
            sending.result()
            return str(pickle.load(self._process.stdout))
        except (OSError, ValueError, EOFError, pickle.UnpicklingError) as error:
            raise SetupError(_STOPPED) from error

    def stop(self) -> None:
        if self._owner == os.getpid():
            with contextlib.suppress(BrokenPipeError), self._process:  # leaving closes its pipes, and waits for it
                self._process.kill()


def _import_paths() -> list[str]:
    """Where this process finds modules, without the working folder unless evalreport itself was found there."""
    paths = [os.path.abspath(path) for path in sys.path if path]
    ours = str(Path(__file__).absolute().parents[2])
    return paths if ours in paths else [ours, *paths]


_engine: Engine | None = None


def engine() -> Engine:
    """This process's engine, which starts at the first call."""
    global _engine
    if not (_engine and _engine.is_running):
        _engine = Engine()
    return _engine
