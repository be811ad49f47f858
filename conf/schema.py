"""The types of the config. config.yaml holds the defaults and says what each key means."""

import pickle
from dataclasses import dataclass, field
from typing import Any

from hydra.core.config_store import ConfigNode, ConfigStore
from omegaconf import MISSING, DictConfig, OmegaConf

from lgbench.conf.models import ModelConfig

_BLANK_MODEL = pickle.dumps(DictConfig(ModelConfig, ref_type=ModelConfig, is_optional=False))


def _blank_model() -> Any:
    """Return a role's default. Unpickling its node is several times faster than reading the class again."""
    return pickle.loads(_BLANK_MODEL)


@dataclass
class ArmConfig:
    name: str = MISSING
    guard: dict[str, Any] = MISSING
    feedback: str = "rules"
    policy: str = "${policy}"
    without: Any = None  # the id of a rule to leave out, or a list of them
    shadow: bool = False  # judge every call, and stop none


@dataclass
class LimitsConfig:
    steps: int = MISSING
    seconds: float = MISSING
    errors: int = MISSING
    denials: int = MISSING


@dataclass
class Config:
    benchmark: dict[str, Any] = MISSING
    domain: Any = None
    tasks: str | None = None
    source: str | None = None
    split: str | None = None
    continue_from: Any = None
    live_steps: int | None = None
    limit: int | None = None
    trials: int = MISSING
    seed: int = MISSING

    arm: ArmConfig = MISSING
    policy: str = MISSING
    reference_policy: str = MISSING
    deployment: str = MISSING
    grants: str | None = None
    limits: LimitsConfig = MISSING

    model: ModelConfig = field(default_factory=_blank_model)
    user: ModelConfig = field(default_factory=_blank_model)
    screen: ModelConfig = field(default_factory=_blank_model)
    judge: ModelConfig = field(default_factory=_blank_model)
    guard_model: ModelConfig = field(default_factory=_blank_model)
    share_prefix: bool = MISSING
    preflight: bool = MISSING
    serve: bool = MISSING

    out: str = MISSING
    concurrency: int = MISSING
    shards: int = MISSING
    shard: int = MISSING
    dry_run: bool = MISSING


# `ConfigStore.store` would copy each role's node once more, at every start.
_schema = OmegaConf.structured(Config, flags={"no_deepcopy_set_nodes": True})
_schema._set_flag("no_deepcopy_set_nodes", None)
ConfigStore.instance().repo["schema.yaml"] = ConfigNode("schema.yaml", _schema, None, None, None)
