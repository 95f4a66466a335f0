"""The command line: exit statuses, configs, gates, and what it leaves on disk."""

import json
import os
import re
import resource
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import click
import numpy as np
import polars as pl
import pytest
from support import COMMAND, ROOT, close, every_figure, table, values

import evalreport
from evalreport import cli
from evalreport.cli.flags import flags_of
from evalreport.core.config import config_model, option_groups
from evalreport.core.options import Options, option
from evalreport.core.task import tasks
from evalreport.report import files

CASES = Path(__file__).parent / "cases"


@pytest.fixture(autouse=True)
def scores(tmp_path):
    table(rows=900).with_columns(
        region=pl.Series(["north", "south"] * 450), old=pl.col("y_score").shuffle(0)
    ).write_csv(tmp_path / "scores.csv")


def test_the_terminal_gives_the_verdict_the_roles_and_the_findings(command):
    done = command("audit", "scores.csv", "--threshold", 0.5, "--threshold-chosen-on", "test")
    assert done.status == 0
    assert done.out.startswith("FAIL")
    assert all(
        words in done.out for words in ("label = y_true", "score = y_score", "error threshold-on-test", "Row ids")
    )


@pytest.mark.parametrize(
    ("chosen_on", "fail_on", "status"),
    [("test", "error", 1), ("train", "error", 0), ("train", "warning", 1), ("test", "never", 0)],
)
def test_fail_on(chosen_on, fail_on, status, command):
    assert (
        command(
            "audit",
            "scores.csv",
            "--threshold",
            0.5,
            "--threshold-chosen-on",
            chosen_on,
            "--fail-on",
            fail_on,
            "-o",
            "r.md",
        ).status
        == status
    )
    assert Path("r.md").exists()


@pytest.mark.parametrize(
    ("gate", "passed"),
    [
        ("auc>0.7", True), ("roc_auc.low>0.9", False), ("recall >= 30%", True), ("accuracy>baseline", True),
        ("accuracy>baseline+0.5", False), ("roc_auc>model:old", True), ("roc_auc<model:old+10%", False),
        ("recall[region=north]>0.3", True), ("recall.low[region=*]>0.9", False), ("recall[region=west]>0", False),
        ("cost<1", False), ("mae<1", False), ("recall>=previous", False),
    ],
)  # fmt: skip
def test_gates(gate, passed, command):
    done = command(
        "audit", "scores.csv", "--score", "y_score", "--score", "old", "--slice", "region", "--require", gate, "-o", "-"
    )
    assert (done.status, done.json["gates"][0]["passed"]) == (1 - passed, passed)


@pytest.mark.parametrize("gate", ["recall=0.8", "recal>0.8", "recall[town=x]>0", "recall>model:new"])
def test_a_gate_that_cannot_be_read_is_bad_input(gate, command):
    assert command("audit", "scores.csv", "--require", gate).status == 2


def test_flags_win_over_the_config_whose_paths_are_its_own(command, tmp_path):
    (tmp_path / "review").mkdir()
    (tmp_path / "review" / "a.toml").write_text(
        'tables = ["../scores.csv"]\noutput = "out.json"\ncost_fn = 7\ncost_fp = 1\nclaim = { auc = 0.800 }'
    )
    assert command("audit", "--config", "review/a.toml", "--cost-fn", 9).status == 0
    result = evalreport.load(tmp_path / "review" / "out.json")
    assert values(result)["cost"] == 9 * values(result)["fn"] + values(result)["fp"]
    assert result.claims[0].claimed == "0.800"


@pytest.mark.parametrize(
    "arguments",
    [
        ["-o", "report.docx"],
        ["-o", "scores.json"],
        ["-o", "link.json"],
        ["--label", "absent", "-o", "old.md"],
        ["--unknown"],
    ],
)
def test_bad_usage_touches_nothing(arguments, command, tmp_path):
    pl.read_csv("scores.csv").write_ndjson("scores.json")
    Path("link.json").symlink_to("scores.json")
    Path("old.md").write_text("earlier")
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    assert command("audit", "scores.json", *arguments).status == 2
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


def test_a_full_disk_leaves_the_previous_reports_whole(tmp_path):
    for name in ("report.md", "report.json"):
        (tmp_path / name).write_text("earlier")
    done = subprocess.run(
        [*COMMAND, "audit", "scores.csv", "-o", "report.md", "-o", "report.json"],
        cwd=tmp_path,
        capture_output=True,
        text=True,
        check=False,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (9_000, 9_000)),
    )
    assert (done.returncode, "cannot be written" in done.stderr) == (3, True)
    assert {path.read_text() for path in tmp_path.iterdir() if path.name != "scores.csv"} == {"earlier"}


def test_an_interrupt_leaves_the_previous_report_whole(command, monkeypatch, tmp_path):
    def interrupt(_):
        raise KeyboardInterrupt

    Path("report.json").write_text("earlier")
    monkeypatch.setattr(files.os, "fsync", interrupt)
    assert command("audit", "scores.csv", "-o", "report.json").status == 130
    assert {path.read_text() for path in tmp_path.iterdir() if path.name != "scores.csv"} == {"earlier"}


def test_on_windows_arguments_arrive_as_typed(command, monkeypatch, capsys):
    monkeypatch.setattr(click.core, "os", SimpleNamespace(**vars(os) | {"name": "nt"}))
    monkeypatch.setattr(sys, "argv", ["evalreport", "audit", "scores.csv", "--title", "*.csv", "-o", "-"])
    assert cli.run() == 0
    assert json.loads(capsys.readouterr().out)["context"]["title"] == "*.csv"


@pytest.mark.parametrize(("arguments", "given"), [([], None), (["--dry"], True)])
def test_a_boolean_field_is_a_flag_that_is_not_given_when_absent(arguments, given):
    class Rehearsal(Options):
        dry: bool = option("", "Do nothing.", False)

    echo = click.Command("echo", params=flags_of(Rehearsal), callback=lambda **options: options)
    assert echo.main(arguments, standalone_mode=False)["dry"] is given


@pytest.mark.parametrize("name", cli.evalreport.commands)
def test_help_lists_each_command_whole_and_gives_it_an_example(name, command):
    assert re.search(rf"^  {name} +\w.*[a-z]\.$", command("--help").out, re.MULTILINE)
    assert f"\n    evalreport {name} " in command(name, "--help").out


def test_help_lists_each_flag_under_its_topic(command):
    sections = {part.partition(":")[0]: part for part in command("audit", "--help").out.split("\n\n")}
    for group in option_groups():
        flags = [option.replace("_", "-") for option, field in group.model_fields.items() if field.title is not None]
        assert re.findall(r"^  (?:-o, )?--([a-z-]+)", sections.get(group.topic, ""), re.MULTILINE) == flags
    assert "--config" in sections["Options"]


def in_new_process(code, folder):
    return subprocess.run([sys.executable, "-c", code], cwd=folder, capture_output=True, text=True, check=False)


@pytest.mark.parametrize(
    ("arguments", "unwanted"),
    [(["--help"], {"polars", "numpy"}), (["audit", "scores.csv", "-o", "r.json"], {"pandas"})],
)
def test_no_chart_or_pdf_library_is_imported_for_nothing(arguments, unwanted, tmp_path):
    done = in_new_process(
        f"import sys; from evalreport.cli import run; print(run({arguments}), *sys.modules)", tmp_path
    )
    status, *modules = done.stdout.splitlines()[-1].split()
    assert status == "0"
    assert not set(modules) & {"altair", "vl_convert", "weasyprint", "pypdf", *unwanted}


def test_a_plain_audit_imports_no_other_tasks_evaluator_and_nothing_slow_that_it_can_do_without(tmp_path):
    rng = np.random.default_rng(0)
    score = rng.beta(1, 8, 3_000)  # events are few, so a t tail of their skill would need SciPy
    columns = {"partition": ["train", "validation", "test"] * 1_000, "y_true": rng.random(3_000) < score}
    pl.DataFrame(columns | {"y_score": score}).write_csv(tmp_path / "plain.csv")
    arguments = ["audit", "plain.csv", "--cost-fp=1", "--cost-fn=10", "-o", "r.html"]
    done = in_new_process(
        f"import sys; from evalreport.cli import run; print(run({arguments}), *sys.modules)", tmp_path
    )
    status, *modules = done.stdout.splitlines()[-1].split()
    assert status == "0"
    others = [task.evaluator.partition(":")[0] for task in tasks().values() if task.name != "binary"]
    unwanted = {"altair", "babel", "scipy", "weasyprint", "yaml", "evalreport.analysis.features.spots", *others}
    assert not set(modules) & unwanted


def test_the_audit_of_another_task_imports_no_classifiers_evaluator(tmp_path):
    table("regression").write_csv(tmp_path / "amounts.csv")
    code = "import sys; from evalreport.cli import run; print(run(['audit', 'amounts.csv']), *sys.modules)"
    status, *modules = in_new_process(code, tmp_path).stdout.splitlines()[-1].split()
    assert status == "0"
    assert not set(modules) & {
        task.evaluator.partition(":")[0] for task in tasks().values() if task.name != "regression"
    }


def test_a_path_in_a_config_may_start_like_a_partition(command):
    Path("conf").mkdir()
    Path("conf/a.toml").write_text('tables = "../scores.csv"\noutput = "run=1/r.json"')
    assert command("audit", "--config", "conf/a.toml").status == 0
    assert Path("conf/run=1/r.json").is_file()


def test_the_command_line_loads_no_options_before_a_command_needs_them(tmp_path):
    done = in_new_process("import sys, evalreport.cli; print('pydantic' in sys.modules)", tmp_path)
    assert done.stdout == "False\n"


def test_without_pango_a_pdf_says_how_to_install_it_and_html_still_works(tmp_path):
    (tmp_path / "bare").mkdir()
    # WeasyPrint as it behaves where Pango is missing.
    (tmp_path / "bare" / "weasyprint.py").write_text("print('Follow the steps'); raise OSError('cannot load library')")
    code = (
        "import sys; sys.path.insert(0, 'bare'); from evalreport.cli import run\n"
        "print([run(['audit', 'scores.csv', '-o', name]) for name in ('r.pdf', 'r.html')])"
    )
    done = in_new_process(code, tmp_path)
    assert done.stdout.endswith("[3, 0]\n") and "Follow the steps" not in done.stdout
    assert "apt-get install libpango" in done.stderr


@pytest.mark.parametrize(
    "case", json.loads((CASES / "exports" / "cases.json").read_text()), ids=lambda case: case["name"]
)
def test_init_writes_a_config_that_gives_the_same_audit(case, command):
    arguments = [CASES / "exports" / case["args"][0], *case["args"][1:]]
    assert command("init", *arguments, "-o", "conf/a.toml").status == 0
    direct, configured = (
        command("audit", *arguments, "-o", "a.json"),
        command("audit", "--config", "conf/a.toml", "-o", "b.json"),
    )
    assert configured.status == direct.status
    if direct.status:
        assert "Still to settle" in Path("conf/a.toml").read_text()
    else:
        assert every_figure(evalreport.load("b.json")) == close(every_figure(evalreport.load("a.json")))
    assert command("init", *arguments, "-o", "conf/a.toml").status == 2


def test_the_examples_give_their_verdicts(command):
    found = {
        name: command("audit", "--config", ROOT / "examples" / f"{name}.toml", "-o", "-").json
        for name in ("flights/review", "flights/mistakes", "delays/review", "digits/review", "routes/review")
    }
    errors = {
        name: {c["id"] for c in result["checks"] if c["status"] == "flagged" and c["severity"] != "info"}
        for name, result in found.items()
    }
    assert errors.pop("flights/mistakes") == {"accuracy-alone", "threshold-on-test"}
    assert not any(errors.values())


def test_checks_are_listed_and_explained(command):
    assert "weak-slice" in command("checks").out
    assert "error_ratio = 4" in command("checks", "accuracy-alone").out
    assert "Did you mean 'overfit'" in command("checks", "overfitt").err


def test_the_docs_catalogue_is_the_generated_one(command):
    assert command("checks", "--markdown").out == (ROOT / "docs" / "catalogue.md").read_text()


def test_the_docs_name_every_option_and_metric():
    from evalreport.core.task import known_metrics

    of_figures = ("figures", "risks", "fairness", "unlabelled", "forecast", "ranking", "multilabel", "survival")
    for pages, names in ((["options"], config_model().model_fields), (of_figures, known_metrics())):
        text = "".join((ROOT / "docs" / f"{page}.md").read_text() for page in pages)
        assert [name for name in names if f"`{name}`" not in text] == []
