import Proofs.Decision
import Spec.Run

/-! # Whole runs: the monitor follows the history, and nothing is dispatched that was not admitted -/

namespace LeanGuard

variable {policy : Policy} {state : State} {clock : Nat} {pending history older : List Event} {e : Event}

/-- All that the step function can do to the clock, the pending calls and the history. -/
inductive Lawful (policy : Policy) : Nat → List Event → List Event → Prop where
  | start : Lawful policy 0 [] []
  | tick {clock later : Nat} {pending history : List Event} : Lawful policy clock pending history → clock ≤ later →
    Lawful policy later pending history
  | consent {clock : Nat} {pending history : List Event} {e : Event} : Lawful policy clock pending history →
    e.kind = .approval ∨ e.kind = .revocation → Lawful policy clock pending (e :: history)
  | dispatch {clock : Nat} {pending history : List Event} {e : Event} : Lawful policy clock pending history →
    e.kind = .dispatch → e.started = clock → (e.origin = .guarded → Admits policy history e.call) →
    Lawful policy clock (e :: pending) (e :: history)
  | settle {clock : Nat} {pending rest history : List Event} {e dispatch : Event} (status : Status) :
    Lawful policy clock pending history → pending.Perm (dispatch :: rest) → e.kind = status.kind → e.call = dispatch.call →
    Lawful policy clock rest (e :: history)

theorem State.request_eq {input} (h : state.request input = some e) : e.requestAt state.clock = e := by
  cases input <;> simp [request] at h <;> first | (subst h; rfl) | (obtain ⟨_, _, rfl⟩ := h; rfl)

theorem perm_of_find? {α} {p : α → Bool} {items : List α} {a} (h : items.find? p = some a) :
    items.Perm (a :: items.eraseP p) := by
  induction items with
  | nil => simp at h
  | cons b items ih =>
    cases hb : p b <;> simp [hb] at h ⊢
    · exact ((ih h).cons b).trans (.swap ..)
    · simp [h]

/-- The monitor is that of the history, and the history is lawful. -/
def Sound (policy : Policy) (state : State) (history : List Event) : Prop :=
  state.monitor = (Monitor.start policy).after history ∧ Lawful policy state.clock state.pending history

theorem Sound.handle (sound : Sound policy state history) (input : Input) :
    Sound policy (state.handle input).state ((state.handle input).event.toList ++ history) := by
  have ⟨monitor, lawful⟩ := sound
  have recorded (e : Event) : state.monitor.record e = (Monitor.start policy).after (e :: history) := by
    rw [monitor]; rfl
  have started {e} (h : state.request input = some e) : e.started = state.clock := by
    rw [← State.request_eq h]; rfl
  unfold State.handle
  split
  · exact sound
  · exact sound
  · exact ⟨recorded _, lawful.consent (.inl rfl)⟩
  · exact ⟨recorded _, lawful.consent (.inr rfl)⟩
  next e request =>
    split
    next admits =>
      refine ⟨recorded _, lawful.dispatch rfl (started request :) fun _ => ?_⟩
      rw [monitor, decision_iff_ltl, ← State.request_eq request] at admits
      rw [← State.request_eq request]
      exact admits
    · exact sound
  next request => exact ⟨recorded _, lawful.dispatch rfl (started request :) nofun⟩
  next request => exact ⟨recorded _, lawful.dispatch rfl (started request :) nofun⟩
  · split
    next found => exact ⟨recorded _, lawful.settle _ (perm_of_find? found) rfl rfl⟩
    · exact sound
  · exact sound

theorem Sound.tick (sound : Sound policy state history) (time : Nat) : Sound policy (state.tick time) history :=
  ⟨sound.1, sound.2.tick (Nat.le_max_left ..)⟩

theorem Run.sound (run : Run policy state history) : Sound policy state history := by
  induction run with
  | start => exact ⟨rfl, .start⟩
  | step time input _ ih => exact (ih.tick time).handle input

theorem Run.lawful (run : Run policy state history) : Lawful policy state.clock state.pending history := run.sound.2

theorem Monitor.verdict_allow (monitor : Monitor) : monitor.verdict e = .allow ↔ monitor.admits e := by
  unfold Monitor.verdict; split <;> simp [*]

theorem Monitor.firstVerdict_allow (monitor : Monitor) : monitor.firstVerdict e = .allow ↔ monitor.admits e := by
  simp only [Monitor.firstVerdict]; repeat' split
  all_goals simp [*]

/-- At any point of a run, the engine replies `allow` just when it is asked about a request that is admitted. -/
theorem allow_iff_admitted (run : Run policy state history) (time : Nat) (input : Input) :
    (state.step time input).reply = .allow ↔
      (input matches .propose _ | .answer _ | .reserve) ∧
        ∃ e, (state.tick time).request input = some e ∧ Admits policy history e := by
  have monitor := (run.sound.tick time).1
  simp only [← decision_iff_ltl, ← monitor, State.step]
  generalize state.tick time = state
  unfold State.handle
  split <;> (try split) <;> simp_all [State.add, State.dispatch, Monitor.verdict_allow, Monitor.firstVerdict_allow]

/-- A reservation that directly follows an `allow` of its proposal, at the same time, is allowed too. So a host need not
wait for that reply. -/
theorem reserve_follows_allow {time input} (deciding : input matches .propose _ | .answer _)
    (allowed : (state.step time input).reply = .allow) :
    ((state.step time input).state.step time .reserve).reply = .allow := by
  have ⟨e, request, admits, next⟩ : ∃ e, (state.tick time).request input = some e ∧ state.monitor.admits e ∧
      (state.step time input).state = { state.tick time with proposal := some e } := by
    revert allowed
    unfold State.step State.handle
    split <;> simp_all [State.tick, Monitor.verdict_allow, Monitor.firstVerdict_allow]
  have same : e.requestAt (max state.clock time) = e := State.request_eq request
  rw [next]
  simp [State.step, State.handle, State.request, State.tick, State.dispatch, State.add, same, admits]

theorem Lawful.admitted (lawful : Lawful policy clock pending history) (happened : e :: older <:+ history)
    (guarded : e.Guarded) : Admits policy older e.call := by
  have ⟨kind, origin⟩ := guarded
  induction lawful with
  | start => simp at happened
  | tick _ _ ih => exact ih happened
  | consent _ _ ih | dispatch _ _ _ _ ih => rw [List.suffix_cons_iff] at happened; grind
  | settle status _ _ _ _ ih => rw [List.suffix_cons_iff] at happened; cases status <;> grind [Status.kind]

/-- Every dispatch was admitted on the history before it, unless it is marked as an audit's or the user's. -/
theorem every_dispatch_admitted (run : Run policy state history) (happened : e :: older <:+ history)
    (guarded : e.Guarded) : Admits policy older e.call := run.lawful.admitted happened guarded

/-- Only `force` marks a dispatch as an audit's, and only `observe` as the user's. -/
theorem only_force_and_observe_bypass {time input} (added : (state.step time input).event = some e)
    (dispatch : e.kind = .dispatch) (unguarded : ¬ e.Guarded) :
    input = .force ∧ e.origin = .audit ∨ (∃ call, input = .observe call) ∧ e.origin = .user := by
  unfold State.step State.handle at added
  split at added <;> (try split at added) <;> simp [State.add, State.dispatch] at added <;> subst added <;>
    simp_all [Event.Guarded]
  cases ‹Status› <;> cases dispatch

theorem Lawful.dispatched (lawful : Lawful policy clock pending history) :
    ∀ call ∈ effective pending history, ∃ e ∈ history, e.kind = .dispatch ∧ e.call = call := by
  induction lawful with
  | start => simp [effective]
  | tick _ _ ih => exact ih
  | consent _ _ ih | dispatch _ _ _ _ ih =>
    simp only [effective, List.forall_mem_map, List.mem_append, List.mem_filter] at ih ⊢
    grind
  | settle _ _ perm _ _ ih =>
    simp only [effective, List.forall_mem_map, List.mem_append, List.mem_filter, perm.mem_iff] at ih ⊢
    grind

/-- Every call that is running or has had an effect was dispatched, with those very arguments and facts. -/
theorem every_effect_dispatched (run : Run policy state history) :
    ∀ call ∈ effective state.pending history, ∃ e ∈ history, e.kind = .dispatch ∧ e.call = call :=
  run.lawful.dispatched

end LeanGuard
