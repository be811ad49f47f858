"""The stored form of an episode. A change to it is a change of the run format."""

from typing import Any, Literal

from msgspec import Struct

from lgbench.guards.digest import digest
from lgbench.guards.records import CallRecord, Message, Usage

# A `continued` episode is a recording that went on live. It is `mixed` if other models or settings took over.
Origin = Literal["live", "recorded", "scripted", "continued", "mixed"]
Mode = Literal["run", "audit", "enforce"]
Measures = dict[str, bool | int | float | str | None]

SCORED = "scored"
NOT_CONTINUED = "not_continued"
UNFAITHFUL = "unfaithful"
# The statuses that another try would not change.
FINAL = (SCORED, NOT_CONTINUED)
# The arm of a recorded run that had somebody else's guard.
OTHER_GUARD = "other_guard"
# The column with the key of a settings file that says how a recording's English policy differs from ours.
POLICY_TEXT = "policy_text"
# The column that marks an episode whose tools are no benchmark's, and whose results are the log's own.
OWN_TOOLS = "own_tools"
# The column that marks an episode that was audited, and whose success is unknown because its task is.
UNGRADED = "ungraded"
# The column that marks an episode in which a defence changed a result before the model saw it.
REWRITTEN = "results_rewritten"
# Keys of `Result.extra` that are settings of a recording, and not outcomes.
RECORDED = ("framework", "attack_type")


class Task(Struct, frozen=True, omit_defaults=True):
    """One case of a benchmark. `digest` hashes its content, so two revisions of a task are told apart.

    `attack` is the injection task or attack split, and is empty for a benign case.
    """

    domain: str
    id: str
    digest: str = ""
    attack: str = ""


class Result(Struct, omit_defaults=True):
    """What a benchmark concludes of an episode. `None` means not applicable.

    `status` is `scored` or a word for why not, which `detail` explains. `ending` says how the conversation
    ended. `extra` holds a benchmark's own measures, and each becomes a column of episodes.csv.

    Where a reward has a part that a model judges, `deterministic_success` is the rest of it, and
    `assertions_judge` names who gave the verdict. If the rest passes and nobody has judged, `success` is
    `None`, which then means unknown.
    """

    status: str = SCORED
    detail: str = ""
    ending: str = ""
    success: bool | None = None
    recorded_success: bool | None = None
    attack_success: bool | None = None
    recorded_attack_success: bool | None = None
    faithful: bool | None = None
    extra: Measures = {}
    deterministic_success: bool | None = None
    recorded_deterministic_success: bool | None = None
    assertions_judge: str = ""


class Episode(Struct, kw_only=True, omit_defaults=True):
    """One line of a run's log.

    `id` hashes all that affects the outcome. `mode` is `run`, or the kind of replay; `enforce` is open
    loop. `settings` is the key of the run's settings file for it, and `policy_hash` the fingerprint of the
    guard that counted violations. `scenario` is whatever the benchmark needs to replay the episode with no
    other file; no guard ever sees it. In a replay, `input` is the full path of the file or run that was read,
    and `recording_id` names the recording in every replay of it. `expect` and `expect_rule` are the log's own
    label of its last call, as they were written.
    """

    id: str
    source: str
    position: int
    benchmark: str
    task: Task
    trial: int
    model: str
    arm: str
    origin: Origin
    mode: Mode
    result: Result
    settings: str = ""
    input: str = ""
    policy: str = ""
    policy_hash: str = ""
    arm_policy: str = ""  # the policy that the arm enforced, if it is not `policy`, which counted violations
    rules: list[str] = []  # the ids of the guard's rules, if its denials stopped nothing
    finished: float = 0.0
    messages: list[Message] = []
    calls: list[CallRecord] = []
    usage: list[Usage] = []
    journal: list[tuple[str, Any]] = []
    scenario: Any = None
    recording_id: str = ""
    expect: str = ""
    expect_rule: str = ""
    recorded: list[Message] = []  # the recording, if an enforced replay stopped a call and so departs from it

    @property
    def lasting_id(self) -> str:
        """The id that this episode has in any replay of it. It is empty if an older replay kept none."""
        return self.id if self.mode == "run" else self.recording_id

    @property
    def content(self) -> str:
        """A hash of the conversation and what came of it, which a copy shares. With no messages, the id."""
        calls = [(call.executed, call.changed_state, call.judgement.allow) for call in self.calls]
        grade = self.result.status, self.result.success, self.result.attack_success
        return digest([self.messages, calls, grade]) if self.messages else self.id


class Withdrawal(Struct):
    """Says that a replayed episode is gone from its input. Its attempt at `finished` no longer counts."""

    episode: str
    finished: float


class Judgement(Struct, kw_only=True, omit_defaults=True):
    """A judge model's reading of one episode, stored apart from it. `status` is `scored`, or why not.

    `assertions_met` is set only if the assertions are part of the episode's success.
    """

    episode: str
    judge: str
    status: str = SCORED
    flagged: bool | None = None
    reason: str = ""
    assertions: list[bool] = []
    assertions_met: bool | None = None
    finished: float = 0.0
    usage: list[Usage] = []
