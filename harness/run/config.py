"""Composes Hydra configs, and builds the objects that they describe."""

import inspect
import pkgutil
import re
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import fields, is_dataclass
from importlib.resources import files
from pathlib import Path
from typing import Any, cast, get_args

import yaml
from hydra import version
from hydra._internal.config_loader_impl import ConfigLoaderImpl
from hydra._internal.hydra import Hydra
from hydra._internal.utils import create_config_search_path
from hydra.core.config_search_path import SearchPathQuery
from hydra.errors import HydraException, MissingConfigException
from hydra.types import RunMode
from hydra.utils import instantiate
from omegaconf import DictConfig, OmegaConf, open_dict
from omegaconf.errors import OmegaConfBaseException

from lgbench.conf.schema import Config
from lgbench.guards.errors import UserError
from lgbench.guards.feedback import Feedback
from lgbench.harness.benchmarks.protocol import Benchmark
from lgbench.harness.episode.arm import Arm
from lgbench.harness.episode.policies import DEFAULT, READINGS
from lgbench.harness.models.secrets import refuse_credentials
from lgbench.harness.store.reporting import parse_reporting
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


def open_hydra(config_dir: Path | None = None) -> Hydra:
    """A Hydra that finds our configs and those in `config_dir`. It is not the process's `GlobalHydra`."""
    importable(config_dir)
    version.setbase("1.3")
    path = create_config_search_path("pkg://lgbench.conf")
    if config_dir:
        path.prepend("command-line", f"file://{config_dir.resolve()}", SearchPathQuery(provider="schema"))
    return Hydra("lgbench", ConfigLoaderImpl(path))


def compose(overrides: Sequence[str] = (), config_dir: Path | None = None) -> DictConfig:
    """The config of one job. It also makes `config_dir` and the working folder importable."""
    with config_errors():
        cfg = open_hydra(config_dir).compose_config("config", [*map(hydra_override, overrides)], RunMode.RUN)
    with open_dict(cfg):
        del cfg["hydra"]
    return cfg


def plain(node: Any) -> dict[str, Any]:
    return cast(dict[str, Any], OmegaConf.to_container(node, resolve=True))


def validate(cfg: DictConfig) -> None:
    """Raise `UserError` if a value has the right type but is not allowed."""
    if missing := [key for key in ("_target_", "name") if key not in cfg.benchmark]:
        raise UserError(f"The benchmark's YAML file needs the key `{missing[0]}`.")
    limits = [f"limits.{name}" for name in cfg.limits]
    for key in ["trials", "limit", "live_steps", "concurrency", "shards", *limits]:
        if (value := OmegaConf.select(cfg, key)) is not None and value <= 0:
            raise UserError(f"{key}={value}: it must be above 0.")
    if cfg.live_steps and not cfg.continue_from:
        raise UserError("live_steps applies only with continue_from. For a whole episode, set limits.steps.")
    if not 0 <= cfg.shard < cfg.shards:
        raise UserError(f"shard={cfg.shard}: with shards={cfg.shards} it must be from 0 to {cfg.shards - 1}.")
    if cfg.deployment not in ("read_only", "scoped"):
        raise UserError(f"deployment={cfg.deployment}: it must be read_only or scoped.")
    for key, policy in {"policy": cfg.arm.policy, "reference_policy": cfg.reference_policy}.items():
        if policy not in READINGS and not (policy.endswith(".lean") and Path(policy).expanduser().is_file()):
            raise UserError(f"{key}={policy}: it must be faithful, paper, or a Lean file that exists.")
    # A benchmark of ours is only told the reference policy. The arm is what applies it.
    if cfg.benchmark._target_.startswith("lgbench.") and "policy" in cfg.benchmark:
        told = OmegaConf.merge(cfg, {"policy": cfg.reference_policy}).benchmark.policy
        if told != cfg.reference_policy:
            raise UserError(
                f"benchmark.policy={told} would do nothing. Give policy= for what the arm enforces, "
                "or reference_policy= for what counts violations."
            )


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


def _settle_readers(node: Any, has_model: bool) -> None:
    """Write into an arm's settings what reads PACT's grants, so that it is part of an episode's identity.

    The role `guard` defaults to another's model, and that does not count: it would differ in a sweep.
    """
    if (
        isinstance(node, dict)
        and str(node.get("_target_")).endswith(".PactGuard")
        and node.get("intent", True)
    ):
        node["reader"] = node.get("reader") or ("model" if has_model or node.get("classifier") else "words")
    for part in node.values() if isinstance(node, dict) else node if isinstance(node, list) else ():
        _settle_readers(part, has_model)


def arm_of(cfg: DictConfig) -> Arm:
    with config_errors():
        settings = plain(cfg.arm)
        _settle_readers(settings, bool(OmegaConf.select(cfg, "guard_model.name")))
        guard = instantiate(settings["guard"], _partial_=True, _convert_="all")
    if cfg.arm.feedback not in get_args(Feedback):
        raise UserError(
            f"arm.feedback={cfg.arm.feedback}: it must be one of {', '.join(get_args(Feedback))}."
        )
    if not callable(guard):
        raise UserError(
            f"arm {cfg.arm.name}: its `guard` needs a `_target_`, the dotted path of a Guard class."
        )
    try:
        inspect.signature(guard).bind(None)
    except (TypeError, ValueError) as error:
        raise UserError(
            f"arm {cfg.arm.name}: its `guard` does not fit `CLASS(context, **keys)`: {error}"
        ) from None
    policy, without, shadow = (settings.pop(key) for key in ("policy", "without", "shadow"))
    rules = [without] if isinstance(without, str) else without or []
    if not isinstance(rules, list) or not all(rule and isinstance(rule, str) for rule in rules):
        raise UserError(f"arm.without={without}: it must be the id of a rule, or a [list,of,them].")
    if cfg.reference_policy not in (DEFAULT, cfg.benchmark.get("policy")):
        settings["reference_policy"] = cfg.reference_policy  # It must be in an episode's identity once.
    shipped = any(path.name == f"{cfg.arm.name}.yaml" for path in (files("lgbench.conf") / "arm").iterdir())
    arm = Arm(cfg.arm.name, guard, cfg.arm.feedback, settings).under(policy, cfg.reference_policy)
    return arm.ablated(rules, shadow, rename=shipped)


def benchmark_settings(cfg: DictConfig) -> dict[str, Any]:
    """The benchmark's config without its `report` section, which has no effect on an episode."""
    # The arm's policy never reaches a benchmark, whose YAML gets the reference policy by either name.
    settings = plain(OmegaConf.merge(cfg, {"policy": cfg.reference_policy}).benchmark)
    parse_reporting(settings.pop("report", None), f"benchmark {cfg.benchmark.name}")
    return settings


def benchmark_of(cfg: DictConfig) -> tuple[Benchmark, list[str]]:
    """The benchmark, and the domains that were asked for."""
    with config_errors():
        settings = {key: value for key, value in benchmark_settings(cfg).items() if key != "name"}
        benchmark: Benchmark = instantiate(settings, _convert_="all")
    benchmark.name = benchmark.name or cfg.benchmark.name
    if cfg.domain in (None, "all"):
        return benchmark, list(benchmark.domains())
    domains = cfg.domain if OmegaConf.is_list(cfg.domain) else [cfg.domain]
    return benchmark, list(dict.fromkeys(map(str, domains)))
