import Proofs.Decision
import Spec.Run

/-! # What the usual conditions say, in the form that a proof about a policy needs -/

namespace LeanGuard

variable {policy : Policy} {rule : Rule} {condition : Formula} {history : List Event} {e : Event}
  {tools : List Text} {mine theirs : Event → Check Value} {window : Window}

/-- An admitted call meets each requirement that applies to it. -/
theorem Admits.meets (admits : Admits policy history e) (requires : policy.Requires rule condition)
    (applies : rule.Applies e) : Sat condition (e :: history) :=
  requires.condition ▸ admits.required rule requires.member requires.effect applies

theorem Admits.defines (admits : Admits policy history e) (requires : policy.Requires rule condition)
    (applies : rule.Applies e) : Defined condition (e :: history) :=
  requires.condition ▸ (admits.evaluable rule requires.member).2 applies

@[simp] theorem sat_holds {test} : Sat (holds test) (e :: history) ↔ test e = .ok true := by simp [Sat]

@[simp] theorem sat_scope {key p} :
    Sat (.scope mine key p) (e :: history) ↔ ∃ k, mine e = .ok k ∧ Sat p (e :: keyed key k history) := by
  simp [Sat]

theorem sat_once_holds {test} :
    Sat (.once window (holds test)) (e :: history) ↔
      ∃ x ∈ e :: history, InWindow window e.time x.time ∧ test x = .ok true := by
  simp only [Sat, Reaches, List.head?_drop, List.mem_iff_getElem?, List.getElem?_cons_zero]
  grind

theorem keyOfSuccess_eq {key} :
    keyOfSuccess tools theirs e = .ok (some key) ↔ e.kind = .success ∧ e.tool ∈ tools ∧ theirs e = .ok key := by
  by_cases h : e.kind = .success ∧ e.tool ∈ tools <;> simp [keyOfSuccess, Bool.cond_eq_ite, h]
  grind

theorem sat_seen (request : e.kind = .request) :
    Sat (seen tools theirs mine window) (e :: history) ↔
      ∃ key, mine e = .ok key ∧
        ∃ x ∈ history, x.kind = .success ∧ x.tool ∈ tools ∧ theirs x = .ok key ∧ InWindow window e.time x.time := by
  simp only [seen, sat_scope, succeeded, happened, sat_once_holds, keyed, List.mem_cons, List.mem_filter,
    decide_eq_true_eq, keyOfSuccess_eq]
  grind

theorem sat_seenOther :
    Sat (seenOther tools theirs mine) (e :: history) ↔
      ∃ key, mine e = .ok key ∧
        ∃ x ∈ history, x.kind = .success ∧ x.tool ∈ tools ∧ ∃ other, theirs x = .ok other ∧ other ≠ key := by
  simp only [seenOther, Sat, keyOfSuccess_eq, List.head?_cons, List.tail_cons]
  grind

/-- The newest event of this binding that bears on the approver's consent. -/
def lastWord (approver : Text) (binding : Value) (history : List Event) : Option Event :=
  history.find? fun x => bearsOnConsent approver x && x.binding == binding

theorem sat_approved {approver} :
    Sat (approved approver window) (e :: history) ↔
      ∃ x, lastWord approver e.binding history = some x ∧ x.kind = .approval ∧ InWindow window e.time x.time := by
  have last : lastWord approver e.binding history =
      (keyed (fun x => .ok (bif bearsOnConsent approver x then some x.binding else none)) e.binding history).head? := by
    rw [lastWord, keyed, List.head?_filter]
    congr 1
    funext x
    cases bearsOnConsent approver x <;> simp [Bool.beq_eq_decide_eq]
  simp only [approved, sat_scope, last, Check.ok.injEq, exists_eq_left']
  cases keyed _ e.binding history <;> simp [Sat, Reaches, and_comm]

end LeanGuard
