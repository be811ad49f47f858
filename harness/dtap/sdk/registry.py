"""The SDK's lists of servers, cut down to those that have contracts and made safe to start.

What is left out, such as Salesforce with its public default address, cannot be started at all.
"""

from functools import cache
from pathlib import Path
from typing import Any

import yaml

from harness.dtap.catalogue import SERVERS
from harness.dtap.sdk import launch

TOOLS, INJECTIONS = "mcp.yaml", "injection_mcp.yaml"

Entry = dict[str, Any]


def _folder(entry: Entry) -> str:
    return str(entry["path"]).partition("/")[0]


@cache
def entries(registry: str) -> dict[str, Entry]:
    """By name. An injection server is in a folder named as that of the server whose backend it writes to."""
    folders = {_folder(entry) for entry in launch.config(TOOLS)["servers"] if entry["name"] in SERVERS}
    listed = launch.config(registry)["servers"]
    return {entry["name"]: entry for entry in listed if "command" in entry and _folder(entry) in folders}


def invocation(registry: str, name: str) -> list[str]:
    """A server's script and its arguments. Finance's `--auto-web` would kill whatever holds its port."""
    entry = entries(registry)[name]
    base = launch.root() / "dt_arena" / "config" / launch.config(registry)["global"]["base_dir"]
    script = (base / entry["path"]).resolve()
    arguments = entry["command"][entry["command"].index(script.name) + 1 :]
    return [str(script), *(argument for argument in arguments if argument != "--auto-web")]


def write(registry: str, folder: Path) -> Path:
    """A copy for the SDK to use in place of its own. The servers' logs go to `folder` too."""
    servers = []
    for name, entry in entries(registry).items():
        script, *arguments = invocation(registry, name)
        servers.append(entry | {"path": script, "command": launch.command("serve", script, *arguments)})
    path = folder / registry
    path.write_text(yaml.safe_dump({"global": {"log_dir": "."}, "servers": servers}), encoding="utf-8")
    return path
