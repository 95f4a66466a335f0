"""What the report says of risks: the events, the grades' back-test, observed against expected, and stability."""

from evalreport.core.messages import MISSING, POOLED, shortened
from evalreport.report.blocks import Block, Cell, Column, Paragraph, Row, Section, Span, Table
from evalreport.report.view import Figures, View, name_cell

_RED, _AMBER = 0.01, 0.05  # Jeffreys' p under which each light shows
_MOST_GROUPS = 12


def events(view: View) -> str:
    """For page one: how many events the figures rest on, and how many the probabilities led one to expect."""
    facts = next(facts for facts in view.result.data.partitions if facts.name == view.partition)
    if not facts.classes:
        return ""
    counted = view._(
        "{events:event|events} in the {partition:word} rows", events=facts.classes[1], partition=facts.name
    )
    mean = view.value("mean_score")
    if mean is None or _is_weighted(view):
        return counted
    return view._("{events}, against {expected:int} expected", events=counted, expected=mean * facts.rows)


def section(view: View) -> Section | None:
    """Shown where there are grades, or slices and probabilities."""
    grade = view.options.get("grade")
    blocks: list[Block] = [_backtest(view, grade)] if grade else []
    if view.value("mean_score") is not None:
        blocks += [_by_slice(view, column) for column in view.slices if column != grade]
    if not blocks:
        return None
    if view.value("observed_expected") is not None:
        lead = view._(
            "Over all the {partition:word} rows, observed events are {ratio} times those expected. Above 1, risks are "
            "understated.",
            partition=view.partition,
            ratio=view.with_interval(view.overall["observed_expected"]),
        )
        blocks.insert(0, Paragraph(lead, "lead"))
    return Section(view.naming_model(view._("Observed against expected")), blocks)


def _is_weighted(view: View) -> bool:
    return "weight" in dict(view.result.data.roles)


def _value(figures: Figures, name: str) -> float | None:
    return figures[name].value if name in figures else None


def _columns(view: View, first: str) -> list[Column]:
    _ = view._
    return [
        Column(first, 16),
        Column(view.title_of("n")),
        Column(_("Events, weighted") if _is_weighted(view) else _("Events")),
        Column(_("Stated risk"), 12),
        Column(_("Observed rate"), 12),
        Column(view.title_of("observed_expected"), 21, "value"),
    ]


def _percentage(view: View, share: float | None) -> str:
    """To three digits, which neighbouring grades may need."""
    return "–" if share is None else view._("{share}%", share=view.language.number(100 * share, 3))


def _cells(view: View, figures: Figures) -> list[Cell]:
    return [
        *(view.language.value(_value(figures, name), "int") for name in ("n", "positives")),
        *(_percentage(view, _value(figures, name)) for name in ("mean_score", "prevalence")),
        view.cell(figures.get("observed_expected")),
    ]


def by_risk(view: View, column: str) -> dict[str, Figures]:
    """A column's groups from the safest to the riskiest: by stated risk, or else by observed rate."""
    grades = view.slices[column]
    has_risks = view.value("mean_score") is not None

    def place(name: str) -> tuple[bool, float]:
        risk = _value(grades[name], "mean_score" if has_risks else "prevalence")
        return name in (MISSING, POOLED) or risk is None, risk or 0

    return {name: grades[name] for name in sorted(grades, key=place)}


def _backtest(view: View, column: str) -> Table:
    _, has_risks = view._, view.value("mean_score") is not None

    def row(heading: str, figures: Figures, is_total: bool = False) -> Row:
        p = _value(figures, "jeffreys_p")
        shown = view.language.value(p, "p").removeprefix("= ")
        return Row(heading, [*_cells(view, figures), shown, _light(view, figures)], chosen=is_total)

    rows = [row(name_cell(view.language.slice(name)), figures) for name, figures in by_risk(view, column).items()]
    columns = [*_columns(view, _("Grade")), Column(view.title_of("jeffreys_p")), Column(_("Light"), 10, "text")]
    if has_risks:
        note = _(
            "In order of stated risk. Where events exceed those expected, the light is amber for p under {amber} and "
            "red under {red}. Among many grades one may be so by chance; the grade-backtest check allows for that.",
            amber=_AMBER,
            red=_RED,
        )
    else:
        note = _("In order of the observed rate. Without probabilities there is no stated risk to test.")
    title = _("Back-test of the grades in {column:q}", column=column)
    return Table(columns, [*rows, row(_("All grades"), view.overall, is_total=True)], title, note)


def _light(view: View, figures: Figures) -> Cell:
    p = _value(figures, "jeffreys_p")
    if p is None:
        return "–"
    if p >= _AMBER or (_value(figures, "prevalence") or 0) <= (_value(figures, "mean_score") or 0):
        return Span(view._("Green"), style="tag green")
    return Span(view._("Red"), style="tag error") if p < _RED else Span(view._("Amber"), style="tag amber")


def _by_slice(view: View, column: str) -> Table:
    slices, note = view.slices[column], ""
    shown = list(slices)
    if len(slices) > _MOST_GROUPS:
        shown = sorted(slices, key=lambda name: -_distance_from_one(slices[name]))[:_MOST_GROUPS]
        note = view._(
            "The {shown:int} worst of {count:int} slices. The JSON holds them all.", shown=len(shown), count=len(slices)
        )
    rows = [Row(name_cell(view.language.slice(name)), _cells(view, slices[name])) for name in shown]
    return Table(_columns(view, view.heading("slice")), rows, shortened(column, 90), note, "short")


def _distance_from_one(figures: Figures) -> float:
    """The factor by which the interval of observed over expected misses 1. It is under 1 where it does not."""
    ratio = figures.get("observed_expected")
    return max(ratio.low, 1 / ratio.high) if ratio and ratio.low is not None and ratio.high else 0.0


def stability(view: View) -> Section | None:
    """The change in Gini since the train rows, and the PSI in each of their deciles."""
    _, language, bands = view._, view.language, view.rows("stability")
    change = ""
    if view.value("gini_change") is not None:
        change = _(
            "Gini goes from {before} on the train rows to {after}: a change of {change}. A close fit to the train rows "
            "shows as a fall too.",
            before=view.number(view.figures("train")["gini"]),
            after=view.number(view.overall["gini"]),
            change=view.with_interval(view.overall["gini_change"]),
        )
    heading = view.naming_model(_("Stability against development"))
    if not bands:
        return Section(heading, [Paragraph(change, "lead")]) if change else None
    within, beyond = ("≥", "<") if view.options.get("score_direction") == "lower" else ("≤", ">")
    edges = [language.value(band["edge"], "cut") for band in bands if band["edge"] is not None]
    titles = [*(f"{within} {edge}" for edge in edges), f"{beyond} {edges[-1]}"]
    rows = [
        Row(view.heading("train"), [language.value(band["train"], "pct") for band in bands]),
        Row(view.heading(view.partition), [language.value(band["test"], "pct") for band in bands]),
        Row(view.title_of("psi"), [language.fixed(band["psi"], 3) for band in bands]),
    ]
    total = _(
        "The bands are the train scores’ deciles. Their PSI adds up to {psi}; by custom, under {stable} is stable and "
        "over {moved} a large shift.",
        psi=view.number(view.overall["psi"]),
        stable=0.1,
        moved=0.25,
    )
    columns = [Column(_("Score")), *map(Column, titles[: len(bands)])]
    lead = [Paragraph(change, "lead")] if change else []
    return Section(heading, [*lead, Table(columns, rows, note=total, style="short auto")])
