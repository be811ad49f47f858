import Lean.Elab.Command
import Certificate.Prove
import Engine.Wire
import Engine.Without

/-!
# Certificates

```
conversation episode_7 under Policies.Example.policy
  | r"[\"propose\", ..]" ⊢ call_0 admitted
  | r"[\"reserve\", ..]"
  | r"[\"propose\", ..]" ⊢ call_1 denied repair r"{\"amount\": 40, ..}"
```

Each line is an input from the journal, and what the engine is claimed to have replied. The inputs are read
as JSON and go through `State.step`, which gives the history and the request. Each claim becomes a theorem:

* `episode_7.call_0 : Admits policy history request`
* `episode_7.call_1 : ¬ Admits policy history request ∧ ¬ AdmitsApproved policy history hoped`, where `hoped`
  is the request with the most favourable answers. The second half is only for a new proposal.
* `episode_7.call_1_repair : Repairs policy history hoped args`. Further options are `call_1_repair_2` and so on.

A denial may list steps before its repairs, each as `first r"{\"tool\": .., \"args\": .., \"facts\": ..}"`. Then
`episode_7.call_1_step_1 : policy.onlyReads step ∧ Admits policy history step`, and the theorems of the later steps
and of the repairs are about the history in which that step has succeeded.

The kernel proves each by evaluating the policy. Nothing that is computed here is used as a proof.
-/

open Lean Elab Command

namespace LeanGuard.Certificate

/-- A conversation so far: the engine's state, the terms for the history and each call's data, and the claims. -/
structure Progress where
  name : Name
  state : State
  history : Expr := listExpr (mkConst ``Event) []
  data : Std.HashMap Nat (Expr × Expr) := {}
  defined : Nat := 0
  claims : Array Claim := #[]

abbrev CertifyM := StateRefT Progress TermElabM

def define (stem : String) (type value : Expr) : CertifyM Expr := do
  let name ← modifyGet fun p => (p.name.str s!"{stem}_{p.defined}", { p with defined := p.defined + 1 })
  addDefinition name type value

def quote (e : Event) : CertifyM Expr := do
  let (args, facts) := (← get).data[e.id]!
  return e.toExpr args facts

/-- The term for a history that goes on with this event. -/
def extend (history event : Expr) : CertifyM Expr :=
  define "history" (mkApp (.const ``List [0]) (mkConst ``Event))
    (mkApp3 (.const ``List.cons [0]) (mkConst ``Event) event history)

def json (literal : StrLit) : CertifyM Value :=
  match Json.parse literal.getString with
  | .ok data => pure (.ofJson data)
  | .error reason => throwErrorAt literal "not JSON: {reason}"

def claim (place : Ident) (suffix : String) (lemma : Name) (history : Expr) (tool : Text) (request : Expr)
    (more : Array Expr := #[]) : CertifyM Unit := modify fun p =>
  let name := p.name ++ place.getId.appendAfter suffix
  { p with claims := p.claims.push { name, place, lemma, tool, history, request, more } }

/-- Claims each step, and then each edit, in the history that the steps before it would make. -/
def claimRemedy (place : Ident) (e : Event) (steps edits : Array StrLit) : CertifyM Unit := do
  let { state, history, .. } ← get
  let mut history := history
  for given in steps, n in 1...* do
    let fields ← json given
    let .ok step := (return ⟨← fields.get "tool", ← fields.get "args", ← fields.get "facts"⟩ : Check Tool.Step)
      | throwErrorAt given "not a step"
    let request := state.monitor.policy.ahead e step
    let term (e : Event) := e.toExpr step.args.toExpr step.facts.toExpr
    claim place s!"_step_{n}" ``stepped history step.tool (term request)
    history ← request.succeeding.foldrM (fun event history => extend history (term event)) history
  for edit in edits, n in 1...* do
    claim place (if n == 1 then "_repair" else s!"_repair_{n}") ``repaired history e.tool (← quote e) #[(← json edit).toExpr]

declare_syntax_cat certificateVerdict (behavior := both)
syntax &"admitted" : certificateVerdict
syntax &"denied" (&"first" str)* (&"repair" str)* : certificateVerdict
syntax line := "| " str (" ⊢ " ident certificateVerdict)?

def certify (given : StrLit) (claimed : Option (Ident × TSyntax `certificateVerdict)) : CertifyM Unit := do
  let .list (.text tag :: .int (.ofNat time) :: operands) ← json given | throwErrorAt given "not an input"
  let .ok input := Input.ofValues tag operands | throwErrorAt given "not an input"
  if let some call := (match input with | .propose call | .observe call => some call | _ => none) then
    let data := (← define "args" (mkConst ``Value) call.args.toExpr, ← define "facts" (mkConst ``Value) call.facts.toExpr)
    modify fun p => { p with data := p.data.insert call.id data }
  let state := (← get).state.tick time
  if let some (name, verdict) := claimed then
    let some request := state.request input | throwErrorAt given "there is no proposal to decide"
    let (history, term) := ((← get).history, ← quote request)
    match verdict with
    | `(certificateVerdict| admitted) => claim name "" ``admitted history request.tool term
    | `(certificateVerdict| denied $[first $steps]* $[repair $edits]*) =>
      let hoped := hopedFor state.monitor.policy input request
      if input matches .propose _ then claim name "" ``refused history request.tool term #[hoped.evidence.toExpr]
      else claim name "" ``denied history request.tool term
      claimRemedy name hoped steps edits
      if input matches .reserve then return
    | _ => throwUnsupportedSyntax
  let next := state.handle input
  if next.reply matches .misplaced then throwErrorAt given "there is no such proposal or pending call"
  modify ({ · with state := next.state })
  if let some event := next.event then
    let history ← extend (← get).history (← quote event)
    modify ({ · with history })

syntax (name := conversationCommand) "conversation " ident " under " ident line* : command

@[command_elab conversationCommand] unsafe def elabConversation : CommandElab := fun command => liftTermElabM do
  let `(conversation $name under $policy $lines*) := command | throwUnsupportedSyntax
  let constant ← realizeGlobalConstNoOverloadWithInfo policy
  let policy ← evalConstCheck Policy ``Policy constant
  -- Deciding is the kernel's job, so the state is stepped under rules that admit every valid call.
  let state := State.start { policy with rules := [permit "all" .every ""] }
  withOptions (Elab.async.set · false) <| StateRefT'.run' (s := { name := name.getId, state : Progress }) do
    for line in lines do
      let `(line| | $given $[⊢ $claim $verdict]?) := line | throwUnsupportedSyntax
      certify given (claim.bind fun claim => verdict.map (claim, ·))
    prove (name.getId.str "tests") constant policy (← get).claims

end LeanGuard.Certificate
