"""Excel and OpenDocument workbooks."""

from collections.abc import Iterator, Sequence

import fastexcel
import polars as pl

from evalreport.core.config import Config
from evalreport.core.errors import InputError, quoted, suggestion
from evalreport.ingest.cells.names import column_key
from evalreport.ingest.formats.header import find_header, numbered_columns, require_header
from evalreport.ingest.formats.non_rows import without_non_rows
from evalreport.ingest.formats.table import HEAD_ROWS, Block, Table

_TITLE_ROWS = 60


class WorkbookTable(Table):
    options = ("sheet", "header")

    def __init__(self, name: str, data: bytes, config: Config) -> None:
        try:
            book = fastexcel.read_excel(data)
            sheet, start = _chosen_sheet(book, name, config)
            text, numbers = (_cells(book, sheet, dtype) for dtype in ("string", "float"))
        except fastexcel.FastExcelError as error:
            raise InputError(f"{name}: is not a readable workbook ({str(error).splitlines()[0]}).") from error
        cells = pl.DataFrame(list(map(_with_all_digits, text, numbers)))
        self.has_header, name = config.header != "no", f"{name}, sheet {sheet!r}"
        first = start + self.has_header
        self._cells, self._first_row = cells.slice(first), first + 1
        filled = [column.name for column in cells if column.null_count() < len(column)]
        top = cells.head(first + _TITLE_ROWS).select(filled).fill_null("").rows()
        require_header(name, top[: start + 1], top[start + 1 :], config)
        header = [cell or "" for cell in cells.row(start)] if self.has_header else numbered_columns(cells.width)
        super().__init__(name, header, self._cells.head(HEAD_ROWS))

    def blocks(self, columns: Sequence[int], numbers: Sequence[int] = ()) -> Iterator[Block]:
        header = self.columns if self.has_header else None
        yield without_non_rows(Block(self._cells, self._cells.height), header, columns[0])

    def places(self, rows: Sequence[int]) -> list[str]:
        return [f"row {self._first_row + row}" for row in rows]


def _cells(book: fastexcel.ExcelReader, sheet: str, dtype: fastexcel.DType, rows: int | None = None) -> pl.DataFrame:
    frame = book.load_sheet(sheet, header_row=None, skip_rows=0, dtypes=dtype, n_rows=rows).to_polars()
    frame.columns = [str(position) for position in range(frame.width)]
    return frame


def _with_all_digits(shown: pl.Series, numbers: pl.Series) -> pl.Series:
    """A column as text. The reader's own text rounds fractions to nine decimals, so they come from `numbers`."""
    is_fraction = (numbers != numbers.round()) & shown.str.contains(r"^-?\d+(\.\d*[1-9])?$")
    return numbers.cast(pl.String).zip_with(is_fraction.fill_null(False), shown)


def _chosen_sheet(book: fastexcel.ExcelReader, name: str, config: Config) -> tuple[str, int]:
    """The sheet that was asked for, or else the only one that looks like predictions; and its header's row."""
    sheets = book.sheet_names
    if config.sheet:
        sheets = [sheet for sheet in sheets if column_key(sheet) == column_key(config.sheet)]
        if not sheets:
            raise InputError(f"{name}: has no sheet {config.sheet!r}. {suggestion(config.sheet, book.sheet_names)}")
    tops = {sheet: _cells(book, sheet, "string", _TITLE_ROWS).fill_null("").rows() for sheet in sheets}
    headers = {sheet: find_header(top, config) for sheet, top in tops.items() if top}
    if not headers:
        raise InputError(f"{name}: is empty. Give a table with a header and rows.")
    most = min(2, max(header.known_names for header in headers.values()))
    likely = [sheet for sheet, header in headers.items() if header.known_names >= most]
    if len(likely) > 1:
        raise InputError(f"{name}: the sheets {quoted(likely)} could each hold the predictions. Pick one with --sheet.")
    return likely[0], headers[likely[0]].position
