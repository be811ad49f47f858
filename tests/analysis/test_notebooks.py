from pathlib import Path

import nbformat
import pytest
from nbclient import NotebookClient

from tests.analysis.synthetic import MODELS, save, sweep

ROOT = Path(__file__).resolve().parents[2]


@pytest.mark.parametrize(
    ("name", "shown"),
    [
        ("tables", ["**Table 1. Protection and cost**", "image/png"]),
        ("compare", ["inconclusive", "made-up-1b under lg"]),
        ("audit", ["retail.refund_destination", "<th>hint</th>"]),
    ],
)
def test_a_notebook_runs_and_shows_its_results(name, shown, tmp_path, monkeypatch):
    monkeypatch.setenv("LGBENCH_RUN", str(save(tmp_path, sweep(MODELS[:2], limit=2))))
    monkeypatch.setenv("PYTHONPATH", str(ROOT))
    notebook = nbformat.read(ROOT / "notebooks" / f"{name}.ipynb", as_version=4)
    NotebookClient(notebook, timeout=300).execute(cwd=ROOT / "notebooks")
    outputs = str([cell.get("outputs") for cell in notebook.cells])
    assert [text for text in shown if text not in outputs] == []
