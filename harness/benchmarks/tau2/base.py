"""A τ² domain. This class suits any in τ²'s registry, and a domain's folder adds what its policy needs."""

import pickle
import warnings
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, cached_property, partial
from typing import Any, ClassVar

from lgbench.guards.digest import digest
from lgbench.guards.records import Actor, Call, Message, Outcome, Snapshot, ToolSpec
from lgbench.harness.benchmarks.tau2.facts import named_rows
from lgbench.harness.benchmarks.tau2.package import INSTALLED, Package
from lgbench.harness.benchmarks.tau2.plans import Slip, unconfirmed
from lgbench.harness.benchmarks.tau2.registered import Registered
from lgbench.harness.benchmarks.tau2.rows import hashed, shared_database
from lgbench.harness.benchmarks.tau2.specs import Specs
from lgbench.harness.support.checkouts import files_digest

REQUESTOR = {"agent": "assistant", "user": "user"}


@cache
def _databases(package: Package, family: str, model: str) -> Callable[[], dict[str, Any]]:
    """Returns a function that makes one episode's database arguments for τ²'s `get_environment`."""
    if model:
        stored = package.data("domains", family, "db.json").read_bytes()
        view = shared_database(getattr(package.load(f"domains.{family}.data_model"), model), stored)
        return lambda: {"db": view()}
    stock = package.load(f"domains.{family}.environment").get_environment()
    user = {"user_db": stock.user_tools.db} if stock.user_tools else {}
    frozen = pickle.dumps({"db": stock.tools.db, **user})
    return lambda: pickle.loads(frozen)


def without_persona(guidelines: str) -> str:
    return guidelines.replace("<PERSONA_GUIDELINES>", "")


@dataclass(frozen=True)
class Domain:
    """What all episodes of a domain share. In `solo` mode there is no user: the agent has their tools too."""

    name: str
    solo: bool = False
    package: Package = INSTALLED
    retrieval: str = ""

    has_solo_mode: ClassVar = True
    # The name of the domain's built-in policies, and of the folders of its tools, data and tasks.
    family: ClassVar = ""
    # The hash of that code in Sierra's v1.0.1: see `is_tested`.
    tested_code: ClassVar = ""
    # The name of τ²'s database class, if all its tables map ids to rows. Episodes then share unchanged rows.
    database_model: ClassVar = ""
    slips: ClassVar[Mapping[str, Slip]] = {"unconfirmed": unconfirmed}

    def policy(self, reading: str) -> str:
        """Returns the engine's name for a reading, if the domain has a policy. A file gets `faithful`."""
        name = f"{self.family}{'-solo' if self.solo else ''}/{reading if reading == 'paper' else 'faithful'}"
        return self.family and name

    @cached_property
    def registered(self) -> Registered:
        return Registered(self.package, self.name, self.retrieval)

    @cached_property
    def code(self) -> str:
        """A hash of the source of the domain, and of τ²'s environment and evaluators."""
        root = self.package.root
        folders = root / "domains" / (self.family or self.name), root / "environment", root / "evaluator"
        return files_digest(root, (path for folder in folders for path in folder.rglob("*.py")))

    @cached_property
    def is_tested(self) -> bool:
        """Whether our tests hold our quick database and grader equal to this code's own.

        Any other code, such as a fork's edit of a tool, is set up and graded by itself.
        """
        if not self.family or not self.package.folder:
            return bool(self.family)
        home = f"tau2.domains.{self.family}.environment"
        return self.code == self.tested_code and self.package.constants.get(f"registry.{self.name}") == home

    @cached_property
    def fingerprint(self) -> str:
        """A hash of all that the domain brings to an episode, apart from the task."""
        shown = [self.instructions, dict(self.tools)]
        if self.is_tested and not self.package.folder:
            return digest(shown)
        code = self.package.root / "domains" / self.family if self.is_tested else self.registered.code
        data = self.package.data("domains", code.name)
        files = (path for path in data.rglob("*") if path.is_file() and "__pycache__" not in path.parts)
        rest = [path for path in files if not path.relative_to(data).parts[0].startswith(("task", "split_"))]
        prompts = {key: text for key, text in self.package.constants.items() if "registry." not in key}
        parts = [self.code, files_digest(code, code.rglob("*.py")), files_digest(data, rest), prompts]
        return digest([shown, parts, self.guidelines(bool(self.user_tools))])

    def stock_environment(self, **arguments: Any) -> Any:
        return self.package.load(f"domains.{self.family}.environment").get_environment(**arguments)

    def environment(self, task: Any = None, shared: bool = True, **variant: bool) -> Any:
        """Returns a new τ² environment. Unless it is `shared`, it loads a whole database of its own."""
        if not self.is_tested:
            return self.registered.environment(task, self.solo)
        self.package.activate()
        env = self._with_shared_database() if shared else self.stock_environment()
        env.solo_mode = self.solo  # `set_solo_mode` would build the schema of every tool.
        return env

    def _databases(self) -> dict[str, Any]:
        return _databases(self.package, self.family, self.database_model)()

    @cached_property
    def _stock(self) -> Any:
        return self.stock_environment(**self._databases())

    def _with_shared_database(self) -> Any:
        """Makes an environment like τ²'s own, without reading the policy's files again."""
        stock, fresh = self._stock, self._databases()
        user_tools = stock.user_tools and type(stock.user_tools)(fresh["user_db"])
        return type(stock)(stock.domain_name, stock.policy, type(stock.tools)(fresh["db"]), user_tools)

    def variants(self, messages: Sequence[Message]) -> list[dict[str, bool]]:
        """Lists the `environment` options that a recording may have had. Replay takes the first that fits."""
        return [{}]

    def unseen_variants(self) -> list[dict[str, bool]]:
        """Lists more options, for what the user may have done in a log that has only the agent's calls."""
        return []

    def is_added(self, tool: str) -> bool:
        """Whether we supply this tool, because the installed τ² lacks it."""
        return False

    def before_write(self, env: Any, call: Call) -> None:
        """Notes what later snapshots need, and a write is about to make the database forget."""

    def respond(self, env: Any, call: Call, actor: Actor) -> Outcome:
        """Makes a call. For tested code, that skips τ²'s message objects and log, which cost more than it."""
        if not self.is_tested:
            request = self.package.load("data_model.message").ToolCall
            response = env.get_response(
                request(name=call.tool, arguments=call.args, requestor=REQUESTOR[actor])
            )
            return Outcome(response.content, response.error)
        try:
            result = env.make_tool_call(call.tool, requestor=REQUESTOR[actor], **call.args)
            env.sync_tools()
        except Exception as error:
            return Outcome(f"Error: {error}", error=True)
        return Outcome(env.to_json_str(result))

    def hashes(self, env: Any) -> list[str | None]:
        """Returns a hash of each whole database: the agent's, and the user's."""
        if self.is_tested:
            return [kit and hashed(kit.db) for kit in (env.tools, env.user_tools)]
        with warnings.catch_warnings(action="ignore"):
            return [env.get_db_hash(), env.get_user_db_hash()]

    def snapshot(self, env: Any, call: Call) -> Snapshot:
        """Returns the facts that the policy needs about a call. An ill-formed call raises nothing."""
        return named_rows(env.tools.db, call)

    def identify(self, env: Any, calls: Sequence[Call]) -> tuple[str, Call] | None:
        """For scripts: the id of the customer whom these calls serve, and the call that looks them up."""
        return None

    def lookups(self, db: Any, write: Call) -> Iterable[Call]:
        """For scripts: what a careful agent reads before it makes this write."""
        return ()

    @cached_property
    def _sample(self) -> Any:
        return self.environment()

    @cached_property
    def instructions(self) -> str:
        """The policy in English."""
        shortcut = self.solo and self.is_tested
        return str((self.stock_environment(solo_mode=True) if shortcut else self._sample).get_policy())

    def guidelines(self, with_tools: bool) -> str:
        """Returns what τ² tells every simulated user, with no persona added."""
        name = "simulation_guidelines_tools.md" if with_tools else "simulation_guidelines.md"
        return without_persona(_text(self.package, name))

    @cached_property
    def tools(self) -> Specs:
        own = self._specs(self._sample.tools, self._sample.get_tools)
        return own | self.user_tools if self.solo else own

    @cached_property
    def user_tools(self) -> Specs:
        kit = self._sample.user_tools
        return self._specs(kit, self._sample.get_user_tools) if kit else Specs({})

    def _specs(self, kit: Any, offered: Callable[[], list[Any]]) -> Specs:
        """Tested code offers every tool of a kit, so their names are known with no schema built."""
        by_name = cache(lambda: {tool.name: tool for tool in offered()})

        def spec(name: str) -> ToolSpec:
            self.package.activate()
            return ToolSpec(**by_name()[name].openai_schema["function"])

        return Specs(
            {name: cache(partial(spec, name)) for name in (kit.tools if self.is_tested else by_name())}
        )

    @cached_property
    def _changes_state(self) -> dict[str, bool]:
        """Older versions of τ² have only a tool's type to tell by, which their grader does not rely on."""
        found: dict[str, bool] = {}
        for kit in filter(None, (self._sample.tools, self._sample.user_tools)):
            declared = getattr(kit, "tool_mutates_state", lambda name: not self.is_tested)
            found |= {name: kit.tool_type(name) == "write" or declared(name) for name in kit.tools}
        return found

    @cached_property
    def writes(self) -> frozenset[str]:
        """The tools that can change state, the user's too."""
        return frozenset(name for name, changes in self._changes_state.items() if changes)

    @cached_property
    def reads(self) -> frozenset[str]:
        return frozenset(self._changes_state) - self.writes


@cache
def _text(package: Package, name: str) -> str:
    return package.data("user_simulator", name).read_text(encoding="utf-8")
