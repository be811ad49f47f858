import Policies.Tau2
import Proofs.Run
import Proofs.Vocabulary

/-! # What the proofs about the τ² policies share

Their theorems hold of any run of the engine, under either reading. `e :: older <:+ history` says that `e` happened
in the run, with `older` before it. -/

open LeanGuard

namespace Policies.Tau2

variable {history : List Event} {e : Event}

/-- The data is there, and has this property. -/
def Gives {α} (check : Check α) (property : α → Prop) : Prop :=
  match check with
  | .ok value => property value
  | .error _ => False

instance {α} (check : Check α) (property : α → Prop) [DecidablePred property] : Decidable (Gives check property) :=
  match check with
  | .ok value => inferInstanceAs (Decidable (property value))
  | .error _ => isFalse id

theorem gives_iff {α} {check : Check α} {property} : Gives check property ↔ ∃ value, check = .ok value ∧ property value := by
  cases check <;> simp [Gives]

theorem only_contains {names : List Text} {name} (member : name ∈ names) : (Tools.only names).contains name :=
  List.contains_iff_mem.mpr member

/-- The rule's condition is true if it is required, and false if it is forbidden. -/
def Met (rule : Rule) (trace : Trace) : Prop :=
  (rule.effect = .require → Sat rule.condition trace) ∧ (rule.effect = .forbid → ¬ Sat rule.condition trace)

/-- An admitted call that passes a gate meets the rules behind it. -/
theorem met_behind_gate {policy : Policy} {gate} {rule : Rule} (admits : Admits policy history e)
    (member : rule.gated gate ∈ policy.rules) (passes : gate e = .ok true) (applies : rule.Applies e) :
    Met rule (e :: history) :=
  have applies : (rule.gated gate).Applies e := ⟨applies.1, by simp [Rule.gated, passes, applies.2]⟩
  ⟨(admits.required (rule.gated gate) member · applies), (admits.unforbidden (rule.gated gate) member · applies)⟩

theorem gated_mem {gate} {rule : Rule} {rules} (member : rule ∈ rules) : rule.gated gate ∈ whenever gate rules :=
  List.mem_map_of_mem member

theorem sat_atSomePlace {p trace} (sat : Sat (atSomePlace p) trace) : ∃ place, Sat (p place) trace := by
  rcases sat with sat | sat | sat | ⟨_, _, never⟩
  iterate 3 exact ⟨_, sat⟩
  cases never

theorem sat_seenAt {tools theirs mine} (sat : Sat (seenAt tools theirs mine) (e.call :: history)) :
    ∃ key, mine e.call = .ok (some key) ∧ ∃ x ∈ history, x.kind = .success ∧ x.tool ∈ tools ∧ theirs x = .ok key := by
  have ⟨_, wanted, x, among, kind, tool, had, _⟩ := (sat_seen rfl).mp sat
  obtain ⟨key, found, rfl⟩ := Check.map_eq_ok.mp had
  exact ⟨key, by simpa using wanted, x, among, kind, tool, found⟩

end Policies.Tau2
