"""Puts the compiled engine and its libraries in the wheel, so that installing it needs no Lean."""

import json
import re
import shutil
import subprocess
import sys
import sysconfig
import tempfile
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

# Every Linux has these, and they must be the system's own.
_SYSTEM = re.compile(r"lib(c|m|dl|rt|pthread|util)\.so")


def _licences(prefix: Path, libraries: Iterable[str]) -> Iterator[tuple[str, Path]]:
    """Yield the name and the path of each licence text of Lean, and of the conda packages of these files."""
    yield from ((f"lean/{path.name}", path) for path in prefix.glob("LICENSE*"))
    wanted = {f"lib/{name}" for name in libraries}
    for record in (json.loads(path.read_bytes()) for path in prefix.glob("conda-meta/*.json")):
        if wanted.intersection(record["files"]):
            own = [prefix / name for name in record["files"] if name.startswith("share/licenses/")]
            own += Path(record["extracted_package_dir"]).glob("info/licenses/*")
            yield from ((f"{record['name']}/{path.name}", path) for path in own if path.is_file())


class EngineHook(BuildHookInterface[Any]):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        self._folder = Path(tempfile.mkdtemp())
        if version == "editable" or sys.platform != "linux":
            return
        sys.path.insert(0, str(Path(self.root, "src")))
        from lgbench.guards.engine import build, toolchain

        engine = build.executable()
        linked = subprocess.run(["ldd", engine], capture_output=True, text=True, check=True).stdout
        libraries = {
            name: path for name, path in re.findall(r"(\S+) => (.+) \(0x", linked) if not _SYSTEM.match(name)
        }
        for name, path in {"engine": engine, **libraries}.items():
            copy = shutil.copy(path, self._folder / name)
            subprocess.run(["patchelf", "--set-rpath", "$ORIGIN", copy], check=True)
            build_data["force_include"][str(copy)] = f"lgbench/guards/engine/bin/{name}"
        for name, licence in _licences(toolchain.binaries().parent, libraries):
            build_data["force_include"][str(licence)] = f"lgbench/guards/engine/bin/licenses/{name}"
        build_data["pure_python"] = False
        build_data["tag"] = "py3-none-" + re.sub(r"[-.]", "_", sysconfig.get_platform())

    def finalize(self, version: str, build_data: dict[str, Any], artifact_path: str) -> None:
        shutil.rmtree(self._folder)
