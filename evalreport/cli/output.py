"""What the commands print, other than their reports."""

import json
import sys
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import click

from evalreport.core.errors import InputError
from evalreport.core.messages import printable


def echo_lines(lines: Iterable[str]) -> None:
    click.echo("\n".join(map(printable, lines)))


def complain(message: object) -> None:
    """Prints an error or a warning on standard error."""
    click.echo("evalreport: " + "\n".join(map(printable, str(message).split("\n"))), err=True)


@contextmanager
def progress() -> Iterator[None]:
    """Shows long work's progress: on one line of a terminal, and now and then in a log."""
    from evalreport.data.progress import listener

    on_terminal, due, shown = sys.stderr.isatty(), time.monotonic() + 2, False

    def show(message: str) -> None:
        nonlocal due, shown
        if time.monotonic() > due:
            due, shown = time.monotonic() + (0.2 if on_terminal else 10), True
            click.echo(f"\r\033[K{message}" if on_terminal else message, nl=not on_terminal, err=True)

    token = listener.set(show)
    try:
        yield
    finally:
        listener.reset(token)
        if shown and on_terminal:
            click.echo("\r\033[K", nl=False, err=True)


def write_json(value: Any, output: str, *inputs: str) -> None:
    """Writes to a .json file that is none of the inputs, or to standard output."""
    from evalreport.report import files

    files.check_outputs([output], inputs)
    if files.format_of(output) != "json":
        raise InputError(f"{output}: this command writes JSON. Name a .json file, or - for standard output.")
    text = json.dumps(value, allow_nan=False)
    if output == "-":
        click.echo(text)
    else:
        files.write_all({Path(output): text.encode()})
