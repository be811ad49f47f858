"""Certifying a run: the kernel checks its journals, and its records and tables are held against those."""

import csv
import json
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from guards.engine.certificates import Conversation, Part, Project, Step, conversations
from guards.engine.custom import PolicyFile, is_file
from guards.errors import UserError
from guards.journal import FileJournal
from guards.lg import describe
from guards.records import CallRecord, Decision
from harness.progress import progress_bar
from harness.records import SCORED, Episode
from harness.store import Store

# Starting Lean costs as much as a hundred decisions, and its memory grows with the file.
_DECISIONS_IN_A_FILE = 1000

Claim = tuple[str, str, str, str]


@dataclass
class Certified:
    """`unproved` counts the calls that were decided by no Lean monitor, of which nothing is claimed."""

    folder: Path
    decisions: int = 0
    repairs: int = 0
    unproved: int = 0
    faults: list[str] = field(default_factory=list)


def _proposals(monitor: Conversation) -> dict[int | None, tuple[Step, Step]]:
    """By call, the step that proposed it and the one that gave its verdict."""
    found: dict[int | None, tuple[Step, Step]] = {}
    for step in monitor.steps:
        if step.given[0] == "propose":
            found[step.call] = step, step
        elif step.given[0] == "answer" and step.call in found:
            found[step.call] = found[step.call][0], step
    return found


def _departure(record: CallRecord, decision: Decision, steps: list[tuple[Step, Step]]) -> str | None:
    """How a decision departs from what its monitors were asked and replied, if it does."""
    for proposed, _ in steps:
        tool, args = proposed.given[3:5]
        # Arguments that could not be sent to the engine are journalled as the reason why not.
        if isinstance(args, dict) and (tool, args) != (record.call.tool, record.call.args):
            return "the call in the record is not the call in the journal"
    denials = [verdict for _, verdict in steps if not verdict.allow]
    rules = {
        failure["rule"]
        for verdict in denials
        if verdict.allow is False
        for failure in verdict.reply["failures"]
    }
    grounds = {failure.rule for failure in decision.failures}
    if (decision.allow and denials) or not (decision.allow or grounds):
        return f"the record says {'allow' if decision.allow else 'deny'}, and the journal does not"
    if not rules <= grounds:
        return "the record does not give the rules that the journal does"
    if decision.repair is not None and decision.repair not in [verdict.repair for verdict in denials]:
        return "the repair in the record is not the one in the journal"
    return None


def _hold_records(episode: Episode, monitors: list[Conversation], place: str, found: Certified) -> None:
    proposals = [_proposals(monitor) for monitor in monitors]
    for record in episode.calls:
        if record.actor != "agent" or record.call.malformed is not None:
            continue
        steps = [known[record.index] for known in proposals if record.index in known]
        # The call on which a guard failed has no verdict.
        if episode.result.status != SCORED and record is episode.calls[-1] and not record.executed:
            continue
        if len(steps) < len(monitors):
            found.faults.append(f"{place}, call {record.index}: the journal lacks it")
            continue
        # The auditor is made first.
        sides = (
            [(record.audit, steps[:1]), (record.decision, steps[1:])]
            if record.audit
            else [(record.decision, steps)]
        )
        for decision, own in sides:
            if own and (departure := _departure(record, decision, own)):
                found.faults.append(f"{place}, call {record.index}: {departure}")
        own = sides[-1][1]
        found.unproved += not steps or bool(
            own and not record.decision.allow and all(v.allow for _, v in own)
        )


def _claim(episode: str, call: object, verdict: str, repair: Any) -> Claim:
    return episode, str(call), verdict, json.dumps(repair, sort_keys=True)


def _hold_table(path: Path, logged: set[Claim]) -> Iterator[str]:
    """The rows of calls.csv whose verdict or repair is not the log's."""
    csv.field_size_limit(2**31 - 1)
    with path.open(encoding="utf-8-sig", newline="") as file:
        rows = csv.DictReader(file)
        try:
            for row in rows:
                claim = _claim(
                    row["episode"], row["call"], row["verdict"], json.loads(row["repair"] or "null")
                )
                if claim not in logged:
                    yield (
                        f"{path}, line {rows.line_num}: episode {row['position']} of {row['source']}, "
                        f"call {row['call']} has a verdict or a repair that the log does not"
                    )
        except (KeyError, ValueError, csv.Error) as error:
            yield f"{path}, line {rows.line_num}: not a row as lgbench wrote it ({error!r})"


def _of_run(store: Store, found: Certified, own: PolicyFile | None) -> Iterator[tuple[str, Conversation]]:
    logged: set[Claim] = set()
    with store:
        for episode in store.episodes():
            place = (
                f"{episode.source}: episode {episode.position} (task {episode.task.id}, arm {episode.arm})"
            )
            if is_file(episode.policy) and not own:
                raise UserError(f"{place} was decided by a policy file. Add --policy {episode.policy}")
            try:
                monitors = conversations(episode.journal)
                _hold_records(episode, monitors, place, found)
            except (UserError, LookupError, TypeError, ValueError) as error:
                found.faults.append(f"{place}: damaged ({error})")
                monitors = []
            for record in episode.calls:
                verdict = "allow" if record.decision.allow else "deny"
                logged.add(_claim(episode.id, record.index, verdict, record.decision.repair))
            yield from ((place, monitor) for monitor in monitors)
    found.faults += store.problems()
    if (table := store.folder / "calls.csv").exists():
        found.faults += _hold_table(table, logged)


def certify(path: Path, policy: Path | None = None, jobs: int = 1) -> Certified:
    """Certify a run's folder, or a journal file. `policy` is the Lean file that decided, if one did."""
    own = PolicyFile.read(policy) if policy else None
    own_name = describe(str(policy)).name if policy else None
    if path.is_file():
        found = Certified(path.with_name(f"{path.stem}-certificates"))
        with closing(FileJournal(path)) as journal:
            monitors = iter([(str(path), monitor) for monitor in conversations(journal.entries)])
    else:
        found = Certified(path / "certificates")
        monitors = _of_run(Store(path), found, own)
    with (
        closing(Project(found.folder, own)) as project,
        ThreadPoolExecutor(jobs) as pool,
        progress_bar() as progress,
    ):
        bar = progress.add_task("Checking", total=None)
        checks: list[tuple[Future[list[str]], int]] = []

        def submit(part: Part) -> None:
            file = project.write(len(checks), part.lines)
            checks.append((pool.submit(list, project.check(file, part.places)), part.decisions))
            found.decisions += part.decisions
            found.repairs += part.repairs

        try:
            part = Part(own_name)
            for number, (place, monitor) in enumerate(monitors):
                part.add(f"conversation_{number}", place, monitor)
                if part.decisions >= _DECISIONS_IN_A_FILE:
                    submit(part)
                    part = Part(own_name)
            if part.places:
                submit(part)
            for check, decisions in checks:
                found.faults += check.result()
                progress.update(bar, total=found.decisions, advance=decisions)
        finally:
            pool.shutdown(cancel_futures=True)
    return found
