import Engine.Explain
import Engine.Reuse

/-! # One conversation: the step function that the engine runs, and that `Proofs.Run` speaks of -/

namespace LeanGuard

/-- What came of a call. -/
inductive Status where
  | success | failure | uncertain

def Status.kind : Status → Kind
  | .success => .success
  | .failure => .failure
  | .uncertain => .uncertain

/-- What a host can tell the engine. The inputs from `answer` to `force` are about the latest proposal. -/
inductive Input where
  /-- Decide this call, with no evidence from the dialogue. -/
  | propose (call : Event)
  /-- Decide again, with this evidence. -/
  | answer (evidence : Value)
  | approve (approver : Text)
  | revoke (approver : Text)
  /-- Decide again and, if it is admitted, dispatch. -/
  | reserve
  /-- Dispatch without deciding, as an audit does with a denied call. -/
  | force
  /-- The user is making this call. -/
  | observe (call : Event)
  | settle (id : Nat) (status : Status) (result : Value)

inductive Reply where
  /-- The input needs no verdict. -/
  | noted
  | allow
  /-- Not admitted yet, but it would be with these approvals and favourable answers to these questions. -/
  | ask (approvers questions : List Text)
  | deny (denial : Denial)
  /-- The input is about a proposal or a pending call that does not exist. -/
  | misplaced

structure State where
  monitor : Monitor
  /-- The latest time given. It never runs backwards. -/
  clock : Nat := 0
  proposal : Option Event := none
  /-- The dispatches that await their outcome, newest first. -/
  pending : List Event := []

/-- The most favourable answer to each question of a request's tool. -/
def Policy.favourable (policy : Policy) (e : Event) : List (Text × Value) :=
  ((policy.tool? e.tool).map (·.questions)).getD [] |>.map fun question => (question.key, toValue question.options.head?)

namespace Monitor

/-- The verdict on a request whose evidence is all in. -/
def verdict (monitor : Monitor) (e : Event) : Reply :=
  if monitor.admits e then .allow else .deny (monitor.denial e (monitor.failures e))

/-- Who must approve a request, and which of these answers it needs. -/
def wanted (monitor : Monitor) (e : Event) (answers : List (Text × Value)) : List Text × List Text :=
  let answered (answers : List (Text × Value)) := { e with evidence := .object answers }
  let approvers := needed (monitor.admitsApproved · (answered answers)) monitor.policy.approvers
  (approvers, (needed (monitor.admitsApproved approvers <| answered ·) answers).map (·.1))

/-- The verdict on a new request. Nobody is asked about one that consent and evidence could not save. -/
def firstVerdict (monitor : Monitor) (e : Event) : Reply :=
  if monitor.admits e then .allow else
  let answers := monitor.policy.favourable e
  let hoped := { e with evidence := .object answers }
  let approved := monitor.after (hoped.approvals monitor.policy.approvers)
  if approved.admits hoped then
    let wanted := monitor.wanted e answers
    .ask wanted.1 wanted.2
  else .deny (monitor.denial hoped (approved.failures hoped))

/-- `firstVerdict` as it is compiled. No rule is evaluated again on what it has already read. -/
def firstVerdictReusing (monitor : Monitor) (e : Event) : Reply :=
  let valid := monitor.policy.valid e
  let findings := if valid then monitor.findings e else []
  if valid && authorizes findings then .allow else
  let answers := monitor.policy.favourable e
  let hoped := { e with evidence := .object answers }
  let approved := monitor.after (hoped.approvals monitor.policy.approvers)
  let same := valid && hoped.evidence == e.evidence
  let valid := same || approved.policy.valid hoped
  let findings := if same then approved.findingsSince hoped findings else if valid then approved.findings hoped else []
  if valid && authorizes findings then
    let wanted := monitor.wanted e answers
    .ask wanted.1 wanted.2
  else .deny (monitor.denial hoped (if valid then approved.grounds hoped findings else [approved.policy.invalidity hoped]))

@[csimp] theorem firstVerdict_eq_reusing : @firstVerdict = @firstVerdictReusing := by
  funext monitor e
  have policy (events) : (monitor.after events).policy = monitor.policy := by rw [after_eq]
  simp only [firstVerdict, firstVerdictReusing, admits, failures, policy]
  generalize Value.object (monitor.policy.favourable e) = evidence
  by_cases same : evidence = e.evidence
  · subst same
    cases monitor.policy.valid e <;> simp [findingsSince_eq]
  · cases monitor.policy.valid e <;> cases monitor.policy.valid { e with evidence } <;> simp [same]

end Monitor

/-- A call as a request made at this time. -/
def Event.requestAt (e : Event) (time : Nat) : Event :=
  { e with kind := .request, origin := .guarded, time, started := time, result := .null }

namespace State

def start (policy : Policy) : State := { monitor := .start policy }

/-- The request that an input is about. -/
def request (state : State) : Input → Option Event
  | .propose call | .observe call => some (state.monitor.policy.locate (call.requestAt state.clock))
  | .answer evidence => state.proposal.map fun e => { e with evidence }.requestAt state.clock
  | .approve _ | .revoke _ | .reserve | .force => state.proposal.map (·.requestAt state.clock)
  | .settle .. => none

/-- What a step leads to. `event` is what it added to the history. -/
structure Next where
  state : State
  reply : Reply := .noted
  event : Option Event := none

def add (state : State) (e : Event) (reply : Reply := .noted) : Next :=
  { state := { state with monitor := state.monitor.record e }, reply, event := some e }

def dispatch (state : State) (request : Event) (origin : Origin) (reply : Reply := .noted) : Next :=
  let e := { request with kind := .dispatch, origin }
  { state with pending := e :: state.pending }.add e reply

def tick (state : State) (time : Nat) : State := { state with clock := max state.clock time }

def handle (state : State) (input : Input) : Next :=
  match input, state.request input with
  | .propose _, some e | .answer _, some e =>
    { state := { state with proposal := some e }
      reply := if input matches .propose _ then state.monitor.firstVerdict e else state.monitor.verdict e }
  | .approve approver, some e => state.add { e with kind := .approval, approver }
  | .revoke approver, some e => state.add { e with kind := .revocation, approver }
  | .reserve, some e =>
    if state.monitor.admits e then { state with proposal := none }.dispatch e .guarded .allow
    else { state, reply := state.monitor.verdict e }
  | .force, some e => { state with proposal := none }.dispatch e .audit
  | .observe _, some e => state.dispatch e .user
  | .settle id status result, _ =>
    match state.pending.find? (·.id == id) with
    | some e =>
      { state with pending := state.pending.eraseP (·.id == id) }.add
        { e with kind := status.kind, time := state.clock, result }
    | none => { state, reply := .misplaced }
  | _, none => { state, reply := .misplaced }

def step (state : State) (time : Nat) (input : Input) : Next := (state.tick time).handle input

end State
end LeanGuard
