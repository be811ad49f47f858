"""Assigns a model to each role (agent, user, screen, judge, guard), and says what identifies it."""

from collections.abc import Iterator, Mapping
from dataclasses import asdict, dataclass, field, replace
from typing import Any, cast
from urllib.parse import urlsplit

from omegaconf import DictConfig, OmegaConf

from lgbench.conf.models import ModelConfig, Sampling
from lgbench.guards.errors import UserError
from lgbench.harness.models import screen
from lgbench.harness.models.secrets import without_credentials
from lgbench.harness.models.servers import llama
from lgbench.harness.store.hidden import shown_address
from lgbench.harness.support.credentials import refuse_credentials

# The config key of each role.
KEYS = {"agent": "model", "user": "user", "screen": "screen", "judge": "judge", "guard": "guard_model"}
IN_EPISODES = ("agent", "user", "screen", "guard")
ASSUME = "assume"
FIRST = "first"  # the revision that adds nothing to an identity
_DEFAULT_KEY = "OPENAI_API_KEY"


@dataclass(frozen=True)
class Roles:
    """The model of each role, or `None` for a role that has no model.

    `revisions` tell apart, by role, the weights that servers have under one name. `identified` finds them.
    """

    agent: ModelConfig
    user: ModelConfig | None = None
    screen: ModelConfig | None = None
    judge: ModelConfig | None = None
    guard: ModelConfig | None = None
    revisions: Mapping[str, str] = field(default_factory=dict)

    def revised(self, role: str) -> ModelConfig:
        """Return a role's model with its revision filled in. A role with no model counts as the agent's."""
        role = role if getattr(self, role) else "agent"
        model: ModelConfig = getattr(self, role)
        return replace(model, revision=model.revision or self.revisions.get(role, ""))

    def live(self) -> Iterator[tuple[str, ModelConfig]]:
        """Yield each role that is played by a real model and not a script, with that model."""
        for role in KEYS:
            if (model := getattr(self, role)) and not model.script:
                yield role, model


def missing_role_error(role: str) -> UserError:
    key = KEYS[role]
    return UserError(
        f"No model has the role `{role}`. It defaults to the agent's only if that is one live model, since a "
        f"sweep must hold it fixed. Add {key}=CONFIG, or {key}.name=NAME {key}.api_base=URL."
    )


def _check_address(key: str, address: str) -> None:
    try:
        url = urlsplit(address)
        valid = url.scheme in ("http", "https") and url.hostname and url.port != 0
    except ValueError:
        valid = False
    if not valid:
        raise UserError(
            f"{key}.api_base={shown_address(address)}: give the server's address, as http://HOST:PORT/v1."
        )


def model_of(cfg: DictConfig, key: str, agent: ModelConfig | None = None) -> ModelConfig | None:
    """Return the validated model under `key`, if any. One with only a name uses the server of `agent`."""
    if OmegaConf.is_missing(cfg, key):
        return None
    model = cast(ModelConfig, OmegaConf.to_object(cfg[key]))
    if missing := [f"{key}.{name}=..." for name in model.needs if not getattr(model, name, None)]:
        raise UserError(f"The config of `{key}` is not complete. Add {' '.join(missing)}")
    if model == ModelConfig():
        return None
    if not model.name:
        raise UserError(f"{key} has settings but no model. Add {key}=CONFIG or {key}.name=NAME.")
    if model.script == ASSUME and key != "screen":
        raise UserError(f"{key}=assume: only the screen can assume. Give a model.")
    if model.script == ASSUME:
        return model
    if agent and model.script:
        raise UserError(f"{key}={model.name}: only the agent can be a script. Give a model, or leave it out.")
    if model.llama.weights:
        llama.check(model, key)
    elif agent and not (model.provider or model.api_base):
        model = replace(model, provider=agent.provider, api_base=agent.api_base)
        model = replace(model, key_env=model.key_env or agent.key_env, headers=agent.headers | model.headers)
    refuse_credentials(f"{key}.api_base={model.api_base}")
    refuse_credentials(f"{key}={OmegaConf.to_container(cfg[key])}")
    if model.api_base or not (model.script or model.provider or model.llama.weights):
        _check_address(key, model.api_base)
    if model.key_env and not (model.key_env.isidentifier() and model.key_env.isupper()):
        raise UserError(f"{key}.key_env must be the name of an environment variable, in capitals.")
    if model.timeout <= 0 or model.retries < 0 or model.backoff < 0:
        raise UserError(f"{key}.timeout must be above 0, and {key}.retries and {key}.backoff not below 0.")
    if min(model.prompt_price, model.completion_price) < 0:
        raise UserError(f"{key}.prompt_price and {key}.completion_price must not be below 0.")
    return model


def _with_keys(given: dict[str, ModelConfig]) -> dict[str, ModelConfig]:
    """Give OPENAI_API_KEY to one server: the one that names it, else OpenAI's, else the first endpoint."""

    def server(model: ModelConfig) -> str:
        return urlsplit(model.api_base).netloc

    eligible = {
        role: model
        for role, model in given.items()
        if not (model.script or model.key_env or model.llama.weights) and model.provider in ("", "openai")
    }
    claims = [server(model) for model in given.values() if model.key_env == _DEFAULT_KEY]
    candidates = sorted(map(server, eligible.values()), key=bool)
    owners = [*claims, *(name for name in candidates if not name)] or candidates[:1]
    return given | {
        role: replace(model, key_env=_DEFAULT_KEY)
        for role, model in eligible.items()
        if server(model) in owners
    }


def roles(cfg: DictConfig, several_agents: bool = False) -> Roles:
    """Resolve the roles. The user defaults to the agent, unless that varies, and the others to the user."""
    agent = model_of(cfg, "model")
    if agent is None:
        raise UserError("There is no agent. Add model=CONFIG.")
    others = {role: model_of(cfg, key, agent) for role, key in KEYS.items() if role != "agent"}
    given = _with_keys({"agent": agent} | {role: model for role, model in others.items() if model})
    default = given.get("user") or (None if several_agents or agent.script else given["agent"])
    return Roles(given["agent"], **{role: given.get(role, default) for role in others}, revisions={})


def sampling_of(model: ModelConfig, role: str) -> Sampling:
    return cast(Sampling, getattr(model.sampling, role))


def model_identity(model: ModelConfig, role: str) -> dict[str, Any]:
    """Return the settings that affect a model's answers. Its address and keys do not, and may change."""
    sampling = {key: value for key, value in asdict(sampling_of(model, role)).items() if value is not None}
    server = {"llama": llama.identity(model.llama)} if model.llama.weights else {"vllm": model.vllm.flags}
    found = without_credentials(
        {"name": model.name, "provider": model.provider, "sampling": sampling} | server
    )
    headers = without_credentials(model.headers, among_headers=True)
    optional = {"headers": headers, "revision": "" if model.revision == FIRST else model.revision}
    return found | {key: value for key, value in optional.items() if value}


def identity(given: Roles) -> dict[str, Any]:
    """Return the model settings that affect an episode. The judge changes no conversation, and is left out.

    A role with no model counts as the agent's, so a model's episodes are the same alone and in a sweep.
    """
    models = {role: given.revised(role) for role in IN_EPISODES}
    identities = {role: model.script or model_identity(model, role) for role, model in models.items()}
    reader = models["screen"]
    return identities | ({} if reader.script else {"screen_prompt": screen.version(reader.stepwise)})
