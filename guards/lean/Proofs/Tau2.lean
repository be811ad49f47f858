import Policies.Tau2
import Proofs.Run
import Proofs.Vocabulary

/-! # What the τ² policies guarantee of any run of the engine, under either reading

`e :: older <:+ history` says that `e` happened in the run, with `older` before it. -/

open LeanGuard

namespace Policies.Tau2

variable {reading : Reading} {state : State} {history older : List Event} {e : Event}

/-- An admitted call that passes a gate meets the requirements behind it. -/
theorem behind_gate {policy : Policy} {gate} {rule : Rule} (admits : Admits policy history e)
    (member : rule.gated gate ∈ policy.rules) (passes : gate e = .ok true) (applies : rule.Applies e) :
    rule.effect = .require → Sat rule.condition (e :: history) :=
  (admits.required (rule.gated gate) member · ⟨applies.1, by simp [Rule.gated, passes, applies.2]⟩)

theorem gated_mem {gate} {rule : Rule} {rules} (member : rule ∈ rules) : rule.gated gate ∈ whenever gate rules :=
  List.mem_map_of_mem member

namespace Retail

/-- Before any write, somebody was authenticated, and whoever was is the owner of what it changes. -/
theorem writes_only_for_the_authenticated (run : Run (policy reading) state history)
    (happened : e :: older <:+ history) (guarded : e.Guarded) (write : e.tool ∈ writes) :
    (∃ lookup ∈ older, authenticates lookup) ∧
      ∀ lookup ∈ older, authenticates lookup → customer lookup = customer e := by
  have admits := every_dispatch_admitted run happened guarded
  have member {rule} (h : rule ∈ general) : rule ∈ (policy reading).rules := List.mem_append_left _ h
  have on {names : List Text} (h : e.tool ∈ names) : (Tools.only names).contains e.call.tool :=
    List.contains_iff_mem.mpr h
  have personal : e.tool ∈ personal := .tail _ (.tail _ write)
  have known : onRecord e.call = .ok true :=
    sat_holds.mp (admits.required knownRecord (member (by simp [general])) rfl ⟨on write, rfl⟩)
  have someone := admits.required authenticated (member (by simp [general])) rfl
    ⟨on (List.mem_append_right _ personal), rfl⟩
  have applies : oneCustomer.Applies e.call := ⟨on (List.mem_append_right _ personal), known⟩
  have nobodyElse := admits.unforbidden oneCustomer (member (by simp [general])) rfl applies
  have ⟨_, head, mine, theirs⟩ := (admits.evaluable oneCustomer (member (by simp [general]))).2 applies
  cases head
  constructor
  · have ⟨lookup, among, _, found⟩ := sat_once_holds.mp someone
    rcases List.mem_cons.mp among with rfl | among
    · simp [authenticates, Event.call] at found
    · exact ⟨lookup, among, by simpa using found⟩
  · intro lookup among found
    have theirs := theirs lookup among
    change (customer e).isOk at mine
    rcases owner : customer e with key | _ <;> rcases user : customer lookup with other | _ <;>
      simp_all [Check.isOk, Functor.map, Check.bind]
    exact Classical.byContradiction fun differs =>
      nobodyElse ⟨_, rfl, key, owner, lookup, among, other, by simp [found, user], differs⟩

/-- Any two writes of a conversation change the records of the same customer. -/
theorem no_write_for_another_customer {first : Event} {oldest} (run : Run (policy reading) state history)
    (happened : e :: older <:+ history) (before : first :: oldest <:+ older) (guarded : e.Guarded ∧ first.Guarded)
    (write : e.tool ∈ writes ∧ first.tool ∈ writes) : customer e = customer first := by
  have earlier := before.trans ((List.suffix_cons ..).trans happened)
  have ⟨⟨lookup, among, found⟩, same⟩ := writes_only_for_the_authenticated run earlier guarded.2 write.2
  rw [← same lookup among found]
  exact ((writes_only_for_the_authenticated run happened guarded.1 write.1).2 lookup
    (before.subset (.tail _ among)) found).symm

end Retail

namespace Airline

/-- A reservation that is cancelled exists, has no flight in the air or landed, and has one of the four grounds. -/
theorem cancellations_have_grounds (run : Run (policy reading) state history) (happened : e :: older <:+ history)
    (guarded : e.Guarded) (cancels : e.tool = "cancel_reservation") :
    ∃ r, reservation e = .ok r ∧ (∀ flight ∈ r.flights, flight.status ≠ "flying" ∧ flight.status ≠ "landed") ∧
      (r.ageSeconds ≤ 86400 ∨ (∃ flight ∈ r.flights, flight.status = "cancelled") ∨ r.cabin = "business" ∨
        r.insured ∧ e.answer cancelReason = .ok "health or weather") := by
  have admits := every_dispatch_admitted run happened guarded
  have on {names : List Text} (h : names.contains "cancel_reservation") : (Tools.only names).contains e.call.tool := by
    rw [← cancels] at h; exact h
  have known : onRecord e.call = .ok true :=
    sat_holds.mp (admits.required knownRecord (by simp [policy]) rfl ⟨on (by decide), rfl⟩)
  have meets {rule} (h : rule ∈ cancelRules) := behind_gate (rule := rule) admits
    (List.mem_append_right _ (gated_mem (by simp [h]))) known
  have unflown := sat_holds.mp ((meets (rule := notFlown) (by simp [cancelRules]) ⟨on (by decide), rfl⟩) rfl)
  have grounds := sat_holds.mp ((meets (rule := cancellable) (by simp [cancelRules]) ⟨on (by decide), rfl⟩) rfl)
  have covered := fun when =>
    sat_holds.mp ((meets (rule := insuredReason) (by simp [cancelRules]) ⟨on (by decide), when⟩) rfl)
  have same : reservation e.call = reservation e ∧ e.call.answer cancelReason = e.answer cancelReason := ⟨rfl, rfl⟩
  rcases found : reservation e with r | _ <;> simp [same, found, insuredReason, require] at unflown grounds covered
  refine ⟨r, rfl, by simpa [Reservation.flown] using unflown, ?_⟩
  simp [Reservation.freelyCancellable, Reservation.has] at grounds covered
  grind

end Airline

namespace Telecom

/-- A line that is resumed is the customer's, its contract has not ended, and no bill is overdue or awaited. -/
theorem resumed_lines_are_in_good_standing {policy : Policy} (includes : rules ⊆ policy.rules)
    (run : Run policy state history) (happened : e :: older <:+ history) (guarded : e.Guarded)
    (resumes : e.tool = "resume_line") :
    ∃ account resumed today, bills e = .ok account ∧ line e = .ok resumed ∧ e.fact "today" = .ok (today : Text) ∧
      (∀ bill ∈ account, bill.status ≠ "Overdue" ∧ bill.status ≠ "Awaiting Payment") ∧
      ∀ last ∈ resumed.contractEnd, ¬ last < today := by
  have admits := every_dispatch_admitted run happened guarded
  have on {names : List Text} (h : names.contains "resume_line") : (Tools.only names).contains e.call.tool := by
    rw [← resumes] at h; exact h
  have known : onRecord e.call = .ok true :=
    sat_holds.mp (admits.required knownCustomer (includes (by simp [rules])) rfl ⟨on (by decide), rfl⟩)
  have owned : ownsLine e.call = .ok true := sat_holds.mp <| (behind_gate (rule := ownLine) admits
    (includes (List.mem_append_right _ (gated_mem (by simp [accountRules])))) known ⟨on (by decide), rfl⟩) rfl
  have member {rule} (h : rule ∈ suspensionRules) : (rule.gated ownsLine).gated onRecord ∈ policy.rules :=
    includes (List.mem_append_right _ (gated_mem (List.mem_append_right _ (gated_mem h))))
  have paid := sat_holds.mp <| (behind_gate admits (member (rule := billsPaid) (by simp [suspensionRules])) known
    ⟨on (by decide), by simp [Rule.gated, owned, billsPaid, require]⟩) rfl
  have running := sat_holds.mp <| (behind_gate admits (member (rule := contractRunning) (by simp [suspensionRules]))
    known ⟨on (by decide), by simp [Rule.gated, owned, contractRunning, require]⟩) rfl
  have same : bills e.call = bills e ∧ line e.call = line e ∧ e.call.fact (α := Text) = e.fact := ⟨rfl, rfl, rfl⟩
  simp [unpaid, billsThatAre, contractEnded, same] at paid running
  have ⟨account, listed, settled⟩ := paid
  have ⟨today, dated, resumed, found, unexpired⟩ := running
  exact ⟨account, resumed, today, listed, found, dated, settled, by simpa using (Option.any_eq_false ..).mp unexpired⟩

end Telecom
end Policies.Tau2
