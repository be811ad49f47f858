import Language.Policy
import Spec.Temporal

/-! # What a policy means. `e` is the request, and `history` is newest first. -/

namespace LeanGuard

def Rule.Applies (rule : Rule) (e : Event) : Prop := rule.tools.contains e.tool ∧ rule.when e = .ok true

instance (rule : Rule) (e : Event) : Decidable (rule.Applies e) := inferInstanceAs (Decidable (_ ∧ _))

/-- It can be told whether the rule applies and, if it does, whether its condition holds. -/
def Rule.Evaluable (rule : Rule) (history : List Event) (e : Event) : Prop :=
  (rule.tools.contains e.tool → (rule.when e).isOk) ∧ (rule.Applies e → Defined rule.condition (e :: history))

/-- Of the rules that apply, some permit holds, every requirement holds, and no forbid holds. -/
structure Authorized (rules : List Rule) (history : List Event) (e : Event) : Prop where
  permitted : ∃ rule ∈ rules, rule.effect = .permit ∧ rule.Applies e ∧ Sat rule.condition (e :: history)
  required : ∀ rule ∈ rules, rule.effect = .require → rule.Applies e → Sat rule.condition (e :: history)
  unforbidden : ∀ rule ∈ rules, rule.effect = .forbid → rule.Applies e → ¬ Sat rule.condition (e :: history)

/-- The request is a well-typed call of one of the policy's tools, on the resource that the tool names. -/
def WellFormed (policy : Policy) (e : Event) : Prop :=
  ∃ tool, policy.tool? e.tool = some tool ∧ (∃ fields, e.args = .obj fields) ∧
    tool.signature.accepts e.args ∧ tool.resource e = .ok e.resource

/-- The whole decision, which fails closed. -/
structure Admits (policy : Policy) (history : List Event) (e : Event) : Prop
    extends Authorized policy.rules history e where
  wellFormed : WellFormed policy e
  evaluable : ∀ rule ∈ policy.rules, rule.Evaluable history e

end LeanGuard
