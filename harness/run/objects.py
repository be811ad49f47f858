"""Checks the values of a composed config, and builds the arm and the benchmark that it describes."""

import inspect
from importlib.resources import files
from pathlib import Path
from typing import Any, get_args

from hydra.utils import instantiate
from omegaconf import DictConfig, OmegaConf

from lgbench.guards.errors import UserError
from lgbench.guards.feedback import Feedback
from lgbench.harness.benchmarks.protocol import Benchmark
from lgbench.harness.episode.arm import Arm
from lgbench.harness.episode.policies import DEFAULT, READINGS
from lgbench.harness.run.config import config_errors, plain
from lgbench.harness.store.reporting import parse_reporting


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
