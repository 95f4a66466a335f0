"""Files as people save them give the clean file's result, or a message that names the cause."""

import datetime as dt
import gzip
import io
import json
import re
import sqlite3
import subprocess

import numpy as np
import pandas as pd
import polars as pl
import pytest
import xlsxwriter
from support import COMMAND, close, every_figure, outcome, table, values

from evalreport import InputError, audit
from evalreport.ingest.formats import text
from evalreport.ingest.sources.compression import zstd

CLEAN = table(rows=60, digits=3).with_columns(
    y_true=pl.col("y_true").replace_strict({1: "Sí", 0: "No"}), town=pl.Series(["Cádiz", "San José"] * 30)
)
CSV = CLEAN.write_csv()
EXPECTED = every_figure(audit(CLEAN, slice="town"))


def read(tmp_path, content, name="table.csv", **options):
    (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return audit(tmp_path / name, **options)


def written(write):
    buffer = io.BytesIO()
    write(buffer)
    return buffer.getvalue()


def workbook(**sheets):
    def write(buffer):
        with xlsxwriter.Workbook(buffer) as book:
            for name, rows in sheets.items():
                sheet = book.add_worksheet(name)
                for number, row in enumerate(rows):
                    sheet.write_row(number, 1, row)

    return written(write)


SAVED = {
    "semicolons and commas": CLEAN.write_csv(separator=";", decimal_comma=True),
    "quoted decimal commas": CLEAN.write_csv(decimal_comma=True),
    "tabs": CLEAN.write_csv(separator="\t"),
    "pipes": CLEAN.write_csv(separator="|"),
    "R's write.table": re.sub(
        r"\n(?=.)", lambda at: f'\n"{at.start()}" ', CLEAN.write_csv(separator=" ", quote_style="non_numeric")
    ),
    "Windows": CSV.replace("\n", "\r\n").encode("cp1252"),
    "old Mac": CSV.replace("\n", "\r"),
    "byte-order mark": CSV.encode("utf-8-sig"),
    "UTF-16": CLEAN.write_csv(separator="\t").encode("utf-16"),
    "titles": "sep=,\nScores, March\n,,,\n\n" + CSV,
    "blank rows": CSV.replace("\ntest", "\n\n,,,\n \ntest") + "\n\n",
    "a header in the middle": CSV + CSV.split("\n")[0] + "\n",
    "a row of totals": CSV + "Total,,23.5,\n",
    "spaces": CSV.replace(",", " , ").replace("San José", "San\xa0José"),
    "padded quotes": CLEAN.write_csv(quote_style="always").replace('","', '", "'),
    "capitals": CSV.replace("y_true", "Y True").replace("Sí", "SI").replace("test", "TEST"),
    "percentages": CLEAN.with_columns(pl.format("{} %", (pl.col("y_score") * 100).round(1))).write_csv(),
    "trailing separators": CSV.replace("\n", ",\n").replace("town,", "town"),
    "pandas' index": CLEAN.to_pandas().to_csv(),
    "a stray quote": CLEAN.with_columns(size=pl.lit("X")).write_csv().replace("X", '5" nail', 1),
    "a line break in a cell": CLEAN.with_columns(note=pl.lit("one,\ntwo")).write_csv(),
    "gzip": gzip.compress(CSV.encode()),
    "zstd": zstd.compress(CSV.encode()),
    "Parquet": written(CLEAN.write_parquet),
    "Arrow": written(CLEAN.write_ipc),
    "Arrow stream": written(CLEAN.write_ipc_stream),
    "JSON Lines": CLEAN.write_ndjson(),
    "JSON records": json.dumps(CLEAN.to_dicts(), indent=2),
    "JSON under a key": json.dumps({"model": "x", "data": CLEAN.to_dicts()}),
    "Excel": workbook(
        Notes=[["Read me"]], Scores=[["Scores"], [], CLEAN.columns, *CLEAN.rows()[:9], [], *CLEAN.rows()[9:]]
    ),
}


@pytest.mark.parametrize("way", SAVED)
def test_saved_in_another_way(way, tmp_path):
    result = read(tmp_path, SAVED[way], "table", slice="town")
    assert every_figure(result) == close(EXPECTED, 1e-12)
    assert (result.rows.read, result.rows.used) == (60, 60)


def test_blocks_end_outside_quotes(tmp_path):
    blocks = list(text.text_blocks(lambda: io.BytesIO(SAVED["a line break in a cell"].encode()), "", None, size=97))
    assert len(blocks) > 9
    assert all(block.count(b'"') % 2 == 0 and block.endswith(b"\n") for block in blocks)


def test_a_late_surprise_in_a_long_file_is_read_like_an_early_one(tmp_path):
    rows = "y_true,y_score,town\n" + "1,0.75,Rome\n0,0.25,Rome\n" * 20_000 + '1,"0,5",Cádiz\n0,NA,Rome\n'
    result = read(tmp_path, rows.encode("cp1252"), slice="town", min_slice_rows=1)
    assert (values(result)["tp"], result.rows.excluded) == (20_001, 1)
    assert {"town": "Cádiz"} in [metric.slice for metric in result.metrics]


@pytest.mark.parametrize(
    "convert",
    [
        pl.DataFrame.lazy,
        pl.DataFrame.to_pandas,
        pl.DataFrame.to_arrow,
        lambda f: f.to_pandas().convert_dtypes().set_index("town"),
    ],
)
def test_frames(convert):
    assert every_figure(audit(convert(CLEAN), slice="town")) == close(EXPECTED)


def test_pandas_with_mixed_objects_and_gaps():
    frame = pd.DataFrame(
        {"y_true": [1, "1", 0, None, True], "y_score": pd.array([0.9, 0.8, 0.1, 0.5, None], "Float64")}
    )
    assert values(audit(frame.head(4)))["tp"] == 2


def test_folders_globs_and_prefixes(tmp_path):
    CLEAN.write_parquet(tmp_path / "hive", partition_by=["partition", "town"])
    for file in (tmp_path / "hive").rglob("*.parquet"):
        pl.read_parquet(file, hive_partitioning=False).drop("partition", "town", strict=False).write_parquet(file)
    (tmp_path / "hive" / "_SUCCESS").touch()
    parts = {name: rows for (name,), rows in CLEAN.partition_by("partition", as_dict=True, include_key=False).items()}
    for tables in (tmp_path / "hive", f"{tmp_path}/hive/*/*/*.parquet", parts):
        assert every_figure(audit(tables, slice="town")) == close(EXPECTED)


def test_standard_input():
    done = subprocess.run([*COMMAND, "audit", "-", "-o", "-"], input=SAVED["Windows"], capture_output=True, check=True)
    assert json.loads(done.stdout)["data"]["positive"] == "Sí"


def test_sqlite(tmp_path):
    with sqlite3.connect(tmp_path / "scores.db") as connection:
        CLEAN.to_pandas().to_sql("scores", connection)
    assert every_figure(audit(f"sqlite:///{tmp_path}/scores.db", query="SELECT * FROM scores", slice="town")) == close(
        EXPECTED
    )
    with pytest.raises(InputError, match="readonly"):
        audit(tmp_path / "scores.db", query="WITH one AS (SELECT 1) DELETE FROM scores")


def test_workbooks_keep_every_digit_and_ask_for_the_sheet(tmp_path):
    rows = [["y_true", "y_pred"], [1.234567891234e-7, 0], ["n/a", 1], [3.123456789012, 2]]
    content = workbook(One=rows, Two=[["y_true", "y_pred"], ["EU", "NA"], ["NA", "NA"], ["None", "EU"]])
    with pytest.raises(InputError, match="sheet="):
        read(tmp_path, content, "book.xlsx")
    assert values(read(tmp_path, content, "book.xlsx", sheet="one"))["bias"] == close(
        (1.234567891234e-7 + 1.123456789012) / 2, 1e-14
    )
    assert read(tmp_path, content, "book.xlsx", sheet="Two").data.classes == ["EU", "NA", "None"]


@pytest.mark.parametrize(
    ("cell", "number"),
    [
        ("1,234.5", 1234.5),
        ("1.234,5", 1234.5),
        ("1 234,5", 1234.5),
        ("$12.50", 12.5),
        ("12,5 €", 12.5),
        ("(3.5)", -3.5),
        ("−3.5", -3.5),
        ("1.5E+02", 150),
        ("1,234,567", 1234567),
    ],
)
def test_numbers_as_typed(cell, number, tmp_path):
    assert values(read(tmp_path, f'y_true;y_pred\n"{cell}";0\n', task="regression"))["bias"] == number


def test_a_mark_that_could_be_either_is_never_guessed(tmp_path):
    content = "y_true;y_pred\n1.234;1\n2.500;2\n"
    with pytest.raises(InputError, match=r"line 2.*decimal="):
        read(tmp_path, content, task="regression")
    assert values(read(tmp_path, content, task="regression", decimal=","))["max_error"] == 2498
    assert values(read(tmp_path, content + "3;0,5\n", task="regression"))["max_error"] == 2498


@pytest.mark.parametrize(
    "spelling",
    [
        "%Y-%m-%d",
        "%d/%m/%Y",
        "%m/%d/%y",
        "%d.%m.%Y %H:%M",
        "%Y%m%d",
        "%d %b %Y",
        "%B %d, %Y",
        "%a, %d %b %Y %H:%M:%S GMT",
        "%m/%d/%Y %I:%M %p",
        "%Y-%m-%dT%H:%M:%SZ",
        "%Y-%m-%dT%H:%M:%S+01:00",
        "%d-%b-%y",
        "%d de %B de %Y",
    ],
)
def test_dates_as_spelled(spelling):
    days = [dt.datetime(2024, 3, 5, 14, 30), dt.datetime(2024, 11, 25, 9, 0)]
    facts = audit(
        pl.DataFrame({"y_true": [0, 1], "y_pred": [0, 1], "day": [d.strftime(spelling) for d in days]}), time="day"
    ).data.partitions[0]
    assert (facts.first, facts.last) == ("2024-03-05", "2024-11-25")


def test_an_unclear_date_order_is_asked_for():
    frame = pl.DataFrame({"y_true": [0, 1], "y_pred": [0, 1], "day": ["01/02/2024", "03/02/2024"]})
    with pytest.raises(InputError, match="date_order="):
        audit(frame, time="day")
    assert audit(frame, time="day", date_order="mdy").data.partitions[0].last == "2024-03-02"


@pytest.mark.parametrize(
    ("content", "classes", "excluded"),
    [
        ("y_true,y_pred\n01,01\n1,1\n2,2\n", ["1", "01", "2"], 0),
        ("y_true,y_pred\nTrue,1\nFalse,0.0\nNA,1\n", ["False", "True"], 1),
        ("y_true,y_pred\n-1,-1\n1,1\n", ["-1", "1"], 0),
        ("y_true,y_pred\nyes,no\nno,no\nSource: ops\n", ["no", "yes"], 1),
    ],
)
def test_classes(content, classes, excluded, tmp_path):
    result = read(tmp_path, content)
    assert (sorted(result.data.classes), result.rows.excluded) == (sorted(classes), excluded)


Y, PREDICTED, YES = ["yes", "no", "yes", "no"], ["yes", "no", "no", "no"], np.array([0.7, 0.2, 0.4, 0.45])


@pytest.mark.parametrize(
    "columns",
    [
        {"churn": Y, "prediction(churn)": PREDICTED, "confidence(no)": 1 - YES, "confidence(yes)": YES},
        {"churn": Y, "churn_PREDICTION": PREDICTED, "churn_no_PREDICTION": 1 - YES, "churn_yes_PREDICTION": YES},
        {
            "churn": Y,
            "predicted_churn": PREDICTED,
            "predicted_churn_probs": [
                [{"label": "yes", "prob": p}, {"label": "no", "prob": 1 - p}][:: (-1) ** i] for i, p in enumerate(YES)
            ],
        },
        {"F_Churn": Y, "I_Churn": PREDICTED, "P_ChurnNO": 1 - YES},
        {"truth": Y, ".pred_class": PREDICTED, ".pred_no": 1 - YES, ".pred_yes": YES},
        {"actual": Y, "predict": PREDICTED, "no": 1 - YES, "yes": YES, "share": [0.1] * 4},
        {"y_true": Y, "y_pred": PREDICTED, "y_pred_proba": YES, "label": list("abcd")},
        {"target": Y, "prediction_label": PREDICTED, "prediction_score": np.maximum(YES, 1 - YES)},
    ],
    ids=lambda columns: list(columns)[1],
)
def test_layouts(columns):
    found = values(audit(pl.DataFrame(columns)))
    assert (found["tp"], found["fn"], found["brier"]) == close((1, 1, np.mean((YES - [1, 0, 1, 0]) ** 2)))


@pytest.mark.parametrize(
    ("content", "options", "words"),
    [
        (
            "Title\n\ny_true,y_score,w\n1,high,1\n\n0,inf,-2\n",
            {"weight": "w"},
            ["3 problems", "line 4, column 'y_score': 'high'", "line 6, column 'w'"],
        ),
        ('y_true,y_score,note\n1,0.5,"a\nb"\n0,x,c\n', {}, ["line 4"]),
        ('y_true,y_pred\na,a\nb,"b\nc,c\na,b\n', {}, ["line 3", "quote"]),
        ("y_true,y_score\n1,0,9\n0,0,2\n", {}, ["line 2", "more fields"]),
        ('{"y_true": 1, "y_score": 0.5}\n\n{"y_true": 0, "y_score": "x"}\n', {}, ["line 3"]),
        ("[]", {}, ["is empty"]),
        ("{}\n{}\n", {}, ["is empty"]),
        ('{"y_true": 1, "y_score": 0.5}\n{"y_true": 0,\n', {}, ["line 2", "not JSON"]),
        (gzip.compress(CSV.encode())[:-30], {}, ["cannot be read"]),
        (written(CLEAN.write_parquet)[:-30], {}, ["cannot be read"]),
        ("y_true,y_score,y_prob\n1,0.5,0.5\n", {}, ["'y_score'", "'y_prob'", "score="]),
        ("y_true,y_pred\n1,2\n2,3\n3,3\n", {}, ["task="]),
        ("y_true,y_score\n1,0.5\n0,0.5\n0,0.1\n1,0.3\n2,0.5\n", {}, ["line 6", "3 classes"]),
        ("y_true,y_pred\ncat,0\ndog,1\n", {}, ["share no class"]),
        ("y_true,y_score\n1,0.5\n", {"label": "y_ture"}, ["Did you mean 'y_true'"]),
        ("y_true,y_score,split\n1,0.5,dev\n0,0.5,test\n", {}, ["'dev'", "line 2", "partition_value="]),
        ("y_true,y_pred\n1.5,2\n2.5,2\n3,3\n", {"cost_fn": 1}, ["cost_fn=", "regression"]),
        (
            "id,.row,.pred,y,.config\nFold1,1,2.5,2,a\nFold1,1,2.7,3,b\nFold1,2,2.7,4,b\n",
            {"label": "y"},
            ["line 3", ".config", ".row"],
        ),
        (f"y_true,y_pred\n{'x' * 2_000},b\nb,b\n", {}, ["line 2", "1,000 characters"]),
        ("y_true,y_pred\n" + "".join(f"user{n},user1\n" for n in range(30_000)), {}, ["10,000", "id"]),
        ("y_true,y_score\n" + "".join(f"{n},0.5\n" for n in range(30_000)), {}, ["10,000", "id"]),
    ],
    ids=range(21),
)
def test_bad_input_names_its_cause(content, options, words, tmp_path):
    with pytest.raises(InputError) as raised:
        read(tmp_path, content, **options)
    assert all(word in str(raised.value) for word in words), raised.value


def test_a_partition_column_of_any_name_is_found():
    assert values(audit(CLEAN.rename({"partition": "sample"})))["n"] == 20


def test_labels_join_on_the_id_and_count_both_sides(tmp_path):
    frame = CLEAN.with_row_index("id")
    outcomes = pl.concat(
        [frame["id", "y_true"].slice(3), pl.DataFrame({"id": [900, 901], "y_true": ["No"] * 2})], how="vertical_relaxed"
    )
    outcomes.reverse().with_columns(pl.col("id").cast(pl.Float64)).write_csv(tmp_path / "labels.csv")
    result = audit(frame.drop("y_true"), labels=tmp_path / "labels.csv", id="id")
    assert every_figure(result) == close(every_figure(audit(frame.slice(3))))
    assert (result.rows.unmatched_predictions, result.rows.unmatched_labels, result.rows.excluded) == (3, 2, 3)
    assert outcome(result, "rows-excluded").status == "flagged"
    with pytest.raises(InputError, match=r"row 61.*duplicate"):
        audit(pl.concat([frame, frame.tail(1)]).drop("y_true"), labels=tmp_path / "labels.csv", id="id")
    pl.concat([outcomes, outcomes.head(1).with_columns(y_true=pl.lit("Maybe"))]).write_csv(tmp_path / "labels.csv")
    with pytest.raises(InputError, match=r"labels.csv, line 61.*two labels"):
        audit(frame.drop("y_true"), labels=tmp_path / "labels.csv", id="id")


def rows_used(path, text, **options):
    path.write_text(text)
    return audit(path, **options).rows.used


def test_a_last_row_in_a_group_called_total_is_kept(tmp_path):
    head = "plan,y_true,y_score\nBasic,1,.9\nBasic,0,.1\nPlus,1,.8\n"
    assert [rows_used(tmp_path / "t.csv", head + last) for last in ("Total,1,.2", "Total,2,1.8", "Total,,")] == [
        4,
        3,
        3,
    ]


def test_a_cost_may_be_empty_where_it_cannot_be_paid(tmp_path):
    text = "y_true,y_score,loss\n1,.9,50\n0,.1,\n0,.6,\n1,.2,70\n1,.4,\n"
    assert rows_used(tmp_path / "t.csv", text, cost_fn="loss", cost_fp=1) == 4


@pytest.mark.parametrize("spelling", ["${}", "{} €", "{:,}"])
def test_whole_amounts_are_not_taken_for_classes(spelling):
    amounts = {"y_true": [1200, 950, 2300, 870], "y_pred": [1100, 950, 2250, 900]}
    with pytest.raises(InputError, match="task="):
        audit(pl.DataFrame({name: [*map(spelling.format, cells)] for name, cells in amounts.items()}), decimal=".")


def test_caret_classes_that_r_renamed_keep_their_probabilities():
    columns = {"pred": ["X1", "X0", "X0", "X1"], "obs": ["X1", "X0", "X1", "X0"], "X0": [0.1, 0.8, 0.7, 0.4]}
    result = audit(pl.DataFrame(columns).with_columns(X1=1 - pl.col("X0")), positive="X1")
    assert result.overall()["roc_auc"].value == 0.75
