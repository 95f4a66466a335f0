"""Reports as files: their formats, their bytes, and writing them so that no reader finds a part of one."""

import os
import secrets
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from evalreport.core.errors import InputError, SetupError
from evalreport.core.result import Result

FORMATS = ("pdf", "html", "json", "md", "xml", "csv")
STANDARD_OUTPUT = "-"


def format_of(output: str) -> str:
    """The format that an output's extension names."""
    kind = "json" if output == STANDARD_OUTPUT else Path(output).suffix.lower().removeprefix(".")
    if kind not in FORMATS:
        raise InputError(
            f"{output}: the extension picks the format. Use .{', .'.join(FORMATS)}, or - for JSON on stdout."
        )
    return kind


def check_outputs(outputs: Iterable[str], inputs: Iterable[str | None]) -> None:
    """Refuses, before any work, what could not be written or would overwrite an input."""
    sources = [path for path in inputs if path and os.path.isfile(path)]
    for output in outputs:
        format_of(output)
        path = Path(output)
        if os.path.isdir(path) or any(os.path.isfile(parent) for parent in path.parents):
            raise InputError(f"{output}: is a folder, or lies in a file. Name another output.")
        if os.path.exists(path) and any(path.samefile(source) for source in sources):
            raise InputError(f"{output}: is also an input, and would be overwritten. Name another output.")


def stored_result(path: str) -> Result:
    """The result in a report: its JSON, or a PDF with that attached."""
    try:
        content = Path(path).read_bytes()
    except OSError as error:
        raise InputError(f"{path}: cannot be read ({error.strerror}). Check the path.") from error
    if content.startswith(b"%PDF"):
        from evalreport.report.reader import attached_result

        content = attached_result(content, path)
    return Result.from_json(content, path)


def rendered(
    result: Result, kinds: Sequence[str], lang: str | None = None, templates: str | None = None
) -> dict[str, bytes]:
    """The report in each of these formats. A library is imported only if one of them needs it."""
    from evalreport.report.sections.base import sections_of
    from evalreport.report.view import View
    from evalreport.report.worker import warm_up

    warm_up(kinds)
    sections = sections_of(View(result, lang))
    contents = {}
    if "html" in kinds or "pdf" in kinds:
        from evalreport.report.html import Pages

        pages = Pages(sections, templates)
        if "pdf" in kinds:
            from evalreport.report.pdf import pdf

            contents["pdf"] = pdf(pages)
        if "html" in kinds:
            contents["html"] = pages.html().encode()
    if "md" in kinds:
        from evalreport.report.markdown import markdown

        contents["md"] = markdown(sections).encode()
    if "xml" in kinds:
        from evalreport.report.junit import junit

        contents["xml"] = junit(sections)
    if "csv" in kinds:
        from evalreport.report.figures import figures_csv

        contents["csv"] = figures_csv(result)
    if "json" in kinds:
        contents["json"] = result.to_json().encode() + b"\n"
    return contents


def write_all(files: Mapping[Path, bytes]) -> None:
    """Writes each file beside its target, and moves them into place only once all are whole on disk."""
    staged: dict[Path, Path] = {}
    try:
        for path, content in files.items():
            target = path.resolve()
            target.parent.mkdir(parents=True, exist_ok=True)
            temporary = target.with_name(f".{target.name[:100]}.{secrets.token_hex(4)}.part")
            with temporary.open("xb") as file:
                staged[temporary] = target
                file.write(content)
                file.flush()
                os.fsync(file.fileno())
            if target.exists():
                temporary.chmod(target.stat().st_mode)
        for temporary, path in staged.items():
            temporary.replace(path)
    except OSError as error:
        raise SetupError(f"{path}: cannot be written ({error.strerror}). Any earlier report is untouched.") from error
    finally:
        for temporary in staged:
            temporary.unlink(missing_ok=True)
