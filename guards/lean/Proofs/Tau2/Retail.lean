import Proofs.Tau2.Common

/-! # Retail: one customer is served -/

open LeanGuard

namespace Policies.Tau2.Retail

variable {reading : Reading} {state : State} {history older : List Event} {e : Event}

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

end Policies.Tau2.Retail
