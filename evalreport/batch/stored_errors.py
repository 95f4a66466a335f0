"""A job's error as the history, the index and the summary keep it: the cause and the fix, and nothing from the table.

Our messages put a table's cells and header in quotes, and a library's words in parentheses. Both are withheld, unless
they are known to be harmless. The text of any other exception could be anything, so none of it is kept.
"""

import errno
import os
import re
import traceback
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from evalreport.batch.code import PACKAGE, is_users
from evalreport.batch.plan import Job
from evalreport.checks.suite import built_in
from evalreport.core.config_file import PATH_OPTIONS
from evalreport.core.credentials import QUOTED, WITHHELD, without_credentials
from evalreport.core.errors import InputError, SetupError
from evalreport.core.partitions import split_partition

_PARENTHESES = re.compile(r"(?<= )\((?:(?:(?!\n  - ).)*\)|.*)", re.DOTALL)  # to a problem's last, as they need not pair
_OUR_PARENTHESES = re.compile(r"\((--[\w-]+|or validation, or test)\)|\([\w ]{1,8}\)(?=\.\w)")  # or in `a (1).csv`
_SHELL_QUOTED = re.compile(r"(?<=as in --partition-value ).*?(?==(train|validation|test|…))", re.DOTALL)
_KNOWN_CAUSES = (
    *map(os.strerror, errno.errorcode),
    "no such table", "no such column", "syntax error", "does not exist", "permission denied", "database is locked",
    "database or disk is full", "password authentication failed", "no password supplied", "timeout expired",
    "AccessDenied", "NoSuchBucket", "NoSuchKey", "InvalidAccessKeyId", "SignatureDoesNotMatch", "ExpiredToken",
)  # fmt: skip
_PATH_START = r"(?<![\w:/\\.…*}-])"
_ABSOLUTE_FOLDER = re.compile(_PATH_START + r"(?:[A-Za-z]:|\\)?[/\\](?:[^\s/\\:]+[/\\])+")
_SEE_OUTPUT = "The job's own output has the details."


def stored_error(error: Exception, job: Job) -> str:
    frames = [frame for frame in traceback.extract_tb(error.__traceback__) if not frame.filename.startswith("<")]
    users = [frame for frame in frames if is_users(frame.filename)]
    raised_by_us = not users and Path(frames[-1].filename).resolve().is_relative_to(PACKAGE)
    if isinstance(error, InputError | SetupError) and raised_by_us:
        message = without_credentials(str(error), option_texts(job.options))
        return _without_contents(_without_folders(message, job), job)
    if isinstance(error, MemoryError):
        return "out of memory."
    if isinstance(error, OSError) and error.errno and not users:
        file = f"{Path(error.filename).name}: " if isinstance(error.filename, str) else ""
        return f"{file}{os.strerror(error.errno)}."
    frame = (users or frames)[-1]
    place = f"{type(error).__name__} in {Path(frame.filename).name}, line {frame.lineno}"
    return f"{'a plugin failed' if users else 'a bug'}: {place}. {_SEE_OUTPUT}"


def stored_jobs_file_error(error: InputError, path: str) -> str:
    """The same for a jobs file that is wrong as a whole. A value that it refuses may be a secret in the wrong place."""
    message = without_credentials(str(error), []).replace(path, Path(path).name)
    return QUOTED.sub(lambda found: f"'{WITHHELD}'" if _is_refused_value(found) else found[0], message)


def _is_refused_value(found: re.Match[str]) -> bool:
    return found.string[: found.start()].endswith(", not ")


def option_texts(options: Any) -> Iterator[str]:
    """Every key and value of a job's options, however they are nested."""
    if isinstance(options, dict | list):
        for item in [*options, *options.values()] if isinstance(options, dict) else options:
            yield from option_texts(item)
    else:
        yield str(options)


def _without_folders(message: str, job: Job) -> str:
    """Cuts absolute paths to their last part. The job's own folders go first, since they may hold spaces."""
    given = option_texts([job.options.get(name, []) for name in PATH_OPTIONS])
    paths = [Path(split_partition(text)[1]) for text in given] + [job.output_dir, job.history]
    folders = {str(folder) for path in paths if path.is_absolute() for folder in path.parents[:-1]}
    for folder in sorted(folders, key=len, reverse=True):
        message = re.sub(_PATH_START + re.escape(folder) + r"(?=[/\\])", WITHHELD, message)
    return _ABSOLUTE_FOLDER.sub(f"{WITHHELD}/", message)


def _without_contents(message: str, job: Job) -> str:
    names = {part for text in option_texts(job.options) for part in (text, *text.split("="))}
    harmless = {repr(name) for name in (*names, *built_in(), *",;|\t")}
    about_options = not _has_valid_options(job)  # then no table has been opened
    kept: list[str] = []

    def set_aside(text: str) -> str:
        """Keeps the later steps off this text."""
        kept.append(text)
        return f"\0{len(kept) - 1}\0"

    def quote(found: re.Match[str]) -> str:
        before = found.string[: found.start()]
        if about_options:
            keep = not _is_refused_value(found)  # it may be a secret in the wrong place
        else:
            keep = found[0] in harmless or before.endswith((", column ", ": column "))
        return set_aside(found[0] if keep else f"'{WITHHELD}'")

    def cause(found: re.Match[str]) -> str:
        known = max((cause for cause in _KNOWN_CAUSES if cause in found[0]), key=len, default=WITHHELD)
        return f"({known})"

    text = _SHELL_QUOTED.sub("VALUE", message.replace("\0", " "))
    text = QUOTED.sub(quote, text)
    text = _OUR_PARENTHESES.sub(lambda found: set_aside(found[0]), text)
    text = _PARENTHESES.sub(cause, text)
    text = re.sub(r"\0(\d+)\0", lambda found: kept[int(found[1])], text)
    return text if text == message else f"{text} {_SEE_OUTPUT}"


def _has_valid_options(job: Job) -> bool:
    try:
        job.config()
    except InputError:
        return False
    return True
