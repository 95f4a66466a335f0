"""The command line: runs a command, and turns whatever stops it into a message and an exit status."""

import gc
import io
import os
import sys
import warnings

import click

from evalreport.cli.commands import evalreport
from evalreport.cli.output import complain
from evalreport.core.errors import failure


def run(arguments: list[str] | None = None) -> int:
    """Runs a command, and gives its exit status."""
    try:
        with warnings.catch_warnings():
            warnings.showwarning = lambda message, *_, **__: complain(message)
            # On Windows, Click would expand `*`, `~` and `%NAME%` in every argument, gates and queries included.
            status = evalreport.main(arguments, "evalreport", standalone_mode=False, windows_expand_args=False) or 0
        sys.stdout.flush()
    except click.ClickException as error:
        error.show()
        return 2
    except click.Abort:
        complain("interrupted. No report is left half written.")
        return 130
    except Exception as error:
        status, message = failure(error)
        complain(message)
    return int(status)


def main() -> None:
    """The entry point of the `evalreport` program."""
    # An audit uses one BLAS thread. Left to itself, NumPy starts one a core, and each spins for a tenth of a second.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    gc.set_threshold(200_000, 50, 100)  # imports and page layout make many objects and little garbage
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="replace")  # for a terminal that knows only ASCII
    status = run()
    gc.freeze()  # nothing is worth collecting on the way out
    sys.exit(status)
