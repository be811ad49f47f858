"""Lets one process use several copies of a package, such as the installed one and a fork's checkout."""

import sys
from importlib.util import module_from_spec, spec_from_file_location
from pathlib import Path
from types import ModuleType

# For each package's name: the folder of the copy in `sys.modules`, and the modules of the other copies.
_active: dict[str, Path | None] = {}
_set_aside: dict[tuple[str, Path | None], dict[str, ModuleType]] = {}


def activate(name: str, root: Path | None) -> None:
    """Make `import NAME` give the package in the folder `root`, or with None the installed one.

    The `__init__.py` of a package in a folder is not run.
    """
    if (active := _active.get(name)) == root:
        return
    loaded = [module for module in sys.modules if module.partition(".")[0] == name]
    _set_aside[name, active] = {module: sys.modules.pop(module) for module in loaded}
    if root and (name, root) not in _set_aside:
        spec = spec_from_file_location(name, root / "__init__.py")
        assert spec
        _set_aside[name, root] = {name: module_from_spec(spec)}
    sys.modules.update(_set_aside[name, root])
    _active[name] = root
