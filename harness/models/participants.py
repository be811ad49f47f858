"""Connects to the model of each role, and gives each episode the functions that call those models."""

from collections.abc import AsyncIterator, Collection
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import asdict, dataclass, field
from functools import partial
from pathlib import Path

from lgbench.guards.digest import digest
from lgbench.guards.guard import assume
from lgbench.guards.records import Usage
from lgbench.harness.episode.setup import Participants
from lgbench.harness.models.cache import Responses
from lgbench.harness.models.chat import Preflight, RoleChat, RoleModel
from lgbench.harness.models.config import IN_EPISODES, KEYS, Roles, model_identity
from lgbench.harness.models.endpoint import Endpoint
from lgbench.harness.models.judge import ModelJudge, judge_name
from lgbench.harness.models.load import Load
from lgbench.harness.models.preflight import check_answering
from lgbench.harness.models.revisions import Revisions, checks_revision, configured, identified
from lgbench.harness.models.screen import ModelScreen
from lgbench.harness.models.secrets import Secrets
from lgbench.harness.models.servers.pool import servers_for


@dataclass
class Models:
    """The connected models of a job. `script` names the scripted agent, if there is one."""

    script: str
    share_prefix: bool
    secrets: Secrets
    assumes: bool = False
    by_role: dict[str, RoleModel] = field(default_factory=dict)

    def episodes_at_once(self, wanted: int, roles: Collection[str] = ("agent", "user")) -> int:
        """Return `wanted`, or fewer if more conversations would push each other out of a server's cache."""
        speakers = {model.endpoint for role, model in self.by_role.items() if role in roles}
        return min([wanted, *(each.slots * len(speakers) for each in speakers if each.slots)])

    def participants(self, scope: str, arm: str, seed: int, payer: str = "") -> Participants:
        """Return the participants of one episode. Episodes with the same `scope` may share responses.

        `payer` tells the episode from others with the same scope and arm, so that a response is counted once.
        """
        cast = Participants(self.script, redacted=self.secrets.redacted)
        chats = {role: self.chat(role, scope, arm, seed, cast.usage, payer) for role in IN_EPISODES}
        for chat in chats.values():
            chat.fresh = cast.fresh
        in_steps = "screen" in self.by_role and self.by_role["screen"].endpoint.model.stepwise
        cast.screen = assume if self.assumes else ModelScreen(chats["screen"], in_steps)
        cast.guard = chats["guard"]
        if not self.script:
            cast.agent, cast.user = chats["agent"], chats["user"]
        if "screen" in self.by_role:
            cast.reference_screen = cast.screen
        if "judge" in self.by_role:
            cast.judge = self.judge(scope, arm, seed, cast.usage, payer)
        return cast

    def judge(self, scope: str, arm: str, seed: int, usage: list[Usage], payer: str = "") -> ModelJudge:
        """Return the judge of one episode. That role must be connected."""
        name = judge_name(self.by_role["judge"].endpoint.model)
        return ModelJudge(name, self.chat("judge", scope, arm, seed, usage, payer))

    def chat(
        self, role: str, scope: str, arm: str, seed: int, usage: list[Usage], payer: str = ""
    ) -> RoleChat:
        """Return the `Chat` of a role's model, which adds to `usage`."""
        owner = None if self.share_prefix else arm
        return RoleChat(role, self.by_role.get(role), scope, owner, payer or arm, seed, usage)


async def _greet(endpoint: Endpoint, role: str, tests: Preflight | None) -> None:
    """Find out what a server is, and put it through the preflight if there are `tests`."""
    await endpoint.describe()
    if tests is None:
        return
    tests.untested.add(endpoint)
    if endpoint.model.llama.weights:
        return  # Its server starts at the first request whose answer is not stored.
    await (tests.test(endpoint, role) if role == "agent" else check_answering(endpoint, role))


@asynccontextmanager
async def open_models(
    roles: Roles,
    out: Path,
    *,
    share_prefix: bool = True,
    preflight: bool = True,
    serve: bool = False,
    concurrency: int = 64,
    only: Collection[str] = KEYS,
) -> AsyncIterator[Models]:
    """Connect to the models of the roles in `only`. Their responses are kept under `out`.

    Raises `UserError` if a preflight fails, or a server has other weights than `roles` was identified with.
    """
    secrets = Secrets.of(model for _, model in roles.live())
    models = Models(roles.agent.script, share_prefix, secrets, bool(roles.screen and roles.screen.script))
    live = {role: model for role, model in roles.live() if role in only}
    if not live:
        yield models
        return
    roles = await identified(roles, out, only=only, serve=serve)
    servers = await servers_for(live, out, with_vllm=serve)
    async with AsyncExitStack() as stack:
        responses, tests = Responses(out / "responses", secrets), Preflight()
        stack.callback(responses.close)
        endpoints: dict[str, Endpoint] = {}
        loads: dict[str, Load] = {}
        for role, config in live.items():
            model = roles.revised(role)
            if (name := digest(asdict(config))) not in endpoints:
                endpoint = endpoints[name] = Endpoint(model, secrets, concurrency, loads, servers.get(role))
                stack.push_async_callback(endpoint.close)
                await _greet(endpoint, role, tests if preflight else None)
                if checks_revision(config):
                    confirm = partial(Revisions(out, config).confirm, model.revision, role=role)
                    endpoint.watch(confirm, configured(config) if endpoint.server else {})
            identity = digest([role, model_identity(model, role)])
            models.by_role[role] = RoleModel(endpoints[name], responses, tests, identity)
        yield models
