import Proofs.Changes
import Proofs.Run

/-! # A repair is an allowed edit on the same record, and is admitted once its steps succeed and consent is given -/

namespace LeanGuard

variable {policy : Policy} {state : State} {history : List Event} {e : Event} {args : Value}

/-- `args` repairs the request: the edit is acceptable, and the edited request, with the policy's approvers'
approvals of it, is admitted by the LTL semantics. -/
def Repairs (policy : Policy) (history : List Event) (e : Event) (args : Value) : Prop :=
  policy.EditOK e args ∧
    Admits policy ((policy.edit e args).approvals policy.approvers ++ history) (policy.edit e args)

instance : Decidable (Repairs policy history e args) := inferInstanceAs (Decidable (_ ∧ _))

theorem admitsApproved_iff {approvers} :
    ((Monitor.start policy).after history).admitsApproved approvers e ↔
      Admits policy (e.approvals approvers ++ history) e := by
  rw [← decision_iff_ltl, Monitor.admitsApproved]
  simp [Monitor.after]

/-- Each step only reads, and is admitted once those before it have succeeded. After them all, `args` repairs
the request. -/
def RepairsAfter (policy : Policy) (e : Event) (args : Value) : List Tool.Step → List Event → Prop
  | [], history => Repairs policy history e args
  | step :: rest, history =>
    policy.onlyReads (policy.ahead e step) ∧ Admits policy history (policy.ahead e step) ∧
      RepairsAfter policy e args rest ((policy.ahead e step).succeeding ++ history)

theorem mends_iff : ((Monitor.start policy).after history).mends e args ↔ Repairs policy history e args := by
  simp [Monitor.mends, admitsApproved_iff, Repairs]

theorem mends_of_mem_offers {monitor : Monitor} {offer} (found : offer ∈ monitor.offers e) :
    monitor.mends e offer.args ∧ offer = monitor.policy.offer e offer.args := by
  obtain ⟨args, member, rfl⟩ := List.mem_map.mp (offers_change_least found).1
  exact ⟨(List.mem_filter.mp member).2, rfl⟩

/-- Whatever the search returns satisfies `EditOK`, is admitted once consent is given, and comes with its changes. -/
theorem repair_sound {offer} (found : offer ∈ ((Monitor.start policy).after history).offers e) :
    Repairs policy history e offer.args ∧ offer = policy.offer e offer.args := by
  simpa only [mends_iff, Monitor.policy_after] using mends_of_mem_offers found

/-- The search finds a repair just when one of the candidates is one. -/
theorem repair_complete :
    (∃ offer, offer ∈ ((Monitor.start policy).after history).offers e) ↔
      ∃ args ∈ ((Monitor.start policy).after history).candidates e, Repairs policy history e args := by
  simp only [← mends_iff]
  generalize (Monitor.start policy).after history = monitor
  constructor
  · intro ⟨_, found⟩
    obtain ⟨args, member, _⟩ := List.mem_map.mp (offers_change_least found).1
    exact ⟨args, List.mem_filter.mp member⟩
  · intro ⟨args, mended⟩
    obtain ⟨_, member, least⟩ := exists_lightest
      (List.ne_nil_of_mem (List.mem_map_of_mem (f := monitor.policy.offer e) (List.mem_filter.mpr mended)))
    exact (no_choice_is_made member least).imp fun _ kept => kept.1

/-- No repair turns a call into one on another record. -/
theorem repairs_keep_the_record (repairs : Repairs policy history e args) :
    (policy.edit e args).tool = e.tool ∧ (policy.edit e args).resource = e.resource := ⟨rfl, repairs.1.1⟩

theorem through_sound {steps later} (ran : ((Monitor.start policy).after history).through e steps = some later)
    (mended : later.mends e args) : RepairsAfter policy e args steps history := by
  induction steps generalizing history with
  | nil => cases ran; exact mends_iff.mp mended
  | cons step rest ih =>
    simp only [Monitor.through, Monitor.policy_after, Option.ite_none_right_eq_some, Bool.and_eq_true] at ran
    exact ⟨ran.1.1, decision_iff_ltl.mp ran.1.2, ih (history := _ ++ history) ran.2⟩

theorem enough_needed {α} [BEq α] {enough : List α → Bool} {items} (all : enough items) :
    enough (needed enough items) :=
  List.foldlRecOn (motive := fun kept => enough kept = true) items _ all fun kept before item _ => by
    split <;> assumption

/-- If the steps of a remedy succeed, each of its offers is a repair. -/
theorem remedy_sound {steps remedy offer} (sought : ((Monitor.start policy).after history).remedy e steps = remedy)
    (found : offer ∈ remedy.offers) : RepairsAfter policy e offer.args remedy.steps history := by
  subst sought
  unfold Monitor.remedy at found ⊢
  split at found
  · cases found
  next later ran =>
    generalize offered : (if !steps.isEmpty && later.mends e e.args then [⟨e.args, []⟩] else later.offers e) = offers at *
    have mended : offers.all (later.mends e ·.args) := by
      subst offered
      split
      next h => simpa using (Bool.and_eq_true_iff.mp h).2
      · exact List.all_eq_true.mpr fun _ member => (mends_of_mem_offers member).1
    dsimp only at found ⊢
    split at found
    · cases found
    next some =>
      rw [if_neg some]
      obtain ⟨_, ran, mended⟩ := (Option.any_eq_true _ _).mp <| enough_needed (items := steps)
        (enough := fun steps => (((Monitor.start policy).after history).through e steps).any
          fun later => offers.all (later.mends e ·.args)) (by rw [ran]; exact mended)
      exact through_sound ran (List.all_eq_true.mp mended _ found)

/-- Over all possible arguments, a repair exists for the evaluator just when one exists for the LTL semantics. -/
theorem repair_exists_iff_ltl :
    (∃ args, policy.EditOK e args ∧
      ((Monitor.start policy).after history).admitsApproved policy.approvers (policy.edit e args)) ↔
      ∃ args, Repairs policy history e args := by
  simp [admitsApproved_iff, Repairs]

theorem at_most_32_candidates (monitor : Monitor) : (monitor.candidates e).length ≤ 32 := by
  unfold Monitor.candidates
  split
  · exact List.length_take_le ..
  · simp

/-- Nobody has been asked about a new proposal, so its answers are taken at their most favourable. -/
def hopedFor (policy : Policy) : Input → Event → Event
  | .propose _, e => { e with evidence := .object (policy.favourable e) }
  | _, e => e

/-- Each offer in any reply of the engine repairs the request, if the reply's steps succeed. -/
theorem suggested_repair_sound {time input denial offer} (run : Run policy state history)
    (denied : (state.step time input).reply = .deny denial) (suggested : offer ∈ denial.remedy.offers) :
    ∃ e, (state.tick time).request input = some e ∧
      RepairsAfter policy (hopedFor policy input e) offer.args denial.remedy.steps history := by
  have monitor := (run.sound.tick time).1
  unfold State.step at denied
  generalize state.tick time = state at *
  have sound {e failures} (h : state.monitor.denial e failures = denial) :
      RepairsAfter policy e offer.args denial.remedy.steps history := by
    obtain ⟨sought, steps, remedy⟩ : ∃ (sought : Bool) (steps : _),
        denial.remedy = if sought then state.monitor.remedy e steps else {} := h ▸ ⟨_, _, rfl⟩
    cases sought
    · rw [remedy] at suggested; cases suggested
    · exact remedy_sound (monitor ▸ remedy.symm) suggested
  have verdict {e} (h : state.monitor.verdict e = .deny denial) :
      RepairsAfter policy e offer.args denial.remedy.steps history := by
    unfold Monitor.verdict at h
    split at h
    · cases h
    · exact sound (Reply.deny.inj h)
  have own : state.monitor.policy = policy := by rw [monitor, Monitor.policy_after]
  unfold State.handle at denied
  split at denied
  next e request =>
    refine ⟨e, request, ?_⟩
    simp only [Monitor.firstVerdict, if_true, own] at denied
    repeat' split at denied
    · cases denied
    · cases denied
    · exact sound (Reply.deny.inj denied)
  next e request => exact ⟨e, request, verdict denied⟩
  · cases denied
  · cases denied
  next e request =>
    split at denied
    · cases denied
    · exact ⟨e, request, verdict denied⟩
  all_goals first | cases denied | (split at denied <;> cases denied)

end LeanGuard
