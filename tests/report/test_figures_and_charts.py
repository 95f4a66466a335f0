"""The table of figures, as a frame and as CSV, and the charts that the Python API returns."""

import csv
import json
import re

import altair as alt
import polars as pl
import pytest
import vl_convert
from support import COSTS, table

from evalreport import InputError, audit
from evalreport.report.charts import altair_chart
from evalreport.report.figures import figures_table


def with_classes(names):
    """A multiclass audit whose four classes have these names."""
    renamed = dict(zip("abcd", names, strict=True))
    frame = table("multiclass").with_columns(pl.col("y_true").replace(renamed))
    return audit(frame, proba={name: f"p_{letter}" for letter, name in renamed.items()})


def csv_rows(result, folder):
    result.write(folder / "figures.csv")
    with (folder / "figures.csv").open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def test_the_table_has_every_metric_of_the_json_and_the_same_types_whatever_is_empty():
    result = audit(table().with_columns(town=pl.format("t{}", pl.int_range(300) % 2)), slice="town")
    frame = figures_table(result)
    for row, stored in zip(frame.to_dicts(), result.to_dict()["metrics"], strict=True):
        stored |= {"slice": f"town={stored['slice']['town']}"} if "slice" in stored else {}
        assert {key: row[key] for key in stored} == stored
    assert frame.schema == figures_table(audit(table("regression"))).schema
    assert (frame.schema["error_bound"], frame.schema["left_out"]) == (pl.Float64, pl.List(pl.String))


def test_no_text_in_the_csv_is_a_formula_and_numbers_stay_numbers(tmp_path):
    names = ["=1+1", "@SUM(A1)", "-x;=2", 'é,"b"']
    result = with_classes(names)
    assert {row["class"] for row in csv_rows(result, tmp_path)} == {"", "'=1+1", "'@SUM(A1)", "'-x;'=2", 'é,"b"'}
    assert set(figures_table(result)["class"]) == {None, *names}

    result = audit(table("regression").with_columns(pl.col("y_pred") + 5))
    written = [float(row["value"]) if row["value"] else None for row in csv_rows(result, tmp_path)]
    assert written == [metric.value for metric in result.metrics]
    assert min(filter(None, written)) < 0


def test_the_csv_lists_the_classes_that_an_average_leaves_out(tmp_path):
    result = audit(pl.DataFrame({"y_true": list("abcabc"), "y_pred": list("abbaba")}))
    row = next(row for row in csv_rows(result, tmp_path) if row["name"] == "precision_macro")
    assert json.loads(row["left_out"]) == ["c"]


def test_a_chart_is_altairs_with_its_title_and_the_models_data():
    frame = table().with_columns(other=1 - pl.col("y_score"))
    result = audit(frame, score=["y_score", "other"], **COSTS)
    chart = altair_chart(result, "roc", model="other", lang="es")
    curve = next(s for s in result.series if (s.kind, s.model, s.partition) == ("curve", "other", "test"))
    assert isinstance(chart, alt.LayerChart) and chart.to_dict()["title"]["text"] == "Curva ROC"
    assert [point["y"] for point in chart.data.values if point["layer"] == 0] == curve.columns["recall"]
    assert chart.interactive().configure_axis(grid=False).to_dict()["config"]["axis"] == {"grid": False}
    for alias, name in (("pr", "precision"), ("calibration", "reliability")):
        assert altair_chart(result, alias).to_dict() == altair_chart(result, name).to_dict()


def test_any_class_name_reaches_the_legend():
    chart = altair_chart(with_classes(["constructor", "__proto__", "a\x0bb", "x.y[0]'"]), "roc")
    texts = re.findall(r"<text[^>]*>([^<]*)</text>", vl_convert.vegalite_to_svg(chart.to_dict()))
    assert {"constructor", "__proto__", "a b", "x.y[0]'"} <= set(texts)


def test_an_unknown_chart_model_or_language_is_refused_with_the_choices():
    result = audit(table("regression"))
    with pytest.raises(InputError, match=r"no chart 'roc'.*'fit', 'residuals', 'by_label'"):
        altair_chart(result, "roc")
    with pytest.raises(InputError, match="Did you mean 'y_pred'"):
        altair_chart(result, "fit", model="ypred")
    with pytest.raises(InputError, match="en or es"):
        altair_chart(result, "fit", lang="fr")
