"""Composes Hydra configs. It imports little, so that a mistake in one is reported at once."""

import copy
import pkgutil
import re
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import fields, is_dataclass
from pathlib import Path
from typing import Any, Self, cast

import yaml
from hydra import version
from hydra._internal.config_loader_impl import ConfigLoaderImpl
from hydra._internal.config_repository import ConfigRepository
from hydra._internal.hydra import Hydra
from hydra._internal.utils import create_config_search_path
from hydra.core.config_search_path import SearchPathQuery
from hydra.errors import HydraException, MissingConfigException
from hydra.types import RunMode
from omegaconf import DictConfig, OmegaConf, open_dict
from omegaconf.errors import OmegaConfBaseException

from lgbench.conf.schema import Config
from lgbench.guards.errors import UserError
from lgbench.harness.support.credentials import refuse_credentials
from lgbench.harness.support.extras import require
from lgbench.harness.support.imports import importable

_ROLES = ("user", "screen", "judge", "guard_model")
# The keys that act only through a benchmark's YAML file.
_FOR_BENCHMARKS = {"tasks", "deployment", "grants", "source", "split"}
_LAUNCHERS = {"ray": ("ray", "ray"), "submitit": ("submitit", "slurm")}


def _quoted(text: str) -> str:
    return "'" + re.sub(r"(\\*)('|$)", lambda m: m[1] * 2 + (m[2] and "\\'"), text) + "'"


def hydra_override(override: str) -> str:
    """Put an override into Hydra's grammar. Users type `user=NAME` for a model, and paths unquoted."""
    refuse_credentials(override)
    key, _, value = override.partition("=")
    if key in _ROLES:
        return f"model@{override}"
    if key == "hydra/launcher" and (launcher := _LAUNCHERS.get(value.partition("_")[0])):
        require(*launcher)
    is_path = key == "out" or (
        ("/" in value or key in ("tasks", "source", "continue_from")) and Path(value).exists()
    )
    return f"{key}={_quoted(value)}" if is_path and value and value[0] not in "'\"" else override


def _explain_target(target: str) -> None:
    """Raise `UserError` if we know why a `_target_` could not be imported."""
    if target.startswith("__main__."):
        raise UserError(
            f"_target_: {target} is defined in a script or a notebook, which the worker process cannot "
            "import. Move it to a file in the working folder or the config folder, and name it FILE.CLASS."
        )
    with suppress(ImportError, AttributeError, ValueError):
        pkgutil.resolve_name(f"lgbench.{target}")
        raise UserError(f"_target_: {target} needs the prefix `lgbench.`. Write lgbench.{target}")


@contextmanager
def config_errors() -> Iterator[None]:
    """Turn a mistake in a config or an override into a message."""
    try:
        yield
    except (HydraException, OmegaConfBaseException, yaml.YAMLError, UnicodeDecodeError) as error:
        cause: BaseException = error
        while cause.__cause__:
            cause = cause.__cause__
        if isinstance(cause, UserError):
            raise cause from None
        if missing := re.search(r"Error locating target '(.+?)'", str(error)):
            _explain_target(missing[1])
        lines = re.sub(
            r", set env var HYDRA_FULL_ERROR.*|(?s:Config search path:.*)", "", f"{error}\n{cause}"
        ).splitlines()
        if "oc.env" in str(error):  # The variable may hold a key.
            lines = [re.sub(r"Value '.*' of type", "A value of type", line) for line in lines]
        noise = ("object_type=", "reference_type=", "To append to your")
        kept = dict.fromkeys(line for line in lines if line.strip() and not line.strip().startswith(noise))
        hint = ["For a config of your own, give its --config-dir."] * isinstance(
            error, MissingConfigException
        )
        raise UserError("\n".join([*kept, *hint])) from None
    except ValueError as error:
        if not str(error).startswith("Config group override must be"):  # Hydra has no class for this one.
            raise
        raise UserError(
            "A model, an arm or another config is chosen by its name, not by null, a number or a flag. "
            "For the default, leave the key out."
        ) from None


class _Repository(ConfigRepository):
    """Hydra copies its repository for each config, with every schema in it, and changes only the list."""

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        clone = copy.copy(self)
        clone.sources = list(self.sources)
        return clone


def open_hydra(config_dir: Path | None = None) -> Hydra:
    """A Hydra that finds our configs and those in `config_dir`. It is not the process's `GlobalHydra`."""
    importable(config_dir)
    version.setbase("1.3")
    path = create_config_search_path("pkg://lgbench.conf")
    if config_dir:
        path.prepend("command-line", f"file://{config_dir.resolve()}", SearchPathQuery(provider="schema"))
    loader = ConfigLoaderImpl(path)
    loader.repository = _Repository(path)
    return Hydra("lgbench", loader)


def compose(overrides: Sequence[str] = (), config_dir: Path | None = None) -> DictConfig:
    """The config of one job. It also makes `config_dir` and the working folder importable."""
    with config_errors():
        cfg = open_hydra(config_dir).compose_config("config", [*map(hydra_override, overrides)], RunMode.RUN)
    with open_dict(cfg):
        del cfg["hydra"]
    return cfg


def plain(node: Any) -> dict[str, Any]:
    return cast(dict[str, Any], OmegaConf.to_container(node, resolve=True))


def _unknown_keys(node: Any, kind: Any, prefix: str = "") -> Iterator[str]:
    """Yield the keys that `+KEY=VALUE` or a YAML file added, and that the schema lacks."""
    if is_dataclass(kind) and isinstance(node, dict):
        types = {field.name: field.type for field in fields(kind)}
        for key, value in node.items():
            yield from (
                _unknown_keys(value, types[key], f"{prefix}{key}.") if key in types else [f"{prefix}{key}"]
            )


def refuse_unused(cfgs: Sequence[DictConfig], given: Collection[str]) -> None:
    """Raise `UserError` for a key that would have no effect on any of these jobs."""
    nodes = [OmegaConf.to_container(cfg) for cfg in cfgs]
    referred = set(re.findall(r"\$\{([\w.]+)", str(nodes)))
    for key in sorted({key for node in nodes for key in _unknown_keys(node, Config)}):
        if not any(f"{name}.".startswith(f"{key}.") for name in referred):
            raise UserError(
                f"{key}: there is no such key, so it would do nothing. `--cfg job` lists the keys."
            )
    for key in sorted(_FOR_BENCHMARKS.intersection(given) - referred):
        raise UserError(f"{key}: the benchmark {cfgs[0].benchmark.get('name')} does not use this key.")
