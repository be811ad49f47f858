"""The files of a report, and the command that writes them."""

import os
import shutil
import subprocess
import sys
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from lgbench import UserError, analysis
from lgbench.analysis import formats
from lgbench.analysis.table import Column, Table
from lgbench.analysis.typesetting import lay_out
from lgbench.harness.cli import main
from tests.analysis.synthetic import REFUND, WRONG_METHOD, episode, save
from tests.harness.store.test_store import rows

FIGURES = {"figure3", "figure4", "figure5", "paired", "risk", "security_utility", "size", "violations"}


def test_every_table_and_figure_of_the_papers_is_written(report):
    kinds = {table.kind for table in report.tables.values()}
    assert {f"table{n}" for n in (1, 2, 4, 7, 8, 13, 16, 24, 25)} <= kinds
    assert {"diagnostics", "agentdojo", "ablations"} <= kinds
    folder = report.page.parent
    for name, table in report.tables.items():
        assert all((folder / "tables" / f"{name}.{suffix}").stat().st_size for suffix in ("md", "csv", "tex"))
        text = (folder / "tables" / f"{name}.md").read_text("utf-8")
        assert (table.source.partition(";")[0] if len(table.frame) else "To supply some: lgbench") in text
        assert ("Paper: " in text) == ("not our measurement" in text)
    for suffix in ("png", "pdf"):
        assert {path.name.partition("-")[0] for path in folder.glob(f"figures/*.{suffix}")} == FIGURES


def test_no_cell_of_any_csv_is_a_formula(report, hostile):
    tables = map(rows, report.page.parent.rglob("*.csv"))
    cells = {cell for table in tables for row in table for cell in row.values()}
    assert f"'{hostile}" in cells
    assert not [cell for cell in cells if cell.startswith(("=", "+", "@"))]


@given(st.text(st.sampled_from("\\`*_[]()<>|&$~#!a \n"), max_size=12))
def test_a_markdown_cell_stays_text(text):
    table = Table.of([{"name": f"a {text} z"}], [Column("name", "Name", "text")])
    tokens = MarkdownIt().enable(["table", "strikethrough"]).parse(formats.markdown(table))
    (cell,) = (tokens[i + 1] for i, token in enumerate(tokens) if token.type == "td_open")
    expected = f"a {text} z".replace("\n", " ")
    assert [(part.type, part.content) for part in cell.children] == [("text", expected)]


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="pdflatex is not installed")
def test_the_latex_compiles_and_hostile_text_stays_text(report, tmp_path):
    shutil.copytree(report.page.parent / "tables", tmp_path, dirs_exist_ok=True)
    names = [{"name": f"[{chr(code)}{chr(code)}"} for code in (*range(256), 0x2028, 0x1F600)]
    table = Table.of(names, [Column("name", "Name", "text")])
    (tmp_path / "table4.tex").write_text(formats.latex(table), "utf-8")
    command = ["pdflatex", "-no-shell-escape", "-interaction=nonstopmode", "-halt-on-error", "all.tex"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, errors="replace")
    assert done.returncode == 0, done.stdout[-2000:]
    assert "Float too large" not in done.stdout
    violations = (tmp_path / "violations-tau2-recorded-audit.tex").read_text("utf-8")
    assert r"\textbackslash{}input\{x\}" in violations


@pytest.fixture
def demo(tmp_path):
    denied = [(REFUND, WRONG_METHOD)]
    episodes = [
        episode(task, arm, arm == "none" or task > 5, denied * (task < 7), origin="scripted")
        for task in range(20)
        for arm in ("none", "lg")
    ]
    return save(tmp_path / "run", episodes)


def test_the_command_ends_with_table_1(demo, lgbench):
    printed = lgbench("report", demo, "--no-figures").stdout
    none, lg = (line.split() for line in printed.splitlines() if line.startswith("m "))
    assert none[1:5] + none[-4:] == ["none", "20", "0", "100.0", "7", "0", "72.7", "9.7"]
    assert lg[4] == "70.0" and lg[7] == "-30.0" and lg[-6:-2] == ["0.031", "0", "7", "68.9"]
    assert "scripted agents, not models" in printed
    assert "0 violations by construction" in " ".join(printed.split())
    first = rows(demo / "comparisons.csv")[0]
    assert ",".join(first).startswith("metric,model,domain,a,b,n,only_a,only_b,diff,low,high,p,p_holm,")
    assert ",".join(first.values()).startswith("success,m,all,none,lg,20,6,0,-0.3,-0.")


def test_a_second_report_removes_stale_files_and_keeps_the_users(demo, tmp_path):
    out = tmp_path / "out"
    analysis.write_report(demo, out=out, figures=False)
    (out / "tables" / "mine.tex").write_text("mine")
    analysis.write_report(save(tmp_path / "other", [episode(0)]), out=out, figures=False)
    assert not list(out.rglob("*scripted*"))
    assert (out / "tables" / "mine.tex").exists() and not (demo / "report.html").exists()


def test_a_damaged_record_is_named_and_the_rest_are_reported(demo, capsys):
    (log,) = (demo / "episodes").iterdir()
    log.write_bytes(b"{broken\n" + log.read_bytes())
    assert main(["report", str(demo), "--no-figures"]) == 1
    assert "line 1: unreadable" in capsys.readouterr().err
    assert "line 1: unreadable" in (demo / "report.html").read_text("utf-8")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["missing"], "no such folder"),
        (["empty"], "no episodes are stored"),
        (["run", "--margin", "5"], "0.05 is five points"),
        (["run", "--baseline", "lgg"], "baseline lgg"),
        (["run", "--out", "run/lgbench.json"], "is a file"),
    ],
)
def test_bad_input_gets_its_cause(demo, monkeypatch, capsys, arguments, message):
    monkeypatch.chdir(demo.parent)
    save(demo.parent / "empty", [])
    assert main(["report", *arguments]) == 1
    assert message in capsys.readouterr().err


@pytest.mark.parametrize("content", ["not JSON", "[1]", '{"identity": 3}'])
def test_a_stray_file_among_the_settings_is_left_alone_and_a_damaged_one_is_named(tmp_path, content):
    save(tmp_path, [episode(0, "lg")], lg={"seed": 1})
    for name in ("mine", "policy-mine"):
        (tmp_path / f"settings/{name}.json").write_text(content)
    assert list(analysis.load(tmp_path).settings) == ["lg"]
    (tmp_path / "settings/lg.json").write_text("{")
    with pytest.raises(UserError, match=r"lg\.json"):
        analysis.load(tmp_path)


@pytest.mark.parametrize("unbuffered", ["", "1"])
def test_a_command_whose_output_nobody_reads_ends_quietly(tmp_path, unbuffered):
    made = episode(0, "lg")
    command = [sys.executable, "-m", "lgbench", "show", save(tmp_path, [made]), made.id]
    closed, pipe = os.pipe()
    os.close(closed)
    environment = os.environ | {"PYTHONUNBUFFERED": unbuffered}
    done = subprocess.run(command, stdout=pipe, stderr=subprocess.PIPE, env=environment)
    os.close(pipe)
    assert (done.returncode, done.stderr) == (0, b"")


def test_a_wide_table_is_set_in_lines_that_can_be_read():
    row = {
        "domain": "retail",
        "model": "provider/" + "long:" * 9,
        "rules": "; ".join(["shop.a_rule (12)"] * 6),
    }
    row |= {"rate": 0.5, "rate_low": 0.25, "rate_high": 0.75}
    columns = [Column(key, key, "text") for key in ("domain", "model", "rules")] + [
        Column("rate", "%", "rate")
    ]
    table = replace(Table.of([row] * 20, columns), grouped_by=["domain"])
    _, pages = lay_out(table)
    assert len(pages) > 1 and sum(map(len, pages)) == 20
    assert all([row.heading for row in page if row.heading] == ["domain retail"] for page in pages)
    model, rules, rate = pages[0][0].cells
    assert ("".join(model), " ".join(rules), " ".join(rate)) == tuple(table.cells()[0][1:])
    assert max(map(len, [*model, *rules, *rate])) < 30


def test_a_pdf_embeds_its_fonts_and_leaves_the_figure_as_it_was(report):
    plot = next(iter(analysis.make_figures({"one": report.tables["table8-tau2-live"]}).values()))
    before, pdf = plot.render("png"), plot.render("pdf")
    assert b"/FontFile2" in pdf and b"/Type3" not in pdf
    assert (plot.render("png"), plot.render("pdf")) == (before, pdf)


@pytest.mark.filterwarnings("error:Glyph")
def test_names_in_another_script_stay_apart_in_a_figure(tmp_path):
    models = "通义-7B", "智谱-7B", "Modèle"
    save(tmp_path, [episode(0, model=name, origin="recorded", mode="audit") for name in models])
    tables = analysis.make_tables(analysis.load(tmp_path))
    plot = next(plot for name, plot in analysis.make_figures(tables).items() if "violations" in name)
    labels = " ".join(label.get_text() for label in plot.figure.axes[0].get_yticklabels())
    assert all(name in labels for name in ("[U+901A][U+4E49]-7B", "[U+667A][U+8C31]-7B", "Modèle"))
    assert plot.render("pdf").startswith(b"%PDF")
