import Lean.Elab.Command
import Certificate.Quote
import Engine.Wire
import Proofs.Repair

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
* `episode_7.call_1_repair : Repairs policy history hoped args`

The kernel proves each by evaluating the policy. Nothing that is computed here is used as a proof.
-/

open Lean Elab Command

namespace LeanGuard.Certificate

/-- The request would be admitted if every approver approved it. -/
abbrev AdmitsApproved (policy : Policy) (history : List Event) (e : Event) : Prop :=
  Admits policy (e.approvals policy.approvers ++ history) e

section
variable (policy : Policy) (history : List Event) (e hoped : Event) (args : Value)

/-! Each of these turns `rfl`, which the kernel checks by evaluation, into a claim in terms of the spec. -/

theorem admitted (h : policy.admits history e = true) : Admits policy history e := admits_iff_ltl.mp h

theorem denied (h : policy.admits history e = false) : ¬ Admits policy history e := by
  simp [← admits_iff_ltl, h]

theorem refused
    (h : (policy.admits history e || policy.admits (hoped.approvals policy.approvers ++ history) hoped) = false) :
    ¬ Admits policy history e ∧ ¬ AdmitsApproved policy history hoped := by
  simpa [← admits_iff_ltl] using h

theorem repaired (h : decide (Repairs policy history e args) = true) : Repairs policy history e args :=
  of_decide_eq_true h
end

/-- A conversation so far: the engine's state, and the terms for the history and each call's data. -/
structure Progress where
  name : Name
  policy : Expr
  state : State
  history : Expr := listExpr (mkConst ``Event) []
  data : Std.HashMap Nat (Expr × Expr) := {}
  defined : Nat := 0

abbrev CertifyM := StateRefT Progress TermElabM

def define (stem : String) (type value : Expr) : CertifyM Expr := do
  let name ← modifyGet fun p => (p.name.str s!"{stem}_{p.defined}", { p with defined := p.defined + 1 })
  addDecl (.defnDecl { name, levelParams := [], type, value, hints := .abbrev, safety := .safe })
  return mkConst name

def quote (e : Event) : CertifyM Expr := do
  let (args, facts) := (← get).data[e.id]!
  return e.toExpr args facts

def prove (claim : Ident) (suffix : String) (lemma : Name) (about : Array Expr) (result : Bool) : CertifyM Unit := do
  let { name, policy, history, .. } ← get
  let about := #[policy, history] ++ about
  let .forallE _ _ type _ ← Meta.instantiateForall (← getConstInfo lemma).type about | unreachable!
  let value := mkApp (mkAppN (mkConst lemma) about) (if result then reflBoolTrue else reflBoolFalse)
  let name := name ++ claim.getId.appendAfter suffix
  try addDecl (.thmDecl { name, levelParams := [], type, value })
  catch _ => logErrorAt claim m!"{name}: the kernel does not accept this claim"

def json (literal : StrLit) : CertifyM Value :=
  match Json.parse literal.getString with
  | .ok data => pure (.ofJson data)
  | .error reason => throwErrorAt literal "not JSON: {reason}"

declare_syntax_cat certificateVerdict (behavior := both)
syntax &"admitted" : certificateVerdict
syntax &"denied" (&"repair" str)? : certificateVerdict
syntax line := "| " str (" ⊢ " ident certificateVerdict)?

def certify (given : StrLit) (claim : Option (Ident × TSyntax `certificateVerdict)) : CertifyM Unit := do
  let .list (.text tag :: .int (.ofNat time) :: operands) ← json given | throwErrorAt given "not an input"
  let .ok input := Input.ofValues tag operands | throwErrorAt given "not an input"
  if let some call := (match input with | .propose call | .observe call => some call | _ => none) then
    let data := (← define "args" (mkConst ``Value) call.args.toExpr, ← define "facts" (mkConst ``Value) call.facts.toExpr)
    modify fun p => { p with data := p.data.insert call.id data }
  let state := (← get).state.tick time
  if let some (name, verdict) := claim then
    let some request := state.request input | throwErrorAt given "there is no proposal to decide"
    let e ← quote request
    match verdict with
    | `(certificateVerdict| admitted) => prove name "" ``admitted #[e] true
    | `(certificateVerdict| denied $[repair $edit]?) =>
      let hoped ← quote (hopedFor state.monitor.policy input request)
      if input matches .propose _ then prove name "" ``refused #[e, hoped] false else prove name "" ``denied #[e] false
      if let some edit := edit then prove name "_repair" ``repaired #[hoped, (← json edit).toExpr] true
      if input matches .reserve then return
    | _ => throwUnsupportedSyntax
  let next := state.handle input
  if next.reply matches .misplaced then throwErrorAt given "there is no such proposal or pending call"
  modify ({ · with state := next.state })
  if let some event := next.event then
    let list := mkApp (.const ``List [0]) (mkConst ``Event)
    let history ← define "history" list (mkApp3 (.const ``List.cons [0]) (mkConst ``Event) (← quote event) (← get).history)
    modify ({ · with history })

syntax (name := conversationCommand) "conversation " ident " under " ident line* : command

@[command_elab conversationCommand] def elabConversation : CommandElab := fun command => liftTermElabM do
  let `(conversation $name under $policy $lines*) := command | throwUnsupportedSyntax
  let constant ← realizeGlobalConstNoOverloadWithInfo policy
  let policy ← unsafe evalConstCheck Policy ``Policy constant
  -- Deciding is the kernel's job, so the state is stepped under rules that admit every valid call.
  let state := State.start { policy with rules := [permit "all" .every ""] }
  withOptions (Elab.async.set · false) <| StateRefT'.run' (s := { name := name.getId, policy := mkConst constant, state : Progress }) do
    for line in lines do
      let `(line| | $given $[⊢ $claim $verdict]?) := line | throwUnsupportedSyntax
      certify given (claim.bind fun claim => verdict.map (claim, ·))

end LeanGuard.Certificate
