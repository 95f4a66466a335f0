"""Fills the templates: one self-contained page for the screen, and the same page for print."""

import contextlib
from concurrent.futures import Future
from dataclasses import dataclass, replace
from functools import cache, cached_property
from pathlib import Path
from typing import Any

import jinja2
from markupsafe import Markup

from evalreport.core.errors import InputError
from evalreport.core.messages import printable, shortened
from evalreport.core.version import VERSION
from evalreport.report import navigation
from evalreport.report.assets import FONTS, TEMPLATES, data_url
from evalreport.report.blocks import Block
from evalreport.report.drawing import drawn, legend_key
from evalreport.report.plot import Layer, Plot
from evalreport.report.sections.base import Sections
from evalreport.report.worker import worker


@dataclass(frozen=True)
class LegendEntry:
    label: str
    key_url: str  # a picture of the line or marker
    key_description: str


@dataclass(frozen=True)
class CoverFit:
    """How to set a page one that would overflow."""

    size: float  # of its text, as a share of the usual
    cut: int  # the highest rank of the `IfRoom` blocks that it gives up


class _BytecodeCache(jinja2.FileSystemBytecodeCache):
    """Compiling the templates takes a tenth of a small audit's time. Failing to keep the result is no error."""

    def dump_bytecode(self, bucket: jinja2.bccache.Bucket) -> None:
        with contextlib.suppress(OSError):
            super().dump_bytecode(bucket)


def _without_control_characters(value: Any) -> Any:
    return printable(value) if isinstance(value, str) and not isinstance(value, Markup) else value


@cache
def environment(own_folder: str | None = None) -> jinja2.Environment:
    """Finds a template in the user's folder first. Ours stays within reach as `evalreport/NAME`, to extend."""
    ours = jinja2.FileSystemLoader(TEMPLATES)
    loaders = [ours, jinja2.PrefixLoader({"evalreport": ours})]
    bytecode_cache = None
    if own_folder:
        loaders.insert(0, jinja2.FileSystemLoader(own_folder))
    else:
        with contextlib.suppress(OSError, RuntimeError):  # no temporary folder
            bytecode_cache = _BytecodeCache(pattern=f"evalreport-{VERSION}-%s.cache")
    return jinja2.Environment(
        loader=jinja2.ChoiceLoader(loaders),
        bytecode_cache=bytecode_cache,
        autoescape=True,
        finalize=_without_control_characters,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
        undefined=jinja2.StrictUndefined,
    )


def asset(name: str, folder: str | Path | None = TEMPLATES) -> Markup:
    """A style sheet's text, unescaped, or nothing where the folder has none of that name."""
    path = Path(folder or "", name)
    return Markup(path.read_text(encoding="utf-8") if folder and path.is_file() else "")


class Pages:
    """A report's HTML. Each chart is drawn once, in the background, for both the screen and the PDF."""

    def __init__(self, sections: Sections, templates: str | None = None) -> None:
        if templates and not Path(templates).is_dir():
            raise InputError(f"{templates}: no such folder of templates. Check the path.")
        self.result = sections.result
        self._sections, self._view, self._templates = sections, sections.view, templates
        self._drawings: dict[Plot, Future[str]] = {}
        for of_model in sections.of_every_model:
            for plot in of_model.plots.values():
                self._drawing(plot)

    def html(
        self,
        printed: bool = False,
        missing_letters: bool = False,
        fit: CoverFit | None = None,
        cover_only: bool = False,
    ) -> str:
        """With `missing_letters`, page one says that no font has some letters.

        `cover_only` is for trying whether page one fits when it is set as `fit` says.
        """
        _ = self._view._
        document = {"summary": self._document["summary"]} if cover_only else self._document
        variables = {
            "r": self.result,
            "document": document,
            "headings": navigation.headings(document),
            "words": {"contents": _("Contents"), "scroll": _("Scroll sideways for more columns")},
            "title": self._view.title,
            "lang": self._view.language.code,
            "created": self.result.provenance.created.replace(" UTC", "Z").replace(" ", "T"),
            "printed": printed,
            "tight": fit.size if fit else 0,
            "cut": fit.cut if fit else 0,
            "missing_letters": missing_letters,
            "fonts": FONTS,
            "asset": asset,
            "own_style": asset("style.css", self._templates),
            "svg": lambda plot: Markup(self._drawing(plot).result()),
            "svg_url": lambda plot: Markup(data_url("image/svg+xml", self._drawing(plot).result().encode())),
            "legend": lambda plot: [self._legend_entry(layer) for layer in plot.layers if layer.label],
        }
        try:
            return environment(self._templates).get_template("report.html.j2").render(variables)
        except jinja2.TemplateError as error:
            if not self._templates:
                raise
            line = f", line {error.lineno}" if isinstance(error, jinja2.TemplateSyntaxError) else ""
            raise InputError(f"{self._templates}: a template cannot be filled{line}: {error}.") from error

    def blocks(self) -> list[Block]:
        """Every block of the report, at any depth."""
        return [block for sections in self._document.values() for section in sections for block in section.walk()]

    @cached_property
    def _document(self) -> dict[str, list[Block]]:
        return self._sections.document()

    def _drawing(self, plot: Plot) -> Future[str]:
        if plot not in self._drawings:
            number_format = replace(self._view.language, messages={})
            self._drawings[plot] = worker("drawing").submit(drawn, plot, number_format)
        return self._drawings[plot]

    def _legend_entry(self, layer: Layer) -> LegendEntry:
        _ = self._view._
        if layer.mark == "points":
            description = _("Marker")
        else:
            description = _("Dashed line") if layer.style.dashes else _("Solid line")
        url = data_url("image/svg+xml", legend_key(layer).encode())
        return LegendEntry(shortened(layer.label or "", 32), url, description)
