import Proofs.Run
import Proofs.Vocabulary

/-! # Whole runs: no quota is exceeded, and no one-shot action repeats -/

namespace LeanGuard

variable {policy : Policy} {state : State} {rule : Rule} {clock : Nat} {pending history : List Event}
  {tools : List Text} {limit amount : Event → Check Nat} {window : Window} {per : Event → Check Value}

/-- Dispatches less clean failures, each weighed by its call. This is what the monitor adds up. -/
def balance (weigh : Event → Nat) (history : List Event) : Int :=
  (history.map fun e => e.kind.charge * (weigh e.call : Int)).sum

@[simp] theorem balance_cons {weigh e} :
    balance weigh (e :: history) = e.kind.charge * weigh e.call + balance weigh history := by
  simp [balance]

/-- The balance is the weight of the calls that have had an effect or may have. -/
theorem Lawful.balance_eq (lawful : Lawful policy clock pending history) (weigh : Event → Nat) :
    balance weigh history = ((effective pending history).map weigh).sum := by
  induction lawful with
  | start => rfl
  | tick _ _ ih => exact ih
  | consent _ kind ih => rcases kind with kind | kind <;> simp [ih, effective, kind, Kind.charge]
  | dispatch _ kind _ _ ih => simp [ih, effective, kind, Kind.charge]
  | settle status _ perm kind call ih =>
    have sum := (perm.map (weigh ∘ (·.call))).sum_nat
    cases status <;> simp [ih, effective, kind, Status.kind, Kind.charge, sum, call] <;> omega

theorem Lawful.balance_mono (lawful : Lawful policy clock pending history) {less more : Event → Nat}
    (le : ∀ call, less call ≤ more call) : balance less history ≤ balance more history := by
  rw [lawful.balance_eq, lawful.balance_eq, Int.ofNat_le]
  induction effective pending history with
  | nil => simp
  | cons call _ ih => simpa using Nat.add_le_add (le call) ih

/-- What a call adds to a quota, for this key and at this time. -/
def share (tools : List Text) (amount : Event → Check Nat) (window : Window) (per : Event → Check Value)
    (key : Value) (now : Nat) (call : Event) : Nat :=
  if call.tool ∈ tools ∧ per call = .ok key ∧ InWindow window now call.started then (amount call).getD 0 else 0

theorem quotaWeight_eq (e : Event) :
    (quotaWeight tools amount e).getD 0 = if e.tool ∈ tools then e.kind.charge * (amount e.call).getD 0 else 0 := by
  by_cases e.tool ∈ tools <;> by_cases e.kind.charge = 0 <;> by_cases e.origin = .guarded <;>
    cases h : amount e.call <;>
    simp [quotaWeight, charged, ofCall, Bool.cond_eq_ite, map_eq_pure_bind, -bind_pure_comp, *]

theorem quotaKey_eq {key} (e : Event) :
    quotaKey tools per e = .ok (some key) ↔ e.kind.charge ≠ 0 ∧ e.tool ∈ tools ∧ per e.call = .ok key := by
  by_cases e.tool ∈ tools <;> by_cases e.kind.charge = 0 <;> by_cases e.origin = .guarded <;>
    cases h : per e.call <;>
    simp [quotaKey, charged, ofCall, Bool.cond_eq_ite, map_eq_pure_bind, -bind_pure_comp, *]

theorem sum_quotaWeight (key now) (history : List Event) :
    (((keyed (quotaKey tools per) key history).filter (InWindow window now ·.started)).map
      (quotaWeight tools amount · |>.getD 0)).sum = balance (share tools amount window per key now) history := by
  induction history with
  | nil => rfl
  | cons e history ih =>
    have tool : e.call.tool = e.tool := rfl
    have started : e.call.started = e.started := rfl
    rw [balance_cons, ← ih]
    simp only [keyed, List.filter_cons, quotaKey_eq, share, tool, started]
    by_cases e.kind.charge = 0 <;> by_cases e.tool ∈ tools <;> by_cases per e.call = .ok key <;>
      by_cases InWindow window now e.started <;> simp [-List.filter_filter, quotaWeight_eq e, *]

theorem sat_quota {e : Event} {key} (sat : Sat (quota tools limit amount window per) (e.call :: history))
    (tool : e.tool ∈ tools) (keyed : per e.call = .ok key) :
    ∃ bound, limit e.call = .ok bound ∧
      (amount e.call).getD 0 + balance (share tools amount window per key e.started) history ≤ bound := by
  simp only [quota, sat_scope, keyed, Check.ok.injEq, exists_eq_left'] at sat
  simp only [Sat, List.head?_cons, Option.some.injEq, exists_eq_left', List.tail_cons, List.map_cons, List.sum_cons,
    sum_quotaWeight, Check.map_eq_ok] at sat
  obtain ⟨_, ⟨bound, limited, rfl⟩, le⟩ := sat
  rw [quotaWeight_eq, if_pos (show e.call.tool ∈ tools from tool)] at le
  exact ⟨bound, limited, by simpa [Event.call, Kind.charge] using le⟩

/-- At every point of a run, and for every key, the calls admitted under a quota that are running, have succeeded
or may have had an effect amount to no more than its limit, within its window. -/
theorem quota_never_exceeded (run : Run policy state history)
    (requires : policy.Requires rule (quota tools limit amount window per))
    {bound : Nat} (bounded : ∀ e n, limit e = .ok n → n ≤ bound) (key : Value) :
    ((effective state.pending history).map fun call =>
      if call.origin = .guarded ∧ rule.Applies call then share tools amount window per key state.clock call else 0).sum
      ≤ bound := by
  have lawful := run.lawful
  rw [← Int.ofNat_le, ← lawful.balance_eq]
  generalize state.clock = clock, state.pending = pending at lawful
  clear run
  induction lawful with
  | start => simp [balance]
  | tick lawful later ih =>
    refine Int.le_trans (lawful.balance_mono fun call => ?_) ih
    cases window <;> simp [share, InWindow] <;> grind
  | consent _ kind ih => rcases kind with kind | kind <;> simpa [kind, Kind.charge] using ih
  | settle status _ _ kind _ ih => cases status <;> simp only [balance_cons, kind, Status.kind, Kind.charge] <;> omega
  | @dispatch clock _ history e lawful kind started admits ih =>
    simp only [balance_cons, kind, Kind.charge]
    by_cases counted : (e.call.origin = .guarded ∧ rule.Applies e.call) ∧ e.call.tool ∈ tools ∧ per e.call = .ok key
    · have ⟨⟨origin, applies⟩, tool, keyed⟩ := counted
      have ⟨n, limited, le⟩ := sat_quota ((admits origin).meets requires applies) tool keyed
      have := bounded _ _ limited
      have := lawful.balance_mono (more := share tools amount window per key clock)
        (less := fun call =>
          if call.origin = .guarded ∧ rule.Applies call then share tools amount window per key clock call else 0)
        (by grind)
      have : share tools amount window per key clock e.call ≤ (amount e.call).getD 0 := by grind [share]
      rw [started] at le
      rw [if_pos ⟨origin, applies⟩]
      omega
    · have : (if e.call.origin = .guarded ∧ rule.Applies e.call
          then share tools amount window per key clock e.call else 0) = 0 := by
        grind [share]
      omega

/-- Of the calls admitted under a one-shot rule with one key, at most one is running, has succeeded or may
have had an effect. -/
theorem one_shot_never_repeats (run : Run policy state history) (requires : policy.Requires rule (oneShot tools per))
    (key : Value) :
    (effective state.pending history).countP
      (fun call => call.origin = .guarded ∧ rule.Applies call ∧ call.tool ∈ tools ∧ per call = .ok key) ≤ 1 := by
  refine Nat.le_trans (Nat.le_of_eq ?_) (quota_never_exceeded run requires (by simp [upTo]) key)
  induction effective state.pending history with
  | nil => rfl
  | cons call _ ih =>
    rw [List.countP_cons, ih, List.map_cons, List.sum_cons, Nat.add_comm]
    congr 1
    simp [share, InWindow]
    grind

end LeanGuard
