import gzip
import json
import shutil
import tarfile
import tracemalloc
from pathlib import Path

import pytest

from lgbench.harness.benchmarks.plugins import Plugins
from lgbench.harness.recordings.finder import Finder
from lgbench.harness.replay.replayer import Request, replay
from lgbench.harness.support import jsonstream
from tests.harness.benchmarks.logs.support import READ, REFUND, chat, save
from tests.harness.benchmarks.support import rows

LINES = [chat(READ), chat(READ, REFUND), chat(READ)]


def test_a_copy_is_read_once_however_it_was_saved_and_whoever_reads_it(tmp_path):
    text = save(tmp_path / "a.jsonl", *LINES).read_text("utf-8")
    (tmp_path / "a.jsonl.gz").write_bytes(gzip.compress(text.encode()))
    (tmp_path / "b copy.jsonl").write_text(text.replace("\n", "\n\n"), "utf-16", newline="\r\n")
    with tarfile.open(tmp_path / "c.tgz", "w:gz") as archive:
        archive.add(tmp_path / "a.jsonl", "inside.ndjson")
    save(tmp_path / "d.jsonl", *LINES[:2])
    for workers in (1, 2, 3):
        passed = []
        finders = [
            Finder(Path(), Plugins(), pytest.fail, each, workers, passed.append) for each in range(workers)
        ]
        found = sorted(Path(f.source).name for finder in finders for f in finder.find([tmp_path]))
        assert (found, len(passed)) == (["a.jsonl"] * 3 + ["d.jsonl"] * 2, 3)


def test_what_is_passed_over_or_lost_is_named(tmp_path):
    folder = tmp_path / "logs"
    folder.mkdir()
    good = json.dumps(chat(READ))
    (folder / "a.jsonl").write_text(f"{good}\n{good[:90]}\n{json.dumps(chat(REFUND))}\n{good[:50]}")
    (folder / "more.zip").write_bytes(b"PK")
    (folder / ".hidden").touch()
    summary = replay(Request([folder], tmp_path / "out"))
    assert len(rows(tmp_path / "out")) == 2
    passed, damaged = summary.file_notes()
    assert "more.zip" in passed and "line 2" in damaged and "1 later" in damaged

    shutil.copytree(tmp_path / "out", tmp_path / "copy")
    assert not replay(Request([tmp_path / "out", tmp_path / "copy"], tmp_path / "once")).skipped
    assert len(rows(tmp_path / "once")) == 2
    (log,) = (tmp_path / "copy" / "episodes").iterdir()
    log.write_bytes(log.read_bytes()[:-9])
    (lost,) = replay(Request([tmp_path / "copy"], tmp_path / "again")).skipped
    assert "1 episode of episodes.csv is gone" in lost


def test_many_bad_episodes_and_files_make_one_summary_each(tmp_path):
    orphans = ({"id": n, "messages": [{"role": "tool", "content": "ok"}]} for n in range(300))
    save(tmp_path / "orphans.jsonl", *orphans)
    for number in range(50):
        (tmp_path / f"{number}.json").write_text(f"[{number}")
    summary = replay(Request([tmp_path], tmp_path / "out"))
    assert (summary.failed, len(summary.skipped)) == (300, 50)
    assert (len(summary.notes), len(summary.file_notes())) == (3, 3)
    assert summary.notes[0].startswith("300 episodes") and "follows no call" in summary.notes[1]


@pytest.mark.parametrize("name", ["log.jsonl", "log.json"])
def test_ten_times_the_input_is_found_in_the_same_memory(tmp_path, monkeypatch, name):
    monkeypatch.setattr(jsonstream, "WINDOW", 1 << 16)
    plugins, peaks = Plugins(), []
    for size in (1, 60, 600):
        lines = [chat((*READ[:2], f"{n} " * 2000)) for n in range(size)]
        path = save(tmp_path / name, *(lines if name.endswith("l") else [{"conversations": lines}]))
        tracemalloc.start()
        assert sum(1 for _ in Finder(Path(), plugins, pytest.fail).find([path])) == size
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[2] < 1.5 * peaks[1]
