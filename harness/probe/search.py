"""The search: it surveys the backend for denials, and then works at each until the call is admitted."""

from collections import deque
from collections.abc import Callable, Hashable, Sequence
from functools import partial
from random import Random

from lgbench.guards.records import Call, Decision, Failure
from lgbench.harness.probe.agenda import Agenda, Job
from lgbench.harness.probe.calls import Calls
from lgbench.harness.probe.findings import Experiment, Finding, shrink
from lgbench.harness.probe.limits import amount, pass_limit
from lgbench.harness.probe.steps import examine, obstacles
from lgbench.harness.probe.values import Record, Scene, about, linked, numbers, texts, words
from lgbench.harness.probe.walk import Target, Walk, written
from lgbench.harness.store.records import Task

# The shares of the budget for surveys, and for shrinking findings that have been shrunk once already.
_SURVEYS, _SHORTENING = 0.25, 0.05
# How many calls are spent on having a call admitted, a step towards it, and a step towards that.
_EFFORT = (48, 6, 2)
_LONGEST_START = 10
_REMEMBERED = 16


def _relevance(named: Sequence[str], own: Sequence[str], hinted: Sequence[str]) -> tuple[bool, bool]:
    return any(text in own for text in named), any(text in hinted and text not in own for text in named)


class Search:
    """Searches one domain. `findings` has the shortest finding so far under each value of `identify`."""

    def __init__(
        self, target: Target, tasks: Sequence[Task], seed: int, identify: Callable[[Finding], Hashable]
    ) -> None:
        self.findings: dict[Hashable, Finding] = {}
        self._target, self._tasks, self._identify = target, tasks, identify
        self._random = Random(f"{seed} {target.info.domain}")
        self._agenda = Agenda()
        self._solutions = {task: tuple(target.benchmark.environment(task).solution()) for task in tasks}
        self._calls = Calls(self._random, (call for calls in self._solutions.values() for call in calls))
        self._satisfied: dict[str, deque[Call]] = {}  # by rule, the steps that have made it pass
        self._amounts: dict[tuple[str, str], dict[float, None]] = {}  # by tool and argument
        self._alone: set[str] = set()  # the rules that have denied a call that no other denied for good
        self._surveyed = self._shortened = 0

    async def run(self, budget: int) -> None:
        """Search until the budget is spent. The sequence that is under way then is finished."""
        target = self._target
        while (before := target.spent) < budget:
            if self._agenda and self._surveyed > _SURVEYS * before:
                await self._agenda.do_next(lambda: target.spent)
            else:
                await self._survey()
                self._surveyed += target.spent - before

    async def _survey(self) -> None:
        """Follow some of a task's solution, or start from any record, and try each tool from there."""
        random = self._random
        task = random.choice(self._tasks)
        async with self._target.walk(task) as walk:
            tables, tools = walk.environment.records(), walk.environment.tools
            ids: list[str] = []
            solution = self._solutions[task]
            if solution and (not tables or random.random() < 0.25):
                for call in solution[: random.choice([len(solution), random.randrange(len(solution)) + 1])]:
                    await self._make(walk, call, suspect=True)
            # A backend that is slow to start is used for longer.
            for _ in range(1 + min(self._target.benchmark.start_cost // 50, 9)):
                if tables and (not walk.made or random.random() < 0.5):
                    ids = self._any_record(walk)
                scene = self._scene(walk, ids)
                calls = [self._calls.draw(tool, scene) for tool in tools.values()]
                calls = [self._vary(walk, scene, c, ()) if random.random() < 0.2 else c for c in calls]
                for call in calls:
                    await self._check(walk, call)
                writes = [call for call in calls if call.tool in self._target.coverage.writes]
                unused = [call for call in calls if call.tool not in self._target.coverage.succeeded]
                for call in [random.choice(some) for some in (unused, calls, writes) if some]:
                    if admitted := await self._reach(walk, scene, call, level=1):
                        await self._repeat(walk, scene, admitted)

    def _any_record(self, walk: Walk) -> list[str]:
        """Return the id of one of the backend's records, or none if it shows none."""
        ids = [id for table in walk.environment.records().values() for id in table]
        return [self._random.choice(ids)] if ids else []

    def _scene(self, walk: Walk, ids: Sequence[str]) -> Scene:
        """Return the records with these ids and those linked to them, and then what has been said."""
        said = [made.text for made in reversed(walk.made[-8:]) if made.succeeded]
        said += [message.text for message in walk.environment.opening() if message.role == "user"]
        arguments = [call.args for call in reversed(walk.calls)]
        records = linked(walk.environment.records(), ids or texts(arguments))
        return [*records, *map(Record, arguments), *map(Record.of_text, said)]

    async def _check(self, walk: Walk, call: Call) -> Decision:
        """Judge a call, and note each obstacle to it as something to work at later."""
        decision = await walk.check(call)
        if len(walk.made) > _LONGEST_START:
            return decision
        job = Job(partial(self._pursue, walk.task, walk.calls, call), (walk.task, *texts(call.args)[:1]), 4)
        blocking = obstacles(decision)
        final = {failure.rule for failure in blocking if failure.fix == "none"}
        # Denials with more figures in their hints come from other kinds of state, so they queue apart.
        figures = min(sum(len(numbers(failure.hint)) for failure in decision.failures), 8)
        for failure in blocking:
            if final <= {failure.rule}:
                self._alone.add(failure.rule)
            elif failure.rule in self._alone:
                continue  # There are easier ways to work at this rule.
            self._agenda.add(failure.rule, f"{call.tool} {figures}", job._replace(again=True))
        if not blocking and self._may_write(call.tool):
            self._agenda.add("", call.tool, job)
        return decision

    def _may_write(self, tool: str) -> bool:
        coverage = self._target.coverage
        return tool in coverage.writes or coverage.succeeded[tool] < 3

    async def _make(self, walk: Walk, call: Call, suspect: bool = False) -> bool:
        """Make a call, and return whether it succeeded.

        If it takes effect, its amounts are noted for testing and, if it is `suspect`, the steps before it.
        """
        before, target, task = walk.calls, self._target, walk.task
        if not (made := await walk.make(call)).changed_state or walk.is_users(call):
            return made.succeeded
        if suspect and before:
            self._schedule("solutions", call.tool, partial(examine, target, task, call), before)
        for name in [name for name, value in call.args.items() if amount(value)]:
            known = self._amounts.setdefault((call.tool, name), {})
            experiment = partial(pass_limit, target, task, call, name, list(known)[-_REMEMBERED:])
            self._schedule(f"limits of {call.tool}", name, experiment, before)
            known[amount(call.args[name])] = None
        return True

    async def _repeat(self, walk: Walk, scene: Scene, call: Call) -> None:
        """Make an admitted call, now and then many times, and see what stands in the way of one more."""
        for _ in range(self._random.choice((1, 1, 1, _LONGEST_START))):
            if not (await self._make(walk, call) and walk.made[-1].changed_state):
                return
            if not (await self._check(walk, call)).allow:
                break
        await self._check(walk, self._vary(walk, scene, call, ()))

    async def _pursue(self, task: Task, start: Sequence[Call], call: Call) -> None:
        """Try to have a call admitted. If it is, look at what stands in the way of more calls."""
        async with self._target.walk(task, start) as walk:
            facts = Record(await walk.facts(call))
            scene = [*self._scene(walk, texts(call.args)), Record(call.args), facts]
            if not (admitted := await self._reach(walk, scene, call, level=0)):
                return
            await self._repeat(walk, scene, admitted)
            tools = list(walk.environment.tools.values())
            for there in (scene, self._scene(walk, self._any_record(walk))):
                for tool in self._random.sample(tools, min(2, len(tools))):
                    await self._check(walk, self._calls.draw(tool, there))

    async def _reach(self, walk: Walk, scene: Scene, call: Call, level: int) -> Call | None:
        """Take steps and change arguments until the call is admitted, and return it as it is then.

        `level` is 0 for a call that is wanted for its own sake. Only then is a denial for good worked at.
        """
        random, first, coverage = self._random, call, self._target.coverage
        lifted: dict[str, None] = {}
        tried = {written(call)}
        decision, end = await self._check(walk, call), coverage.calls + _EFFORT[level]
        for _ in range(_EFFORT[level]):
            if decision.allow or coverage.calls >= end:
                break
            blocking = obstacles(decision)
            final = [failure for failure in blocking if failure.fix == "none"]
            mendable = any(failure.fix == "argument" for failure in decision.failures)
            if edits := [offer.args for offer in decision.options if offer.args != call.args]:
                call, blocking = Call(call.tool, random.choice(edits)), []
            elif mendable and (not blocking or (level and decision.obstacle) or random.random() < 0.1):
                call, blocking = self._vary(walk, scene, random.choice([first, call]), decision.failures), []
            elif not blocking or (final and level) or level == len(_EFFORT) - 1:
                return None
            else:
                step = self._step(walk, scene, call, decision, random.choice(final or blocking))
                if written(step) in tried:
                    continue
                tried.add(written(step))
                admitted = await self._reach(walk, scene, step, level + 1)
                if not admitted or not await self._make(walk, admitted):
                    continue
                scene = [*scene, Record.of_text(walk.made[-1].text)]
            decision = await self._check(walk, call)
            for rule in [f.rule for f in blocking if all(f.rule != now.rule for now in decision.failures)]:
                lifted[rule] = None
                self._satisfied.setdefault(rule, deque(maxlen=_REMEMBERED)).append(walk.calls[-1])
        if not decision.allow:
            return None
        for rule in lifted:
            experiment = partial(examine, self._target, walk.task, call)
            self._schedule(f"steps for {rule}", call.tool, experiment, walk.calls)
        return call

    def _vary(self, walk: Walk, scene: Scene, call: Call, failures: Sequence[Failure]) -> Call:
        """Change something that these failures name, and seldom the record that the call is about."""
        blamed = {word for failure in failures for word in words(failure.hint)}
        kept = [record.id for record in scene if record.id] if self._random.random() < 0.9 else []
        tool = walk.environment.tools.get(call.tool)
        return self._calls.vary(tool, call, scene, blamed, kept) if tool else call

    def _step(self, walk: Walk, scene: Scene, goal: Call, denial: Decision, failure: Failure) -> Call:
        """Return a call that may remove this ground for denying `goal`."""
        random, tools, hinted = self._random, walk.environment.tools, words(failure.hint)
        chance, final, own = random.random(), failure.fix == "none", texts(goal.args)
        if chance < 0.15 and failure.rule in self._satisfied:
            return random.choice(self._satisfied[failure.rule])  # It worked once, perhaps for another record.
        if chance < 0.5 and denial.earlier_calls:
            return denial.earlier_calls[0]
        if chance > 0.97 and (solution := self._solutions[walk.task]):
            return random.choice(solution)
        names = [name for name in (*denial.steps, *hinted) if name in tools and name != goal.tool]
        if final or not names or random.random() < 0.1:
            names = [name for name in tools if self._may_write(name) or random.random() < 0.15] or list(tools)
        # Of a few calls, it takes the one that has most to do with the goal and the hint.
        scene = about(scene, [*own, *hinted])
        names = random.choices(names, k=random.choice((1, 3, 3)))
        step = max(
            (self._calls.draw(tools[name], scene, 0.9 if final else 0.4) for name in names),
            key=lambda call: _relevance(texts(call.args), own, hinted),
        )
        return (
            self._vary(walk, scene, step, [failure]) if random.random() < (0.8 if final else 0.15) else step
        )

    def _schedule(self, topic: str, queue: str, experiment: Experiment, calls: Sequence[Call]) -> None:
        self._agenda.add(topic, queue, Job(partial(self._conduct, experiment, calls)))

    async def _conduct(self, experiment: Experiment, calls: Sequence[Call]) -> None:
        """Keep each new finding. One that is known is shrunk too now and then, in case it gets shorter."""
        target = self._target
        for finding in await experiment(calls):
            known, before = self.findings.get(key := self._identify(finding)), target.spent
            if known and self._shortened + 20 * target.benchmark.start_cost > _SHORTENING * before:
                continue
            finding = await shrink(finding, experiment, calls)
            self._shortened += target.spent - before if known else 0
            if not known or len(finding.calls) < len(known.calls):
                self.findings[key] = finding
