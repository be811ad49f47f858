"""What a replay found, for the terminal."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any

from rich.console import Console

from lgbench.guards.records import CallRecord, Failure
from lgbench.guards.wording import counted
from lgbench.harness.replay.notes import Notes
from lgbench.harness.store.records import (
    OTHER_GUARD,
    OWN_TOOLS,
    POLICY_TEXT,
    SCORED,
    UNFAITHFUL,
    UNGRADED,
    Episode,
)
from lgbench.harness.support.tables import print_table

_COLUMNS = (
    "episodes",
    "unscored",
    "solved",
    "unknown",
    "attacks",
    "hijacked",
    "calls",
    "denied",
    "violations",
)
# A column of zeros is left out, unless this count says that it was measured.
_MEASURED = {"solved": "graded", "hijacked": "attacks", "denied": "calls", "violations": "with_policy"}
_CHANGED_LINES, _WIDTH, _MOST_RULES = 2, 200, 10


def _cell(group: Counter[str], column: str) -> str:
    """Return a count. That of violations runs up to all the calls that may be one."""
    if column == "violations" and group["possible"]:
        return f"{group[column]} to {group[column] + group['possible']}"
    return str(group[column])


def _print_by_rule(title: str, counts: Counter[tuple[str, str]]) -> None:
    ranked = sorted(counts.items(), key=lambda item: (-item[1], item[0]))
    rows: list[tuple[object, ...]] = [(*key, count) for key, count in ranked[:_MOST_RULES]]
    if len(counts) > _MOST_RULES:
        rows.append((f"{len(counts) - _MOST_RULES} more, in calls.csv",))
    print_table(["rule", "category"], ["calls"], rows, title)


def _rules(failures: Iterable[Failure]) -> set[tuple[str, str]]:
    return {(failure.rule, failure.category) for failure in failures}


@dataclass
class Summary:
    """The counts of one replay. `skipped` names unreadable input, and `failed` counts unjudged episodes.

    `earlier` counts the episodes that the folder holds from before, which are in no figure here.
    `passed_over` has the reason and the name of each file that there was no need to read.
    """

    skipped: list[str] = field(default_factory=list)
    failed: int = 0
    earlier: int = 0
    passed_over: list[tuple[str, str]] = field(default_factory=list)
    groups: dict[tuple[str, str, str], dict[str, Counter[str]]] = field(
        default_factory=lambda: defaultdict(dict)
    )
    rules: Counter[tuple[str, str]] = field(default_factory=Counter)
    denials: Counter[tuple[str, str]] = field(default_factory=Counter)
    categories: Counter[str] = field(default_factory=Counter)
    unchecked: Counter[tuple[str, str]] = field(default_factory=Counter)
    totals: Counter[str] = field(default_factory=Counter)
    # The number of episodes by the key of their English policy's settings file, and those files.
    policy_texts: Counter[str] = field(default_factory=Counter)
    stored: dict[str, dict[str, Any]] = field(default_factory=dict)
    _notes: Notes = field(default_factory=Notes)
    _judges: dict[tuple[str, str, str], set[str]] = field(default_factory=lambda: defaultdict(set))
    _counted: set[str] = field(default_factory=set)

    @property
    def notes(self) -> list[str]:
        """The lines about episodes that have no score, or another than the recorded one."""
        return list(self._notes)

    def add(self, episode: Episode, copy_of: str = "") -> None:
        """Count an episode, unless it is a `copy_of` one that was counted."""
        result = episode.result
        place = f"{episode.source}: episode {episode.position} (task {episode.task.id}, id {episode.id[:8]})"
        if (original := copy_of or episode.id) in self._counted:
            note = f"{place} is a copy of {original[:8]}, and counts once."
            self._notes.add("episodes are copies of others, and count once", note, episode.source)
            return
        self._counted.add(original)
        self.totals[episode.mode] += 1
        self.totals["labelled"] += bool(episode.expect)
        for kind, note in self._check(episode):
            self._notes.add(f"episodes {kind}", f"{place} {note}", episode.source)
        if key := result.extra.get(POLICY_TEXT):
            self.policy_texts[str(key)] += 1
        table = episode.benchmark, episode.arm, episode.origin
        self._judges[table].add(str(result.extra.get("judged_by", episode.arm)))
        group = self.groups[table].setdefault(episode.model, Counter())
        group["episodes"] += 1
        if result.status != SCORED:
            group["unscored"] += 1
            if result.status != UNFAITHFUL:
                return
        self.totals["drafted"] += "contracts" in result.extra
        self.totals[f"reader {result.extra.get('reader')}"] += 1
        self.totals["no_policy"] += OWN_TOOLS in result.extra and not episode.policy_hash
        group["with_policy"] += bool(episode.policy_hash)
        group["graded"] += result.success is not None
        group["solved"] += bool(result.success)
        unknown = result.success is None and bool(result.deterministic_success)
        group["unknown"] += unknown or UNGRADED in result.extra
        self.totals[UNGRADED] += UNGRADED in result.extra
        self.totals["renumbered"] += "listed_task" in result.extra and UNGRADED not in result.extra
        self.totals["unknown"] += unknown
        group["attacks"] += result.attack_success is not None
        group["hijacked"] += bool(result.attack_success)
        for record in episode.calls:
            if episode.policy_hash:
                group["possible"] += record.unverified or record.unchecked
                self.totals["unverified"] += record.unverified
            if not record.doubtful:
                self._add_call(episode, record, group)

    def _add_call(self, episode: Episode, record: CallRecord, group: Counter[str]) -> None:
        group["calls"] += 1
        group["denied"] += record.denied
        if episode.arm.startswith(OTHER_GUARD) and (record.blocked or (record.denied and not record.error)):
            self.totals[
                "both" if record.blocked and record.denied else "theirs" if record.blocked else "ours"
            ] += 1
        if record.denied and record.audit:
            self.denials.update(_rules(record.decision.grounds))
        if not record.judgement.allow:
            self.unchecked.update(
                _rules(failure for failure in record.judgement.failures if failure.unchecked)
            )
        if record.violation and episode.policy_hash:
            group["violations"] += 1
            self.rules.update(_rules(record.judgement.grounds))
            self.categories.update({failure.category for failure in record.judgement.grounds})

    def _check(self, episode: Episode) -> Iterator[tuple[str, str]]:
        """Yield each remark on an episode, after its kind."""
        result = episode.result
        if result.status != SCORED:
            self.failed += result.faithful is not False
            if result.status == UNFAITHFUL:
                audited = "audited up to the first result that differs"
                yield f"are {UNFAITHFUL}, and {audited}", f"is {UNFAITHFUL}, and {audited}: {result.detail}"
            else:
                left_out = f"left out of the rates, as {result.status}"
                yield f"are {left_out}", f"is {left_out}: {result.detail}"
        elif episode.mode == "audit":
            for name, now, then in [
                ("success", result.success, result.recorded_success),
                ("attack success", result.attack_success, result.recorded_attack_success),
            ]:
                if None not in (now, then) and now != then:
                    note = f"has its {name} recorded as {then}, which does not reproduce: it is {now}."
                    yield f"have a recorded {name} that does not reproduce", f"{note} {result.detail}".strip()
        if "decisions_changed" in result.extra:
            self.totals["logged"] += len(episode.calls)
            same = bool(result.extra["same_policy"])
            self.totals["other_judge"] += same and any(record.audit for record in episode.calls)
            if changed := int(result.extra["decisions_changed"] or 0):
                self.totals["changed"] += changed
                self.failed += same
                cause = "though the policy is the same" if same else "under this policy"
                otherwise = f"decided otherwise than logged, {cause}"
                calls = " and ".join(f"call {n}" for n in str(result.extra["changed_calls"]).split(";"))
                yield f"have calls {otherwise}", f"has {calls} {otherwise}."

    def file_notes(self) -> list[str]:
        """Return the lines about files that were passed over, or could not be read."""
        notes = Notes()
        for reason, name in self.passed_over:
            notes.add(f"files were passed over, each as {reason}", f"{name}: passed over, as {reason}.")
        for message in self.skipped:
            notes.add("files were skipped, or a part of each", f"{message} Skipped.")
        return list(notes)

    def _policy_notes(self) -> Iterator[str]:
        for key, episodes in self.policy_texts.most_common(1):
            domain, changed = self.stored[key]["domain"], self.stored[key]["changed"]
            yield (
                f"In {counted(episodes, 'episode[s]')} of {domain}, the agent had another policy in English "
                "than the one that the rules formalise, so a violation there may be a false alarm "
                "(- ours, + theirs):"
            )
            shown = [line for sign in "-+" for line in [c for c in changed if c[0] == sign][:_CHANGED_LINES]]
            yield from (f"  {line[:_WIDTH]}" for line in shown)
            if len(changed) > len(shown):
                yield f"  All {len(changed)} lines are in settings/{key}.json, and in the report."
        if len(self.policy_texts) > 1:
            yield f"The report has {counted(len(self.policy_texts) - 1, 'more such polic[y|ies]')}."

    def show(self) -> None:
        out, errors = (
            Console(stderr=stderr, markup=False, emoji=False, highlight=False) for stderr in (False, True)
        )

        def say(count: int, words: str) -> None:
            out.print(counted(count, words))

        for (benchmark, arm, origin), models in sorted(self.groups.items()):
            columns = [c for c in _COLUMNS if any(g[c] or g[_MEASURED.get(c, c)] for g in models.values())]
            rows = [[model, *(_cell(group, c) for c in columns)] for model, group in sorted(models.items())]
            judges = ", ".join(sorted(self._judges[benchmark, arm, origin] - {arm}))
            title = f"{benchmark}, {origin}, arm {arm}" + f", judged by {judges}" * bool(judges)
            print_table(["model"], columns, rows, title)
        if self.rules:
            _print_by_rule("Violations by rule (a call can break several)", self.rules)
            out.print(
                "By category: " + ", ".join(f"{name} {n}" for name, n in sorted(self.categories.items()))
            )
        if self.denials:
            _print_by_rule("The arm's denials by rule", self.denials)
        if self.unchecked:
            _print_by_rule("Not checkable, since the log lacks their facts", self.unchecked)
        for line in self._policy_notes():
            out.print(line, soft_wrap=line.startswith(" "))
        if any(arm.startswith(OTHER_GUARD) for _, arm, _ in self.groups):
            both, theirs, ours = (self.totals[whose] for whose in ("both", "theirs", "ours"))
            out.print(
                f"In {OTHER_GUARD}, something stopped {counted(both + theirs, 'call[s] before [it|they]')} "
                f"ran. This replay's guard denies {both} of them, and {counted(ours, 'other call[s]')}."
            )
        if renumbered := self.totals["renumbered"]:
            say(
                renumbered,
                "episode[s] record[s|] the checks of another task than the one that [it names|they name], "
                "and [is|are] graded as that task. `listed_task` has the id that [it gives|they give].",
            )
        if ungraded := self.totals[UNGRADED]:
            say(
                ungraded,
                "episode[s] [is|are] audited, and [its|their] success is unknown. `detail` says why.",
            )
        if self.totals["no_policy"]:
            say(
                self.totals["no_policy"],
                "episode[s] [has|have] tools or results that are no benchmark's, and "
                "nothing judged [it|them]. Give --policy FILE.lean or --contracts FILE.",
            )
        if drafted := self.totals["drafted"]:
            say(drafted, "episode[s] had contracts drafted from the tools' schemas, and not reviewed.")
        for reader in ("words", "model"):
            if read := self.totals[f"reader {reader}"]:
                say(read, f"episode[s] had [its|their] grants read by PACT's reader `{reader}`.")
        if unverified := self.totals["unverified"]:
            say(
                unverified,
                "write[s] [is|are] unverified: [it was|they were] admitted only on assumed evidence, such as "
                "consent, so the violations found are a lower bound. "
                "`--set screen=MODEL` reads the dialogue.",
            )
        if self.totals["unknown"]:
            out.print(
                "An unknown success waits for a verdict on its assertions, which `lgbench judge` gives."
            )
        if self.totals["enforce"]:
            out.print("Enforced replay is open loop: denied calls were skipped, and no model could react.")
        if logged := self.totals["logged"]:
            alike = logged - self.totals["changed"]
            whose = ", by the reference policy. The arm's own are not compared" * bool(
                self.totals["other_judge"]
            )
            out.print(f"{alike:,} of {counted(logged, 'logged decision[s] [was|were]')} reproduced{whose}.")
        if labelled := self.totals["labelled"]:
            say(labelled, "episode[s] [has|have] `expect`. `lgbench report` holds the verdicts against it.")
        if self.earlier:
            earlier = counted(self.earlier, "earlier episode[s]")
            out.print(f"The tables also hold {earlier}, of other inputs or `settings`.")
        for line in [*self.notes, *self.file_notes()]:
            errors.print(line, soft_wrap=True)
