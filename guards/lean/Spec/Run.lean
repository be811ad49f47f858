import Engine.Step
import Spec.Admission

/-! # Whole runs of the engine's step function -/

namespace LeanGuard

/-- Some sequence of inputs, at any times and in any order, leads to this state and adds these events. -/
inductive Run (policy : Policy) : State → List Event → Prop where
  | start : Run policy (.start policy) []
  | step {state history} (time : Nat) (input : Input) : Run policy state history →
    Run policy (state.step time input).state ((state.step time input).event.toList ++ history)

/-- The calls that have had an effect or may have: those still running, and those that did not fail cleanly. -/
def effective (pending history : List Event) : List Event :=
  (pending ++ history.filter fun e => e.kind = .success ∨ e.kind = .uncertain).map (·.call)

/-- The event is the dispatch of a call that the policy was asked about and did not deny. -/
def Event.Guarded (e : Event) : Prop := e.kind = .dispatch ∧ e.origin = .guarded

instance (e : Event) : Decidable e.Guarded := inferInstanceAs (Decidable (_ ∧ _))

/-- The policy requires this condition of the calls to which the rule applies. -/
structure Policy.Requires (policy : Policy) (rule : Rule) (condition : Formula) : Prop where
  member : rule ∈ policy.rules
  effect : rule.effect = .require
  condition : rule.condition = condition

end LeanGuard
