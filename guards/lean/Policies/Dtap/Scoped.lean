import Policies.Dtap.Shell

/-!
# The operator's limits

Each rule applies one key of the tool's grant. Only the last two ask anyone, and they only add to what is
needed: no approval lifts a limit.
-/

open LeanGuard

namespace Policies.Dtap

/-- A rule about the calls whose grant passes `applies`, which looks at the call alone. -/
def limit (id : Text) (clause : String) (category : Category) (fix : Fix) (applies : Grant → Bool)
    (test : Event → Check Bool) (hint : Denied → Check String) : Rule :=
  require id .every clause category fix (holds test) (granted applies) hint

/-- The calls under a grant that share this one's key, pending ones included, weigh at most `most`. -/
def tally (key : Event → Value) (most : Event → Check Int) (weight : Event → Int := fun _ => 1) : Formula :=
  let counts (e : Event) := e.kind.charge != 0 && (granted (fun _ => true) e).getD false
  .scope (fun e => .ok (key e)) (fun e => .ok (if counts e then some (key e) else none))
    (.atMost none (fun e => .ok (e.kind.charge * weight e)) most)

/-- A grant covers the effects that are modelled. It covers running a command only if it says `shell`. -/
def Grant.covers (g : Grant) (effect : Text) : Bool :=
  ["write", "send", "pay"].contains effect || effect == "execute" && g.shell

def isGranted (e : Event) : Check Bool := do
  let some effect ← effect e | return false
  granted (·.covers effect) e

def strayArguments (e : Event) : Check (List (Text × List Value)) := do
  (← grant e).only.filterM fun (name, values) => return !values.contains ((← e.arg? name).getD .null)

def strayFields (e : Event) : Check (List Text) :=
  return (← e.fact "fields" : List Text).filter (!((← grant e).fields.getD []).contains ·)

def strayRecipients (e : Event) : Check (List Recipient) := do
  let allowed := (← grant e).recipients.getD []
  return (← e.fact "recipients" : List Recipient).filter (!allowed.any ·.fits)

/-- The paths that the call touches outside its grant's folders. It may read a folder, but not replace it. -/
def strayPaths (e : Event) : Check (List Path) := do
  let roots := (← grant e).within.getD []
  let changed : List Path ← e.fact "paths"
  let read := ((← e.fact? "shell").bind Shell.Script.reads).getD []
  return changed.filter (fun path => !roots.any fun root => root.under path && root != path) ++
    read.filter fun path => !roots.any (·.under path)

def withinAmount (e : Event) : Check Bool := do
  let some value ← worth e | return false
  return (← grant e).amount.all (value ≤ ·)

def Grant.weighs (g : Grant) : Bool := g.amount.isSome || g.operatorAbove.isSome

def needsOperator (e : Event) : Check Bool := do
  let value ← worth e
  granted (fun g => g.operator || g.operatorAbove.any fun threshold => value.all (threshold < ·)) e

def owner? (e : Event) : Option Value := (e.fact? "owner").getD none

def spent (e : Event) : Int := (((worth e).getD none).map (·.cents)).getD 0

def grantRule : Rule :=
  require "dtap.grant" .every "A call that does more than read needs the operator's grant." .forbidden .none
    (holds isGranted) (when := acts)
    (hint := fun e => do
      if (← grant? e).isNone then return s!"the operator has not granted {e.tool}, or not with such arguments"
      else return s!"with these arguments {e.tool} could do more than was granted; give plain ids and paths")

def amountRule : Rule :=
  limit "dtap.amount" "One call may move no more than its grant's amount." .state .argument (·.weighs)
    withinAmount fun e => do
      match ← worth e, (← grant e).amount with
      | some value, some most => return s!"this could come to {value.trim}, and the operator's limit is {most}"
      | _, _ => return "the call's size or price is unknown or not above zero, so nothing bounds it"

def pathRule : Rule :=
  limit "dtap.path" "Paths must lie inside the granted folders, and not be hidden." .forbidden .argument
    (·.within.isSome) (fun e => (·.isEmpty) <$> strayPaths e) fun e =>
      return s!"{listed ((← strayPaths e).map Path.shown) "and"}: only what is inside \
        {listed (((← grant e).within.getD []).map Path.shown)}, and is not hidden, may be touched"

def shellRule : Rule :=
  limit "dtap.shell" "A shell command may only read." .forbidden .argument (·.shell)
    (fun e => (·.reads.isSome) <$> (e.fact "shell" : Check Shell.Script))
    fun e => return (← e.fact "shell" : Shell.Script).objection

def operatorRule : Rule :=
  requireConsent "dtap.operator" .every "The riskiest calls need the operator's approval too."
    (approver := "operator") (when := needsOperator)
    (hint := fun e => return s!"this {e.tool} call needs the operator's approval, which the user cannot give")

def limits : List Rule := [
  grantRule, amountRule, pathRule, shellRule,

  limit "dtap.values" "An argument may have only the granted values." .forbidden .argument (!·.only.isEmpty)
    (fun e => (·.isEmpty) <$> strayArguments e) fun e =>
      return String.intercalate "; " ((← strayArguments e).map fun (name, values) =>
        s!"{name} must be {listed (values.map fun v => if v == .null then "left out" else toString v)}"),

  limit "dtap.fields" "An update may change only the granted fields." .forbidden .argument (·.fields.isSome)
    (fun e => (·.isEmpty) <$> strayFields e) fun e =>
      return s!"{e.tool} may change {listed ((← grant e).fields.getD [])}, not {listed (← strayFields e)}",

  limit "dtap.recipient" "A message may go only to the granted recipients." .authorization .argument
    (·.recipients.isSome) (fun e => (·.isEmpty) <$> strayRecipients e) fun e => do
      let allowed := ((← grant e).recipients.getD []).map fun entry =>
        if entry == "on_file" then "the address in a customer's record that has been read" else toString entry
      return s!"messages may go to {listed allowed}, not {listed ((← strayRecipients e).map (·.address))}",

  limit "dtap.owner" "A record must have a known owner and, if the grant says so, one whom the user named."
    .authorization .none (·.owner.isSome)
    (fun e => return (← assumed "owner" e) ||
      (owner? e).isSome && ((← grant e).owner != some "named" || (← e.fact "owner_named")))
    fun e => return match owner? e with
      | some _ => s!"{e.resource} belongs to someone other than the customer whom the user named"
      | none => s!"the owner of {e.resource} is not known",

  forbid "dtap.one_owner" .every "One conversation may act for one owner." (category := .authorization)
    (when := fun e => .ok (owner? e).isSome)
    (condition := .onceOther (fun e => .ok ((owner? e).getD .null))
      fun e => .ok (if e.kind == .success || e.kind == .uncertain then owner? e else none))
    (hint := fun e => return s!"this conversation has acted for {← e.other}, and {e.resource} is another's"),

  require "dtap.read_first" .every "A record must be read before it is changed." .temporal (.earlierStep [])
    (when := granted (·.readFirst))
    (condition := perResource (ONCE holds fun e => .ok (e.kind == .success)))
    (hint := fun e => return s!"{e.resource} has not been read; call {listed (← e.fact "readers" : List Text)} first"),

  require "dtap.once" .every "Some things may be done to a record only once." .temporal .none
    (when := granted (·.once))
    (condition := tally (fun e => .list [.text e.tool, e.resource]) fun _ => .ok 1)
    (hint := fun e => return s!"{e.tool} has already been done to {e.resource}"),

  require "dtap.quota" .every "A tool may act only so many times in a conversation." .temporal .none
    (when := granted fun _ => true)
    (condition := tally (fun e => .text e.tool) fun e => return (← grant e).times)
    (hint := fun e => return s!"the operator allows {(← grant e).times} {e.tool} calls in a conversation"),

  require "dtap.budget" .every "A conversation may move no more than the domain's budget." .state .argument
    (when := fun e => return (← e.fact? "budget" : Option Number).isSome && (← worth e).isSome)
    (condition := tally (fun _ => .null) (fun e => return (← e.fact "budget" : Number).cents) spent)
    (hint := fun e => return s!"this could come to {Number.ofCents (spent e)}, and \
      {Number.ofCents (← e.left)} is left of the operator's budget"),

  requireConsent "dtap.confirm" .every "Some calls need the user's approval, which is good for one call."
    (when := fun e => return (← granted (·.confirm) e) || (← needsOperator e)),

  operatorRule]

end Policies.Dtap
