import Lean.Elab.Tactic
import Tactic.Attribute

/-! # Closing a goal about a policy -/

open Lean Elab Tactic Meta

/-- Closes a goal by a hypothesis, by evaluation in the kernel if it has no variables, or by `grind` with the
`@[guard_rule]` lemmas. Failing those, it splits a conjunction and tries each half. -/
syntax "guard_solve" : tactic

elab_rules : tactic
  | `(tactic| guard_solve) => withMainContext do
    let rules ← (← labelled `guard_rule).mapM fun name => `(Parser.Tactic.grindParam| $(mkCIdent name):ident)
    let goal ← instantiateMVars (← getMainTarget)
    let evaluate ← if goal.hasFVar then `(tactic| fail) else `(tactic| decide +kernel)
    evalTactic <| ← `(tactic| first
      | assumption
      | $evaluate:tactic
      | grind [$rules,*]
      | (apply And.intro <;> guard_solve)
      | fail "guard_solve: no hypothesis, evaluation or @[guard_rule] lemma closes this goal")
