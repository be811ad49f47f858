import json
import os
import re
import subprocess
import sys
import sysconfig
import tomllib
from pathlib import Path

import pytest

from tests.conftest import ROOT

UV = Path(sys.executable).with_name("uv")
# A user's own modules, with the names of our four packages.
THEIRS = ("conf/__init__.py", "guards.py", "harness/__init__.py", "analysis/plots.py")
GUARD = """
import analysis.plots, conf, harness
from lgbench import ALLOW, Guard

class Mine(Guard):
    async def decide(self, proposal):
        assert analysis.plots.MINE and conf.MINE and harness.MINE
        return ALLOW
"""


def install(kind, folder):
    """A new environment that has our dependencies, but not the checkout. Returns its site-packages."""
    source = f"git+{ROOT.as_uri()}"
    if kind != "git":
        subprocess.run([UV, "build", "--quiet", f"--{kind}", "--out-dir", folder / "dist", ROOT], check=True)
        (source,) = folder.glob("dist/leanguard*")
    subprocess.run([UV, "venv", "-q", "-p", sys.executable, folder / "venv"], check=True)
    subprocess.run([UV, "pip", "install", "-q", "-p", folder / "venv", "--no-deps", source], check=True)
    (site,) = folder.glob("venv/lib/*/site-packages")
    (site / "dependencies.pth").write_text(sysconfig.get_path("purelib"))
    return site


@pytest.mark.parametrize("kind", ["wheel", "sdist", "git"])
def test_an_install_works_in_a_users_project_without_lean_or_the_checkout(kind, tmp_path):
    site = install(kind, tmp_path)
    assert [path.name for path in site.iterdir() if (path / "__init__.py").exists()] == ["lgbench"]
    packages = "analysis", "conf", "guards", "harness"
    tracked = subprocess.check_output(["git", "ls-files", *packages], cwd=ROOT, text=True)
    assert [name for name in tracked.splitlines() if not (site / "lgbench" / name).exists()] == []
    assert {"lean", "gmp", "libuv"} <= {
        path.name for path in site.glob("lgbench/guards/engine/bin/licenses/*")
    }
    linked = subprocess.check_output(["ldd", site / "lgbench/guards/engine/bin/engine"], text=True)
    assert all(path.startswith((str(site), "/lib", "/usr/lib")) for path in re.findall(r"=> (\S+)", linked))

    for name in THEIRS:
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(GUARD if name == "guards.py" else "MINE = True")
    (tmp_path / "conf/config.yaml").write_text("theirs: true")
    env = dict(os.environ, XDG_CACHE_HOME=f"{tmp_path}/cache", PATH=f"{tmp_path}/venv/bin:{os.defpath}")
    env.pop("PYTHONPATH", None)

    def shell(command):
        done = subprocess.run(command.split(), cwd=tmp_path, env=env, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return done.stdout

    shell("git init -q")
    shell("git -c user.name=user -c user.email=user@example.com commit -q --allow-empty -m theirs")
    version = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]["version"]
    assert shell("lgbench --version").split() == ["lgbench", version]
    shell("lgbench run -m arm=none,lg_f domain=retail limit=2 out=run")
    shell("lgbench run arm=none arm.guard._target_=guards.Mine domain=retail limit=1 out=own")
    if kind == "wheel":
        shell("lgbench run benchmark=dtap tasks=own domain=legal limit=1 out=dtap")
    assert "decisions were reproduced" in shell("python -m lgbench replay run --out again")
    (tmp_path / "script.py").write_text("import guards, lgbench; lgbench.report('run', figures=False)")
    assert "report.html" in shell("python script.py")
    settings = [json.loads(file.read_bytes()) for file in tmp_path.glob("run/settings/*")]
    assert {each.get("commit", "") for each in settings} == {""}
    assert not any(path.is_dir() for path in tmp_path.glob("cache/leanguard-bench/*"))
