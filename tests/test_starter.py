"""Whatever a table's names are, `init` writes a config that loads."""

import datetime as dt
import os
import tempfile
import tomllib
from pathlib import Path

import polars as pl
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from support import table

from evalreport import InputError
from evalreport.core.config import configured
from evalreport.starter import write_starter

AWKWARD = st.text(
    st.sampled_from("\"'\\#=[]{}.,\n\r\t\x00\x1b\x7f\x85\u2028e ") | st.characters(codec="utf-8"), max_size=8
)


@settings(max_examples=60, deadline=None, derandomize=True, database=None)
@given(text=AWKWARD, settled=st.booleans())
@example(text="\x7f", settled=True)
@example(text="\x1b\n[x]", settled=False)
def test_what_init_writes_loads_with_the_same_values(text, settled):
    column, name = f"a{text}z", f"b{text}z"
    frame = pl.DataFrame({"y_true" if settled else name: [name, "no"] * 10, column: ["no", name] * 10})
    options = {
        "prediction": [column],
        "title": text,
        "cost_matrix": {name: {"no": 1e-7}, "no": {name: 2.0}},
        "claim": {"accuracy": None},
        "waive": [{"check": "no-skill", "reason": name, "until": "2030-01-01"}],
    }
    with tempfile.TemporaryDirectory() as folder:
        frame.write_parquet(path := Path(folder, "t.parquet"))
        written = write_starter(options | {"tables": [path]}, f"{folder}/a.toml")
        loaded = configured({"config": f"{folder}/a.toml"})
    assert loaded.model_dump(include=set(options)) == configured(options).model_dump(include=set(options))
    assert ("Still to settle" in written) != settled


def test_odd_file_names(tmp_path):
    table().write_csv(tmp_path / "t.csv")
    target = str(tmp_path / "two\nlines.toml")
    write_starter({"tables": [tmp_path / "t.csv"]}, target)
    assert configured({"config": target}).label == "y_true"
    folder = tmp_path / os.fsdecode(b"caf\xe9")
    folder.mkdir()
    (folder / "t.csv").write_text(table().write_csv())
    with pytest.MonkeyPatch.context() as patch, pytest.raises(InputError, match="not UTF-8"):
        patch.chdir(folder)
        write_starter({"tables": ["t.csv"]}, str(tmp_path / "a.toml"))


def test_a_window_is_not_pinned_to_the_day_of_init(command):
    table().with_columns(day=dt.datetime.now(dt.UTC).date()).write_csv("t.csv")
    written = tomllib.loads(command("init", "t.csv", "--time", "day", "--last-days", 30, "-o", "-").out)
    assert (written["last_days"], "as_of" in written) == (30, False)


def test_a_config_is_not_written_under_a_reports_name(command):
    table().write_csv("t.csv")
    assert (command("init", "t.csv", "-o", "report.pdf").status, Path("report.pdf").exists()) == (2, False)
