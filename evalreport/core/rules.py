"""The two small languages of the options: claims (`accuracy=91%`) and gates (`recall.low>=0.8`)."""

import re
from collections.abc import Collection
from dataclasses import dataclass, replace
from decimal import Decimal

from evalreport.core.claim_names import ClaimName, metric_and_k, typed_name
from evalreport.core.errors import InputError
from evalreport.core.metrics import Metrics, MetricSpec
from evalreport.core.result import StatedFigure

NUMBER = r"[-+]?(?:\d+[.,]?\d*|[.,]\d+)(?:[eE][-+]?\d{1,2})?\s*%?"
_TYPED_DIGITS = 6  # a number with more was written by a program, unrounded
_UNROUNDED_DIGITS = 4  # it is held to these, since float32 and rounded scores change the later ones
_SHARE = MetricSpec("", 0, "labels")
_GATE = re.compile(
    r"(?P<pending>pending\s*:\s*)?"
    r"(?P<metric>[^\[\].<>=]+)(?:\.(?P<early>low|high))?(?:\[(?P<column>[^=]+)=(?P<group>.*)\])?(?:\.(?P<late>low|high))?"
    rf"\s*(?P<operator>[<>]=?)\s*(?:(?P<number>{NUMBER})|(?P<against>baseline|previous|model:.+?)"
    r"\s*(?P<margin>[-+]\s*\d*\.?\d+\s*%?)?)"
)


def _decimal(text: str, spec: MetricSpec) -> Decimal:
    """A number on the metric's own scale, with the digits as written."""
    digits = re.sub(r"[\s%]", "", text)
    grouped = spec.high > 2 and re.fullmatch(r"[-+]?[1-9]\d{0,2},\d{3}", digits)
    if grouped:
        raise InputError(f"{text!r} could be a decimal or thousands. Write it with a decimal point, or no comma.")
    number = Decimal(digits.replace(",", "."))
    return number.scaleb(-2) if "%" in text and not spec.in_percent else number


@dataclass(frozen=True)
class ClaimRule:
    """A figure that the author reports, and the digits to which it is held."""

    metric: str
    written: str | None
    value: Decimal | None
    name: str  # the metric as the user called it
    class_: str | None = None
    partition: str | None = None  # by default the test rows
    source: str | None = None  # the author's file that states it
    exponent: int = 0  # of the last digit to which it is checked
    k: int | None = None  # how many of the top items count, where its name says so

    @classmethod
    def parse(cls, name: str, written: str | None, metrics: Metrics) -> "ClaimRule":
        """A claim as it is typed."""
        return cls._of(typed_name(name, metrics), name, written, metrics)

    @classmethod
    def stated(cls, name: ClaimName, figure: StatedFigure, source: str, metrics: Metrics) -> "ClaimRule":
        """A claim in a file. Programs write every digit but drop trailing zeros, so a share has at least two."""
        rule = replace(cls._of(name, figure.path[-1], figure.value, metrics), source=source)
        assert rule.value is not None
        if len(rule.value.as_tuple().digits) > _TYPED_DIGITS and rule.value % 1:
            unrounded = Decimal(figure.value.rstrip("% ").replace(",", "."))
            decimals = max(0, _UNROUNDED_DIGITS - 1 - unrounded.adjusted())
            written = f"{unrounded:.{decimals}f}" + ("%" if "%" in figure.value else "")
            return replace(rule, written=written, exponent=rule.value.adjusted() + 1 - _UNROUNDED_DIGITS)
        if name.metric == "support":
            return replace(rule, written=figure.value.removesuffix(".0"))
        return replace(rule, exponent=min(rule.exponent, -2)) if metrics[name.metric].high <= 1 else rule

    @classmethod
    def _of(cls, name: ClaimName, called: str, written: str | None, metrics: Metrics) -> "ClaimRule":
        rule = cls(name.metric, None, None, called, name.class_, name.partition, k=name.k)
        if written is None:
            return rule
        if not re.fullmatch(NUMBER, written.strip()):
            raise InputError(
                f"The claim {called}={written} has no number. Write it like {called}=0.91 or {called}=91%."
            )
        value = _decimal(written, metrics[name.metric])
        if metrics[name.metric].high == 1 and 1 < value <= 100 and "%" not in written:
            value = value.scaleb(-2)
        return replace(rule, written=written.strip(), value=value, exponent=int(value.as_tuple().exponent))

    def matches(self, figure: float | None) -> bool:
        """Whether the figure rounds to the claim, at the digits claimed."""
        if figure is None or self.value is None:
            return False
        return abs(figure - float(self.value)) <= 0.5 * 10.0**self.exponent + 1e-9 * abs(figure)


@dataclass(frozen=True)
class GateRule:
    """A condition on one figure, or on each group's."""

    metric: str
    bound: str  # value, low or high
    column: str | None  # a slice column, or `class`
    group: str | None  # its value, or `*` for each
    operator: str
    against: str | None  # baseline, previous or model:NAME
    number: float  # the limit, or the margin added to what it is against
    relative: bool  # the margin is a share of what it is against
    pending: bool = False  # it is on the rows that have no label yet

    @classmethod
    def parse(cls, expression: str, metrics: Metrics, models: Collection[str] = ()) -> "GateRule":
        """A gate as it is typed. Where `models` has one named `xgb-2`, `model:xgb-2` is that one with no margin."""
        found = gate_parts(expression)
        name = metric_and_k(found["metric"].strip(), metrics)
        metric, column, group = name.metric, found["column"], found["group"]
        if name.k and column:
            raise InputError(f"The gate {expression!r} names both a k and a group. For a group, gate on {metric}.")
        if name.k:
            column, group = "k", str(name.k)
        against, margin = found["against"], found["margin"]
        if margin and against.startswith("model:"):
            whole = found.string[found.start("against") :]
            if whole.removeprefix("model:") in models:
                against, margin = whole, None
        relative = "%" in (margin or "")
        number = float(_decimal(found["number"] or margin or "0", _SHARE if relative else metrics[metric]))
        if not against and found["operator"].startswith("<") and number > metrics[metric].high == 1:
            raise InputError(
                f"The gate {expression!r} could never fail, since {metric} is at most 1. "
                f"For a percentage, write {number:g}% or {number / 100:g}."
            )
        return cls(
            metric=metric,
            bound=found["early"] or found["late"] or "value",
            column=column and column.strip(),
            group=group and group.strip(),
            operator=found["operator"],
            against=against,
            number=number,
            relative=relative,
            pending=bool(found["pending"]),
        )


def gate_parts(expression: str) -> re.Match[str]:
    """A gate as it is written, with the groups `metric`, `column` and `against` among others."""
    found = _GATE.fullmatch(expression.strip())
    if not found:
        raise InputError(
            f"The gate {expression!r} cannot be read. Write it like 'recall>=0.8', 'roc_auc.low>0.7', "
            "'recall[region=*]>=0.6', 'accuracy>baseline', 'roc_auc>=previous-0.02' or 'cost<model:old'."
        )
    return found


def point_label(written: str) -> str:
    """A horizon, level or k as `Point.label` spells it: 0.80 and 80% are both 0.8."""
    if not re.fullmatch(NUMBER, written):
        raise InputError(f"{written!r} is no number. Write a gate like 'mae[horizon=1]<5' or 'mae[horizon=*]<5'.")
    return f"{float(_decimal(written, _SHARE)):.12g}"
