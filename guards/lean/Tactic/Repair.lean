import Lean.Meta.Tactic.TryThis
import Tactic.Candidates
import Tactic.Solve

/-! # Finding a repair, with its proof -/

open Lean Elab Tactic Meta

namespace LeanGuard

/-- Proves `∃ x, P x` by trying up to 32 candidates for `x`, and suggests the proof that it found.

* `guard_repair?` takes them from the tool, for a goal `∃ args, Repairs policy history e args`, and otherwise
  from the bounds in the goal.
* `guard_repair? [a, b]` tries those.
* `guard_repair? using tactic` proves each with that tactic in place of `guard_solve`.

A candidate counts only if its proof is whole and rests on the standard axioms. -/
syntax (name := guardRepair) "guard_repair?" (" [" term,* "]")? (" using " tactic)? : tactic

def isSound (proof : Expr) : MetaM Bool := do
  let proof ← instantiateMVars proof
  if proof.hasExprMVar then return false
  proof.getUsedConstants.allM fun name => return (← collectAxioms name).all [``propext, ``Classical.choice, ``Quot.sound].contains

@[tactic guardRepair] unsafe def elabGuardRepair : Tactic
  | `(tactic| guard_repair?%$keyword $[[$given,*]]? $[using $solver]?) => withMainContext do
    let goal ← getMainGoal
    let_expr Exists type predicate := ← whnf (← instantiateMVars (← goal.getType))
      | throwError "guard_repair?: the goal is not of the form `∃ x, ..`"
    let candidates ← given.elim (Candidates.ofGoal type predicate) (pure ·.getElems.toList)
    let solver ← solver.getDM `(tactic| guard_solve)
    for candidate in candidates.take maxCandidates do
      let proof ← `(tactic| exact ⟨$candidate, by $solver:tactic⟩)
      let before ← saveState
      let proved ← tryCatchRuntimeEx (Term.withoutErrToSorry <| withoutRecover do evalTactic proof; isSound (.mvar goal)) fun _ => pure false
      if proved then return ← Tactic.TryThis.addSuggestion keyword proof (origSpan? := ← getRef)
      before.restore
    throwError "guard_repair?: none of the {min candidates.length maxCandidates} candidates is a repair"
  | _ => throwUnsupportedSyntax

end LeanGuard
