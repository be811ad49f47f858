import Engine.Admission

/-! # Deciding a request again after more events, with only the rules that read the history -/

namespace LeanGuard

/-- The formula reads the request alone. -/
def Formula.timeless : Formula → Bool
  | .holds _ => true
  | .not p => p.timeless
  | .and p q | .or p q => p.timeless && q.timeless
  | _ => false

theorem Formula.value_timeless {formula : Formula} (timeless : formula.timeless) (m n : formula.Memory) :
    formula.value m = formula.value n := by
  funext e
  induction formula with
  | holds => rfl
  | not p ih => simp only [value, ih timeless m n]
  | and p q hp hq | or p q hp hq =>
    have ⟨first, second⟩ := Bool.and_eq_true_iff.mp timeless
    simp only [value, hp first m.1 n.1, hq second m.2 n.2]
  | _ => cases timeless

/-- The findings on a request, given those that an earlier state of this monitor made on it. -/
def Monitor.findingsSince (monitor : Monitor) (e : Event) (earlier : List (Rule × Finding)) : List (Rule × Finding) :=
  go monitor.watches earlier
where
  go : List Watch → List (Rule × Finding) → List (Rule × Finding)
    | ⟨rule, memory⟩ :: watches, known :: earlier =>
      (bif rule.condition.timeless then known else (rule, rule.finding e (rule.condition.value memory))) ::
        go watches earlier
    | _, _ => []

theorem Monitor.after_eq (monitor : Monitor) (events : List Event) :
    monitor.after events = ⟨monitor.policy, monitor.watches.map fun ⟨rule, memory⟩ =>
      ⟨rule, events.foldr (fun e m => rule.condition.record m e) memory⟩⟩ := by
  induction events with
  | nil => simp [after]
  | cons e events ih =>
    show (monitor.after events).record e = _
    simp [ih, record]

theorem Monitor.findingsSince_eq (monitor : Monitor) (events : List Event) (e : Event) :
    (monitor.after events).findingsSince e (monitor.findings e) = (monitor.after events).findings e := by
  simp only [after_eq, findingsSince, findings]
  induction monitor.watches with
  | nil => rfl
  | cons watch _ ih =>
    obtain ⟨rule, memory⟩ := watch
    simp only [List.map_cons, findingsSince.go, ih]
    cases timeless : rule.condition.timeless
    · rfl
    · simpa using congrArg (rule.finding e) (Formula.value_timeless timeless ..)

end LeanGuard
