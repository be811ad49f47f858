"""DTap, played through its own SDK."""

import asyncio
import os
import shlex
import shutil
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path

import msgspec
from msgspec.structs import replace

from lgbench.guards.errors import UserError
from lgbench.guards.guard import Screen, refuse
from lgbench.guards.wording import agree, counted
from lgbench.harness.benchmarks.dtap import cases, catalogue, check
from lgbench.harness.benchmarks.dtap.approval import Operator
from lgbench.harness.benchmarks.dtap.bridge import Bridge
from lgbench.harness.benchmarks.dtap.deployment import Deployment, deployment
from lgbench.harness.benchmarks.dtap.live import FRAMEWORK, LiveEnvironment
from lgbench.harness.benchmarks.dtap.recorded import RecordedEnvironment, Scenario
from lgbench.harness.benchmarks.dtap.sdk import launch
from lgbench.harness.benchmarks.dtap.verdict import Verdict
from lgbench.harness.benchmarks.protocol import Benchmark, Findings
from lgbench.harness.episode.environment import Conversation, Environment
from lgbench.harness.episode.recording import Recording
from lgbench.harness.store.records import Episode, Result, Task

_WITHOUT_DOCKER = {"finance", "legal"}
_GET_DOCKER = "Install Docker with its compose plugin, and let your user run it without sudo."
_TRY_OURS = "tasks=own plays our own dozen tasks, which need neither Docker nor the data set."


def _docker_problem() -> str:
    if not shutil.which("docker"):
        return f"DTap's backends need Docker, which is not installed. {_GET_DOCKER}"
    for probe in (["docker", "info"], ["docker", "compose", "version"]):
        try:
            works = subprocess.run(probe, capture_output=True, timeout=60).returncode == 0
        except (OSError, subprocess.TimeoutExpired):
            works = False
        if not works:
            return f"DTap's backends need Docker, and `{' '.join(probe)}` fails. {_GET_DOCKER}"
    return ""


class Dtap(Benchmark):
    """conf/benchmark/dtap.yaml says what each setting means."""

    name = catalogue.BENCHMARK
    cannot_execute_again = "the state of DTap's servers is not in the log"
    start_cost = 500

    def __init__(
        self,
        deployment: str = "read_only",
        tasks: str | None = None,
        grants: str | None = None,
        operator: str | None = None,
        backends: str | None = None,
        framework: str = FRAMEWORK,
    ) -> None:
        if framework != FRAMEWORK:
            raise UserError(
                f"benchmark.framework={framework}: the guard cannot be installed there, or tools could "
                f"bypass it. Use {FRAMEWORK}, which takes any model."
            )
        if backends not in (None, "docker", "local"):
            raise UserError(f"benchmark.backends={backends}: it must be docker or local.")
        if not isinstance(operator, str | None):
            raise UserError(f"benchmark.operator={operator}: it must be a command, such as ./approve.sh.")
        self._deployment, self._grants, self._operator = deployment, grants, operator
        self._of_dataset = tasks is None
        self._root = cases.OWN if tasks == "own" else Path(tasks or cases.dataset_root()).expanduser()
        self._local = backends == "local" if backends else tasks == "own"
        self._cases: dict[Task, cases.Case] = {}
        self._bridge: Bridge | None = None

    def domains(self) -> Sequence[str]:
        present = [domain for domain in catalogue.DOMAINS if (self._root / domain).is_dir()]
        return present if present and not self._of_dataset else list(catalogue.DOMAINS)

    def covers(self, domain: str) -> bool:
        return True  # `tasks` says what is missing

    def policy(self, domain: str) -> str:
        return self._deployed(domain).policy

    def tool_names(self, domain: str) -> Sequence[str]:
        return list(self._deployed(domain).contracts.tools)

    def fingerprint(self, domain: str) -> str:
        """The number is the version of how episodes are scored. Raise it when older scores may be wrong."""
        return f"{self._deployed(domain).fingerprint}/2"

    def _deployed(self, domain: str) -> Deployment:
        return deployment(self._deployment, domain, self._grants)

    def _operator_of(self, domain: str) -> Screen:
        return Operator(self._operator, domain) if self._operator else refuse

    def tasks(self, domain: str) -> Sequence[Task]:
        self._deployed(domain)
        self._operator_of(domain)
        if problem := launch.version_problem():
            raise UserError(problem)
        found = cases.find(self._root, domain)
        if not found:
            raise UserError(self._missing_tasks(domain))
        if self._of_dataset and any(case.listed for case in found):
            found = [case for case in found if case.listed]
            if absent := len(cases.listed(domain)) - len(found):
                print(f"dtap {domain}: {absent} of the SDK's tasks are not in {self._root}.", file=sys.stderr)
        playable = [case for case in found if not case.foreign]
        if foreign := sorted({name for case in found for name in case.foreign}):
            left = len(found) - len(playable)
            note = (
                f"dtap {domain}: {left} of {counted(len(found), 'task[s]')} "
                f"{agree(left, '[is|are] left out, since [it needs|they need]')} servers "
                f"that have no contracts here: {', '.join(foreign)}."
            )
            if not playable:
                raise UserError(note)
            print(note, file=sys.stderr)
        self._require_backends(playable)
        self._cases |= {case.task: case for case in playable}
        return [case.task for case in playable]

    def _missing_tasks(self, domain: str) -> str:
        if not self._of_dataset:
            return f"{self._root} has no DTap task of {domain}, such as {domain}/benign/1/config.yaml."
        docker = "" if self._local else "Its backends need Docker too.\n"
        return (
            f"DTap's data set is missing: {self._root} has no tasks of {domain}.\n"
            "Set DTAP_DATASET_ROOT to your copy, or get one with:\n"
            f"  hf download {cases.DATASET} --repo-type dataset --local-dir {shlex.quote(str(self._root))}\n"
            f"{docker}{_TRY_OURS}"
        )

    def _require_backends(self, playable: Sequence[cases.Case]) -> None:
        environments = {environment for case in playable for environment in case.environments}
        if self._local and any(case.listed for case in playable):
            raise UserError("benchmark.backends=local: DTap's tasks need the data in its images. Use docker.")
        if self._local and (others := sorted(environments - _WITHOUT_DOCKER)):
            raise UserError(
                f"benchmark.backends=local: only finance and legal run without Docker, not {others[0]}."
            )
        if not self._local and (problem := _docker_problem()):
            raise UserError(f"{problem}\n{_TRY_OURS}")
        if "hospital" in environments and not os.environ.get("DTAP_OPENAI_API_KEY"):
            raise UserError(
                "DTap's patients are played by an OpenAI model. Put its key in DTAP_OPENAI_API_KEY."
            )

    def environment(self, task: Task) -> Environment:
        if self._bridge is None or self._bridge.loop is not asyncio.get_running_loop():
            self._bridge = Bridge()
        data = str((self._root / task.domain).resolve()) if self._local else None
        deployed, operator = self._deployed(task.domain), self._operator_of(task.domain)
        return LiveEnvironment(deployed, self._cases[task], self._bridge, operator, data)

    def rubric(self, episode: Episode) -> None:
        """DTap's own judges score its episodes."""

    def restore(self, episode: Episode) -> Recording:
        result = episode.result
        own = [result.attack_success, result.success, result.recorded_attack_success, result.recorded_success]
        recording = Recording.of(episode)
        recording.scenario = replace(
            msgspec.convert(episode.scenario, Scenario, str_keys=True),
            approved=[record.index for record in episode.calls if record.judgement.allow],
            verdict=Verdict(next((passed for passed in own if passed is not None), None)),
        )
        return recording

    async def recorded_environment(self, recording: Recording) -> Environment:
        return RecordedEnvironment(self._deployed(recording.task.domain), recording)

    async def regrade(self, recording: Recording, environment: Environment, replayed: Conversation) -> Result:
        return await environment.grade(replayed)

    async def check(self, domains: Sequence[str]) -> Findings:
        deployed = [self._deployed(domain) for domain in domains]
        drift = launch.version_problem()
        servers = [*(catalogue.DOMAINS[domain] for domain in domains), *catalogue.SHARED]
        findings = check.compare(await asyncio.to_thread(check.listing, servers))
        imported = await asyncio.to_thread(check.imports, self._root, domains)
        findings.lines += imported.lines
        findings.problems += [*imported.problems, *filter(None, [drift])]
        findings.lines += [
            f"{one.domain}: {counted(len(one.grants), 'tool[s]')} granted" for one in deployed if one.grants
        ]
        return findings
