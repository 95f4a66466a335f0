"""The SQL condition of --where. SQLGlot parses it, and Polars evaluates it on one block of rows at a time.

A text file has no types, so each mention of a column is read as what it is compared with: a number, a date or text.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from enum import Enum

import numpy as np
import polars as pl
import sqlglot
from sqlglot import exp

from evalreport.core.config import Config
from evalreport.core.errors import InputError, quoted, suggestion
from evalreport.data.rows import Array
from evalreport.ingest.cells.dates import to_moments
from evalreport.ingest.cells.keys import to_text
from evalreport.ingest.cells.names import MISSING_WORDS, SPACES, TWO_CLASS_WORDS, column_key
from evalreport.ingest.cells.numbers import Parsed, to_numbers
from evalreport.ingest.formats.table import Block, Repairs, Table
from evalreport.ingest.window import as_seconds

_DIALECT = "postgres"
_EXAMPLE = "Give one SQL condition on a row, such as origin = 'JFK' AND amount > 100."
_ORDERINGS = (exp.GT, exp.GTE, exp.LT, exp.LTE, exp.Between)
_COMPARISONS = (*_ORDERINGS, exp.EQ, exp.NEQ, exp.NullSafeEQ, exp.NullSafeNEQ, exp.In)
_ARITHMETIC = (exp.Add, exp.Sub, exp.Mul, exp.Div, exp.Mod, exp.Neg, exp.Abs, exp.Round, exp.Floor, exp.Ceil)
_TRANSPARENT = (exp.Paren, exp.Coalesce, exp.Nullif)  # these give a value of their first argument's kind
_CHANGING = (exp.CurrentDate, exp.CurrentTime, exp.CurrentTimestamp, exp.Localtimestamp, exp.Rand)
_TRUTHS = {word: float(truth) for pair in TWO_CLASS_WORDS[2:] for truth, word in enumerate(pair)}
_TRUTHS |= {"0": 0.0, "1": 1.0, "f": 0.0, "t": 1.0}


class _Kind(Enum):
    TEXT = "text"
    NUMBER = "number"
    MOMENT = "moment"
    TRUTH = "truth"
    PRESENCE = "presence"  # only whether the cell is empty matters


@dataclass(frozen=True)
class _Mention:
    """A column, as one place in the condition reads it."""

    name: str
    position: int | None  # None where a folder's name gives the column
    kind: _Kind


class Where:
    """The condition, bound to the columns of one table. `constants` are the columns that its folders give, by key."""

    def __init__(self, condition: str, table: Table, constants: Mapping[str, str | None], config: Config) -> None:
        self._table, self._config = table, config
        self._constants = constants
        tree = _parsed(condition)
        columns = list(tree.find_all(exp.Column))
        kinds = [self._kind(column) for column in columns]
        self._mentions: list[_Mention] = []
        for column, kind in zip(columns, kinds, strict=True):
            mention = _Mention(_name(column), self._position(_name(column)), kind)
            if mention not in self._mentions:
                self._mentions.append(mention)
            for other in _compared_with(column):
                if other.is_string:
                    other.replace(self._literal(other, mention))
            column.replace(exp.column(f"c{self._mentions.index(mention)}"))
        self._sql = f"SELECT {tree.sql(_DIALECT, comments=False)} AS kept FROM self"
        self.positions = [mention.position for mention in self._mentions if mention.position is not None]
        self.keeps(Block(table.head.clear(), 0))  # a dry run refuses a bad condition too

    def keeps(self, block: Block) -> Array:
        """As in SQL, a row for which the condition is NULL is not kept."""
        cells = {f"c{index}": self._read(mention, block) for index, mention in enumerate(self._mentions)}
        try:
            kept = pl.DataFrame(cells).sql(self._sql).to_series()
        except pl.exceptions.PolarsError as error:
            cause = str(error).partition("\n")[0]
            raise InputError(
                f"--where: the condition cannot be applied to {self._table.name} ({cause}). {_EXAMPLE}"
            ) from None
        if kept.dtype != pl.Boolean or len(kept) != block.frame.height:
            raise InputError(f"--where: the condition is not true or false of each row. {_EXAMPLE}")
        return kept.fill_null(False).to_numpy()

    def counted(self, rows: int) -> Repairs:
        return Repairs(filtered=rows)

    def _position(self, name: str) -> int | None:
        table = self._table
        if alike := table.positions.get(column_key(name)):
            return next((position for position in alike if table.columns[position] == name), alike[0])
        if column_key(name) not in self._constants:
            hint = f"{suggestion(name, table.columns)} Text goes in single quotes."
            raise InputError(f"{table.name}: has no column {name!r}, named in --where. {hint}")
        return None

    def _cells(self, name: str, frame: pl.DataFrame) -> pl.Series:
        if (position := self._position(name)) is None:
            return pl.repeat(self._constants[column_key(name)], frame.height, dtype=pl.String, eager=True)
        return frame[str(position)]

    def _kind(self, column: exp.Column) -> _Kind:
        head, parent = self._cells(_name(column), self._table.head), _outermost(column).parent
        if isinstance(parent, exp.Is) and isinstance(parent.expression, exp.Null):
            return _Kind.PRESENCE
        if isinstance(parent, exp.Like | exp.ILike):
            return _Kind.TEXT
        others = _compared_with(column)
        if head.dtype in (pl.Date, pl.Datetime) or any(map(_is_moment, others)):
            return _Kind.MOMENT
        is_ordered = isinstance(parent, _ORDERINGS)
        if any(other.is_string and self._holds_dates(pl.Series([other.name])) for other in others):
            is_text = not (is_ordered or self._holds_dates(head) or self._holds_numbers(head))
            return _Kind.TEXT if is_text else _Kind.MOMENT
        if head.dtype.is_numeric():
            return _Kind.NUMBER
        is_condition = parent is None or isinstance(parent, exp.Connector | exp.Not | exp.Is)
        if head.dtype == pl.Boolean or is_condition or any(isinstance(other, exp.Boolean) for other in others):
            return _Kind.TRUTH
        if any(other.is_number for other in others):
            return _Kind.NUMBER
        if isinstance(parent, exp.Extract) or _is_moment(parent):
            return _Kind.MOMENT
        if is_ordered or isinstance(parent, _ARITHMETIC) or not all(other.is_string for other in others):
            if self._holds_numbers(head):  # nothing in the condition tells, so the cells must
                return _Kind.NUMBER
            return _Kind.MOMENT if self._holds_dates(head) else _Kind.TEXT
        return _Kind.TEXT

    def _holds_numbers(self, cells: pl.Series) -> bool:
        return not len(to_numbers(cells, self._config.decimal, self._table.usual_decimal).not_numbers)

    def _holds_dates(self, cells: pl.Series) -> bool:
        """Whether most cells look like a whole date. Versions such as 1.2.3 do not."""
        text = to_text(cells).replace("", None).drop_nulls()
        is_date = text.str.contains(r"^\s*(\d{4}[-/]\d\d?[-/]\d|\d\d?/\d\d?/\d\d)|^\W*\w+\W+\w+\W+(19|20)\d\d\b")
        return 2 * is_date.sum() > len(text) and to_moments(text, self._config.date_order).are_dates

    def _literal(self, literal: exp.Expr, mention: _Mention) -> exp.Expr:
        """A quoted value as the kind of the column that it is compared with."""
        if mention.kind in (_Kind.TEXT, _Kind.PRESENCE):
            return literal
        [value] = self._values(pl.Series([literal.name]), mention.kind).values.tolist()
        if not np.isfinite(value):
            raise InputError(f"--where: column {mention.name!r} cannot hold {literal.name!r}.")
        if mention.kind is _Kind.MOMENT:
            return exp.cast(exp.Literal.string(_as_datetimes(np.array([value])).cast(pl.String)[0]), "timestamp")
        if mention.kind is _Kind.TRUTH:
            return exp.Boolean(this=bool(value))
        return exp.Literal.number(literal.name if literal.name.isdecimal() else value)

    def _values(self, cells: pl.Series, kind: _Kind) -> Parsed:
        """Numbers, seconds since 1970, or 0 and 1."""
        if kind is _Kind.NUMBER:
            return to_numbers(cells, self._config.decimal, self._table.usual_decimal)
        if kind is _Kind.MOMENT:
            moments = to_moments(cells, self._config.date_order)
            if (seconds := as_seconds(moments.values, moments.are_dates)) is not None:
                return Parsed(seconds, moments.faults)
            return Parsed(moments.values * np.nan, {"is no date": np.flatnonzero(~np.isnan(moments.values))})
        words = _text(cells).str.to_lowercase()
        truths = words.replace_strict(_TRUTHS, default=None, return_dtype=pl.Float64)
        odd = (truths.is_null() & ~_is_missing(words)).arg_true().to_numpy()
        return Parsed(truths.to_numpy(), {"is neither true nor false": odd})

    def _read(self, mention: _Mention, block: Block) -> pl.Series:
        cells, kind = self._cells(mention.name, block.frame), mention.kind
        if kind is _Kind.TEXT:
            return _text(cells)
        if cells.dtype.is_float() and kind is not _Kind.MOMENT:
            return cells.fill_nan(None)
        if kind is _Kind.PRESENCE:
            return cells.set(_is_missing(_text(cells).str.to_lowercase()), None) if cells.dtype == pl.String else cells
        if (cells.dtype.is_integer() or cells.dtype == pl.Boolean) and kind is not _Kind.MOMENT:
            return cells
        if kind is _Kind.NUMBER and cells.dtype == pl.String:
            whole = cells.cast(pl.Int64, strict=False)  # a long id has more digits than a float
            if whole.null_count() == cells.null_count():
                return whole
        parsed = self._values(cells, kind)
        for what, rows in parsed.faults.items():
            if len(rows):
                row = int(rows[0])
                [place] = self._table.places([block.start + (row if block.kept is None else int(block.kept[row]))])
                raise InputError(
                    f"{self._table.name}, {place}, column {mention.name!r}, named in --where: "
                    f"{quoted([str(cells[row])])} {what}."
                )
        if kind is _Kind.MOMENT:
            return _as_datetimes(parsed.values)
        numbers = pl.Series(parsed.values, dtype=pl.Float64).fill_nan(None)
        return numbers if kind is _Kind.NUMBER else numbers.cast(pl.Boolean)


def _parsed(condition: str) -> exp.Expr:
    """The condition's tree. It has no subquery, which is the only way in which Polars' SQL can read a file."""
    try:
        statements = sqlglot.parse(condition, dialect=_DIALECT)
    except sqlglot.errors.SqlglotError:
        raise InputError(f"--where: the condition is not SQL that can be parsed. {_EXAMPLE}") from None
    tree = statements[0] if len(statements) == 1 else None
    if not isinstance(tree, exp.Condition) or tree.find(exp.Query, exp.Table, exp.AggFunc, exp.Window, exp.Star):
        raise InputError(f"--where: a condition sees one row, and takes no query and no aggregate. {_EXAMPLE}")
    if tree.find(*_CHANGING):
        raise InputError("--where: the rows must not vary from run to run. For recent rows, pass --last-days.")
    if not tree.find(exp.Column):
        raise InputError(f"--where: the condition names no column. {_EXAMPLE}")
    return exp.paren(tree)


def _name(column: exp.Column) -> str:
    """Dots are part of the name, as in `prob.yes`."""
    return ".".join(part.name for part in column.parts)


def _outermost(node: exp.Expr) -> exp.Expr:
    while isinstance(node.parent, _TRANSPARENT):
        node = node.parent
    return node


def _compared_with(column: exp.Column) -> list[exp.Expr]:
    side = _outermost(column)
    if not isinstance(side.parent, _COMPARISONS):
        return []
    return [other.unnest() for other in side.parent.iter_expressions() if other is not side]


def _is_moment(node: exp.Expr | None) -> bool:
    return isinstance(node, exp.Cast) and node.to.is_type(*exp.DataType.TEMPORAL_TYPES)


def _text(cells: pl.Series) -> pl.Series:
    return to_text(cells).str.strip_chars(SPACES).replace("", None)


def _is_missing(words: pl.Series) -> pl.Series:
    return words.is_in(list(MISSING_WORDS)).fill_null(True)


def _as_datetimes(seconds: Array) -> pl.Series:
    return pl.Series(np.round(seconds * 1e6), dtype=pl.Float64).fill_nan(None).cast(pl.Int64).cast(pl.Datetime("us"))
