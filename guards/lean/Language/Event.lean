import Language.Value

/-! # Events -/

namespace LeanGuard

inductive Kind where
  /-- The call being decided. It heads the trace and is never part of the history. -/
  | request
  /-- The call is about to run. -/
  | dispatch
  | success
  /-- The tool reported an error and changed nothing. -/
  | failure
  /-- The tool reported an error, and may have had an effect all the same. -/
  | uncertain
  | approval
  | revocation
  deriving DecidableEq, Repr, Inhabited

/-- How a call came to run. -/
inductive Origin where
  /-- The policy admitted it. -/
  | guarded
  /-- The policy denied it, and it ran because this is an audit. -/
  | audit
  /-- The user made it, and the guard only watched. -/
  | user
  deriving DecidableEq, Repr, Inhabited

/-- Something that happened to a call. Every event of a call carries that call's arguments and facts. -/
structure Event where
  kind : Kind := .request
  origin : Origin := .guarded
  /-- The call's number in the conversation. -/
  id : Nat := 0
  /-- When this event happened, in milliseconds. -/
  time : Nat := 0
  /-- When the call was dispatched. It differs from `time` only in an outcome. -/
  started : Nat := time
  principal : Text := ""
  session : Text := ""
  tool : Text
  args : Value := .obj []
  /-- What the backend said before the call ran. -/
  facts : Value := .obj []
  /-- What the call acts on, by its tool's `resource`. -/
  resource : Value := .null
  /-- Changes whenever the state that the call acts on does. -/
  revision : Text := ""
  /-- The answers to the tool's `questions`. -/
  evidence : Value := .obj []
  /-- In a success, the fields of the result that the tool lists in `results`. -/
  result : Value := .null
  /-- Who gave an approval or a revocation. -/
  approver : Text := ""
  deriving Inhabited

/-- Evidence that lives in the dialogue. The option most favourable to the call comes first. -/
structure Question where
  key : Text
  text : String
  options : List Text

namespace Event
variable {α : Type} [FromValue α]

def arg (e : Event) (name : Text) : Check α := e.args.get name "argument"

def fact (e : Event) (name : Text) : Check α := e.facts.get name "fact"

/-- An optional argument: `none` if it is absent or `null`. -/
def arg? (e : Event) (name : Text) : Check (Option α) := e.args.get? name "argument"

/-- An optional fact: `none` if it is absent or `null`. -/
def fact? (e : Event) (name : Text) : Check (Option α) := e.facts.get? name "fact"

/-- The option that the user's words support. The question must be among the tool's `questions`. -/
def answer (e : Event) (question : Question) : Check Text := do
  let option ← e.evidence.get question.key "the answer to"
  if question.options.contains option then return option
  else .error s!"the answer to {question.key} is {option}, not {listed question.options}"

/-- The call that a dispatch or an outcome belongs to, as it was requested. -/
def call (e : Event) : Event := { e with kind := .request, time := e.started, result := .null }

/-- What an approval is good for: this tool, arguments, resource and revision, for this principal and session. -/
def binding (e : Event) : Value :=
  .list [.text e.tool, e.args, e.resource, .text e.revision, .text e.principal, .text e.session]

end Event

def seconds (n : Nat) : Nat := 1000 * n
def minutes (n : Nat) : Nat := seconds (60 * n)
def hours (n : Nat) : Nat := minutes (60 * n)
def days (n : Nat) : Nat := hours (24 * n)

end LeanGuard
