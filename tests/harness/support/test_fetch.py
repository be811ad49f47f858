import functools
import gzip
import hashlib
import http.server
import shutil
import tarfile
import threading

import pytest

from lgbench.guards.errors import UserError
from lgbench.harness.cli import main
from lgbench.harness.support.documents import inputs
from lgbench.harness.support.fetch import Source, catalogue, fetch, tree_checksum


@pytest.fixture
def mirror(tmp_path):
    root = tmp_path / "mirror"
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=root)
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield root, f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


def publish(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content)
    return path


def test_a_file_is_kept_only_if_its_checksum_matches(mirror, tmp_path):
    root, url = mirror
    served = publish(root / "o/r/raw/c/a:b [1].json", b"[0]")
    sources = {"x/a.json": Source("o/r", "c", "a:b [1].json", hashlib.sha256(b"[1]").hexdigest())}
    with pytest.raises(UserError, match="does not match"):
        list(fetch(sources, tmp_path / "out", url))
    assert not list((tmp_path / "out/x").iterdir())
    served.write_bytes(b"[1]")
    assert [path.read_bytes() for path in fetch(sources, tmp_path / "out", url)] == [b"[1]"]


def test_a_tree_is_cut_from_the_archive_and_checked(mirror, tmp_path):
    root, url = mirror
    with tarfile.open(publish(root / "o/r/archive/c.tar.gz", b""), "w:gz") as archive:
        for name in ("runs/m/t/a.json", "runs/m/u/a.json", "runs/other/t/a.json"):
            archive.add(publish(tmp_path / "a.json", b"[1]"), f"r-c/{name}")
    with pytest.raises(UserError, match="checksum"):
        list(fetch({"m.tar.gz": Source("o/r", "c", "runs/m", "0", ("t/*.json",))}, tmp_path, url))
    source = Source("o/r", "c", "runs/m", tree_checksum({"runs/m/t/a.json": b"[1]"}), ("t/*.json",))
    (path,) = fetch({"m.tar.gz": source}, tmp_path, url)
    assert [item.source for item in inputs(path)] == [f"{path}/runs/m/t/a.json"]


def test_the_pins_are_those_of_the_data_that_we_measured(data, checkout, mirror, lgbench, tmp_path):
    for name in ("tau2", "agentdojo"):
        shutil.copytree(data / name, tmp_path / name, copy_function=shutil.copyfile)
    shutil.copytree(checkout, tmp_path / "tau2-bench")
    publish(tmp_path / "logs/induced.jsonl", gzip.decompress((data / "logs/induced.jsonl.gz").read_bytes()))
    # The mirror is empty, so any file that failed its checksum would fail the command.
    done = lgbench("fetch", *catalogue(), "--out", tmp_path, "--mirror", mirror[1])
    assert len(done.stdout.splitlines()) == 24


def test_a_folder_appears_whole_and_is_never_overwritten(mirror, tmp_path):
    root, url = mirror
    with tarfile.open(publish(root / "o/r/archive/c.tar.gz", b""), "w:gz") as archive:
        for name in ("src/a/b.py", "src/big.wav"):
            archive.add(publish(tmp_path / "file", b"1"), f"r-c/{name}")
    out = tmp_path / "out"
    with pytest.raises(UserError, match="checksum"):
        list(fetch({"r": Source("o/r", "c", "", "0", ("src/*.py",))}, out, url))
    assert not (out / "r").exists()
    sources = {"r": Source("o/r", "c", "", tree_checksum({"src/a/b.py": b"1"}), ("src/*.py",))}
    assert list(fetch(sources, out, url)) == list(fetch(sources, out, url)) == [out / "r"]
    assert [path.name for path in (out / "r").rglob("*.*")] == ["b.py"]
    edited = publish(out / "r/src/a/b.py", b"mine")
    with pytest.raises(UserError, match="not the pinned version"):
        list(fetch(sources, out, url))
    assert edited.read_bytes() == b"mine"


def test_the_experiments_fetch_what_they_lack(data, checkout, mirror, tmp_path, monkeypatch, capsys):
    root, url = mirror
    for name, source in catalogue()["tau2-tasks"].items():
        publish(root / source.repository / "raw" / source.commit / source.path, (data / name).read_bytes())
    (source,) = catalogue()["tau2-bench"].values()
    archive = root / source.repository / "archive" / f"{source.commit}.tar.gz"
    publish(archive, (data / "checkouts/tau2-bench.tar.xz").read_bytes())
    monkeypatch.chdir(tmp_path)
    paper = ["run", "experiment=paper", "model=reference", "arm=none,lg", "domain=retail", "dry_run=true"]
    assert main(paper) == 1
    errors = capsys.readouterr().err
    assert "lgbench fetch tau2-tasks" in errors and errors.count("Fetching") == 1
    monkeypatch.setenv("LGBENCH_MIRROR", url)
    edited = publish(tmp_path / "data/tau2/tasks-v1.0.1/airline.json", b"mine")
    assert main(paper) == 0
    assert edited.with_name("retail.json").exists() and edited.read_bytes() == b"mine"
    assert main(["run", "experiment=leaderboard", "model=reference", "domain=airline", "dry_run=true"]) == 0
    assert "200 of 200 episodes" in capsys.readouterr().out


@pytest.mark.parametrize(("name", "patterns"), [("a.json", ()), ("a.tar.gz", ("*",))])
def test_a_file_of_the_users_is_never_replaced(mirror, tmp_path, name, patterns):
    root, url = mirror
    with tarfile.open(publish(root / "o/r/archive/c.tar.gz", b""), "w:gz") as archive:
        archive.add(publish(root / "o/r/raw/c/p", b"[1]"), "r-c/p/a")
    with tarfile.open(mine := tmp_path / name, "w:gz"):
        pass
    before = mine.read_bytes()
    checksum = tree_checksum({"p/a": b"[1]"}) if patterns else hashlib.sha256(b"[1]").hexdigest()
    with pytest.raises(UserError, match="not the pinned"):
        list(fetch({name: Source("o/r", "c", "p", checksum, patterns)}, tmp_path, url))
    assert mine.read_bytes() == before
