"""What the report of a ranking adds: its figures against k, beside a random order and popularity."""

from evalreport.core.messages import word
from evalreport.core.task import BASELINE
from evalreport.report.blocks import Block, Column, Paragraph, Row, Table
from evalreport.report.plot import REFERENCE, STYLES, Axis, Layer, Plot, axis_top
from evalreport.report.sections.base import Plots, Sections
from evalreport.report.sections.closing import method_paragraph
from evalreport.report.sections.performance import value_columns
from evalreport.tasks.ranking.options import USUAL_K

_BASELINES = {"random": word("Random order"), "popularity": word("By popularity")}
_BASELINE_STYLES = {"random": REFERENCE, "popularity": STYLES[1]}
_BY_K = ["ndcg_at_k", "precision_at_k", "recall_at_k", "map_at_k", "hit_rate_at_k"]
_CHARTS = {"ndcg_by_k": "ndcg_at_k", "recall_by_k": "recall_at_k"}


class RankingSections(Sections):
    baseline_description = word("The baseline puts each group’s items in a random order.")
    interval_methods = word("Wilson’s, from the spread of the groups’ own figures")

    @property
    def k(self) -> int:
        return self.view.options.get("top_k", [USUAL_K])[0]

    def subject(self) -> str:
        return self.view._("{count:group|groups}, with k = {k:int}", count=self.view.value("groups") or 0, k=self.k)

    def figure_notes(self) -> list[str]:
        return [self.view._("Here k is {k:int}.", k=self.k)]

    def performance_tables(self) -> list[Block]:
        view = self.view
        _, along = view._, {name: view.along("k", name) for name in _BY_K}
        if view.value("ndcg_at_k") is None:
            return []
        rows = [Row(f"{k:.0f}", [view.cell(along[name].get(k)) for name in _BY_K]) for k in along["ndcg_at_k"]]
        tables: list[Block] = [Table([Column("k", 8), *value_columns(view, _BY_K)], rows, _("At each k"), "", "short")]
        if view.of(BASELINE + "popularity").overall:
            metrics = list(view.uses.headline)
            rows = [Row(_("The model"), [view.cell(view.overall[name]) for name in metrics])]
            for baseline, title in _BASELINES.items():
                figures = view.of(BASELINE + baseline).overall
                rows.append(Row(view.word(title), [view.number(figures[name]) for name in metrics]))
            notes = [_("Popularity is the number of train rows in which an item is relevant."), *view.notes("figures")]
            columns = [Column("", 18), *value_columns(view, metrics)]
            tables.append(Table(columns, rows, _("Against the baselines"), " ".join(notes), "short"))
        return tables

    def performance_charts(self) -> Plots:
        if self.view.value("ndcg_at_k") is None:
            return {}
        return {name: self._against_k(metric) for name, metric in _CHARTS.items()}

    def _against_k(self, metric: str) -> Plot:
        view = self.view
        _, figures = view._, view.along("k", metric)
        places, own = list(range(len(figures))), list(figures.values())
        layers = [
            Layer("line", places, [figure.value for figure in own], label=_("The model")),
            Layer("band", places, [figure.low for figure in own], [figure.high for figure in own]),
        ]
        for name, title in _BASELINES.items():
            if values := [figure.value for figure in view.of(BASELINE + name).along("k", metric).values()]:
                layers.append(Layer("line", places, values, style=_BASELINE_STYLES[name], label=view.word(title)))
        caption = _(
            "At k = {k:int} the model gets {value}, and a random order {chance}.",
            k=self.k,
            value=view.number(view.overall[metric]),
            chance=view.number(view.baseline(metric)),
        )
        top = min(1.0, axis_top(layers[1].extra, *(layer.y for layer in layers)))
        x = Axis("k", labels=[f"{k:.0f}" for k in figures])
        return Plot(view.title_of(metric), caption, x, Axis(view.title_of(metric), (0, top)), layers)

    def method_paragraphs(self) -> list[Paragraph]:
        _ = self.view._
        figures = _(
            "Each is trec_eval’s, averaged over the groups that have a relevant item, which is one with a relevance "
            "above 0. NDCG takes the relevance as the gain. Tied items share their credit. An item with no judgement "
            "is irrelevant, and a relevant item that was not retrieved counts against the model."
        )
        return [method_paragraph(_("Figures."), figures)]
