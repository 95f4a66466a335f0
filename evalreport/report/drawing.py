"""The chart engine's process. It reads pickled plots from standard input, and answers each with its pickled SVG."""

import contextlib
import os
import pickle
import signal
import sys

import vl_convert

from evalreport.core.messages import ENGLISH, Language
from evalreport.report.plot import DIAGONAL, Axis, Plot
from evalreport.report.svg import tidied
from evalreport.report.vega import page_chart

_FIRST_PLOT = Plot("", "", Axis("x"), Axis("y"), [DIAGONAL])


def drawn(plot: Plot, language: Language) -> str:
    return tidied(vl_convert.vegalite_to_svg(page_chart(plot, language)))


def serve() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # after Ctrl-C, the parent stops this process
    drawn(_FIRST_PLOT, ENGLISH)  # it starts the JavaScript engine
    with contextlib.suppress(EOFError):
        while True:
            pickle.dump(drawn(*pickle.load(sys.stdin.buffer)), sys.stdout.buffer)
            sys.stdout.buffer.flush()
    os._exit(0)  # vl-convert's threads would delay an orderly exit


if __name__ == "__main__":
    serve()
