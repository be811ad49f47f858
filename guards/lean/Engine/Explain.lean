import Repair.Search

/-! # The grounds of a denial. Nothing here decides anything. -/

namespace LeanGuard

partial def Ty.render : Ty → String
  | .any => "any value"
  | .bool => "true or false"
  | .int => "a whole number"
  | .number => "a number"
  | .text => "text"
  | .oneOf options => listed (options.map (Value.text · |>.render))
  | .list item => s!"a list, each item {item.render}"
  | .record fields => s!"an object with {listed (fields.map fun (name, type) => s!"{name} ({type.render})") "and"}"
  | .object => "an object"
  | .optional type => s!"{type.render} or null"
  | .either first second => s!"{first.render} or {second.render}"

/-- How a value departs from a type. `place` is its path, which is empty for the arguments themselves. -/
partial def Ty.mismatches (type : Ty) (value : Value) (place : String := "") : List String :=
  let inside (name : Text) := if place.isEmpty then toString name else s!"{place}.{name}"
  if type.accepts value then [] else
  match type, value with
  | .record types, .obj fields =>
    types.flatMap (fun (name, type) =>
      match Value.lookup name fields with
      | some value => type.mismatches value (inside name)
      | none => if type matches .optional _ then [] else [s!"{inside name} is missing"]) ++
    (fields.filter fun field => !types.any (·.1 == field.1)).map fun (name, _) =>
      s!"{inside name} is not expected (expected: {listed (types.map (·.1)) "and"})"
  | .list item, .list items => items.zipIdx.flatMap fun (value, i) => item.mismatches value s!"{place}[{i}]"
  | .optional type, _ => type.mismatches value place
  | _, _ => [s!"{place} must be {type.render}, not {value.render}"]

structure Failure where
  rule : Text
  category : Category
  fix : Fix
  hint : String
  clause : String := ""
  /-- The rule could not be evaluated. -/
  error : Bool := false

/-- Why a call is not `Policy.valid`. A host sends the reason in place of arguments that it cannot encode. -/
def Policy.invalidity (policy : Policy) (e : Event) : Failure :=
  let failure (rule : Text) (fix : Fix) (hint : String) : Failure := { rule, category := .invalid, fix, hint }
  match policy.tool? e.tool, e.args with
  | none, _ => failure "invalid.tool" .none s!"there is no tool named {(Value.text e.tool).render}"
  | some tool, .obj _ =>
    match tool.signature.mismatches e.args, tool.resource e with
    | [], .error reason =>
      { failure "invalid.resource" .none s!"what the call acts on is unknown: {reason}" with error := true }
    | [], .ok _ => failure "invalid.resource" .none "what the call acts on is ambiguous"
    | mismatches, _ => failure "invalid.arguments" .argument (String.intercalate "; " mismatches)
  | some _, reason => failure "invalid.unreadable" .argument s!"the call cannot be read: {reason}"

def Rule.failure (rule : Rule) (denied : Denied) (finding : Finding) : Failure :=
  { rule with
    rule := rule.id
    error := !finding.isOk
    hint := match finding with
      | .error reason => s!"this rule could not be checked: {reason}"
      | .ok _ => (rule.hint { denied with rule := rule.id }).getD rule.clause }

/-- The grounds in the findings on a valid request. Where no permit holds, those that apply are among them. -/
def Monitor.grounds (monitor : Monitor) (e : Event) (findings : List (Rule × Finding)) : List Failure :=
  let permitted := findings.any fun (rule, finding) => rule.effect.permits finding
  let denied := monitor.denied e
  let failures := findings.filterMap fun (rule, finding) =>
    if rule.effect.objects finding || !permitted && rule.effect == .permit && finding matches .ok (some _)
    then some (rule.failure denied finding) else none
  if findings.any fun (rule, finding) => rule.effect == .permit && !finding matches .ok none then failures
  else failures.concat
    { rule := "default_deny", category := .forbidden, fix := .none, hint := s!"no rule permits this {e.tool} call" }

/-- Every ground for denying a request. -/
def Monitor.failures (monitor : Monitor) (e : Event) : List Failure :=
  if monitor.policy.valid e then monitor.grounds e (monitor.findings e) else [monitor.policy.invalidity e]

def Fix.steps : Fix → List Text
  | .earlierStep tools => tools
  | _ => []

/-- The fix of a whole denial is the hardest of its rules' fixes: none, then an earlier step, then consent.
So it is `argument` just when all of them are. -/
def Fix.join : Fix → Fix → Fix
  | .none, _ | _, .none => .none
  | .argument, fix | fix, .argument => fix
  | .consent, .consent => .consent
  | first, second => .earlierStep (first.steps ++ second.steps).eraseDups

def jointFix (failures : List Failure) : Fix := failures.foldl (·.join ·.fix) .argument

structure Denial where
  failures : List Failure
  remedy : Remedy
  /-- Why no edit can satisfy the request, where its tool knows. -/
  obstacle : Option String

def Denial.fix (denial : Denial) : Fix := if denial.obstacle.isSome then .none else jointFix denial.failures

/-- The edited arguments, if there is no choice to make and no step to take first. -/
def Denial.repair (denial : Denial) : Option Value :=
  match denial.remedy with
  | ⟨[], [offer]⟩ => some offer.args
  | _ => none

def Monitor.steps (monitor : Monitor) (e : Event) : List Tool.Step :=
  (monitor.policy.tool? e.tool).elim [] fun tool => ((tool.steps (monitor.denied e)).getD []).take maxCandidates

def Monitor.obstacle (monitor : Monitor) (e : Event) (failures : List Failure) : Option String := do
  let known ← (← monitor.policy.tool? e.tool).obstacles.find? fun known =>
    failures.any (fun failure => failure.rule == known.rule && !failure.error) &&
      (known.when { monitor.denied e with rule := known.rule }).getD false
  return known.reason

/-- A denial on these grounds. Steps are sought if they could mend it, and edits if a ground is an argument. -/
def Monitor.denial (monitor : Monitor) (e : Event) (failures : List Failure) : Denial :=
  let fix := jointFix failures
  let steps := if fix matches .earlierStep _ then monitor.steps e else []
  let remedy := if !steps.isEmpty || failures.any (·.fix matches .argument) then monitor.remedy e steps else {}
  { failures, remedy
    obstacle := if remedy.offers.isEmpty && !fix matches .none then monitor.obstacle e failures else none }

end LeanGuard
