import Proofs.Tau2.Common

/-! # Airline: what has flown is not cancelled, and one user is served -/

open LeanGuard

namespace Policies.Tau2.Airline

variable {reading : Reading} {state : State} {history older : List Event} {e : Event}

theorem meets {rule : Rule} (admits : Admits (policy reading) older e) (write : e.tool ∈ writes)
    (member : rule.gated onRecord ∈ (policy reading).rules) (applies : rule.Applies e) : Met rule (e :: older) :=
  met_behind_gate admits member
    (sat_holds.mp (admits.required knownRecord (by simp [policy]) rfl ⟨only_contains write, rfl⟩)) applies

theorem meets_cancel {rule : Rule} (admits : Admits (policy reading) older e) (write : e.tool ∈ writes)
    (member : rule ∈ cancelRules) : rule.Applies e → Met rule (e :: older) :=
  meets admits write (List.mem_append_right _ (gated_mem (by simp [member])))

/-- No flight of the reservation had flown when this call was made, or any earlier call about it. -/
def NeverFlew (e : Event) (older : List Event) : Prop :=
  Gives (reservation e) fun r => r.flown.isEmpty ∧
    ∀ earlier ∈ older, earlier.kind = .dispatch →
      earlier.tool ∈ "get_reservation_details" :: "cancel_reservation" :: changes →
        ¬ Gives (reservation earlier) fun before => before.id = r.id ∧ ¬ before.flown.isEmpty

theorem never_flew {r} (found : reservation e = .ok r) (unflown : r.flown.isEmpty)
    (met : Met neverFlown (e.call :: older)) : NeverFlew e older := by
  refine gives_iff.mpr ⟨r, found, unflown, fun earlier among kind tool shown => met.2 rfl ?_⟩
  have ⟨before, read, same, flown⟩ := gives_iff.mp shown
  have key : shownFlown earlier = some (.text r.id) := by
    rw [shownFlown, List.contains_iff_mem.mpr tool, kind, read]
    simpa [Functor.map, Check.bind, Check.getD, same] using flown
  refine sat_scope.mpr ⟨.text r.id, by simp [show reservation e.call = _ from found], sat_once_holds.mpr ?_⟩
  exact ⟨earlier, .tail _ (List.mem_filter.mpr ⟨among, by simp [key]⟩), by simp [InWindow], by simp [kind]⟩

/-- A reservation that is cancelled had not flown at any point of the conversation, and has one of the four grounds. -/
theorem cancellations_have_grounds (run : Run (policy reading) state history) (happened : e :: older <:+ history)
    (guarded : e.Guarded) (cancels : e.tool = "cancel_reservation") :
    NeverFlew e older ∧ ∃ r, reservation e = .ok r ∧
      (r.ageSeconds ≤ 86400 ∨ (∃ flight ∈ r.flights, flight.status = "cancelled") ∨ r.cabin = "business" ∨
        r.insured ∧ e.answer cancelReason = .ok "health or weather") := by
  have tool : e.call.tool = "cancel_reservation" := cancels
  have on {names : List Text} (h : names.contains "cancel_reservation") : (Tools.only names).contains e.call.tool :=
    tool ▸ h
  have meets {rule} := meets_cancel (rule := rule) (every_dispatch_admitted run happened guarded) (tool ▸ .head _)
  have unflown := sat_holds.mp ((meets (rule := notFlown) (by simp [cancelRules]) ⟨on (by decide), rfl⟩).1 rfl)
  have grounds := sat_holds.mp ((meets (rule := cancellable) (by simp [cancelRules]) ⟨on (by decide), rfl⟩).1 rfl)
  have covered := fun when =>
    sat_holds.mp ((meets (rule := insuredReason) (by simp [cancelRules]) ⟨on (by decide), when⟩).1 rfl)
  have same : reservation e.call = reservation e ∧ e.call.answer cancelReason = e.answer cancelReason := ⟨rfl, rfl⟩
  rcases found : reservation e with r | _ <;> simp [same, found, insuredReason, require] at unflown grounds covered
  refine ⟨never_flew found (by simp [unflown]) (meets (by simp [cancelRules]) ⟨on (by decide), ?_⟩), r, rfl, ?_⟩
  · simp [neverFlown, forbid, same, found, unflown, tool]
  · simp [Reservation.freelyCancellable, Reservation.has] at grounds covered
    grind

/-- The change lists every flown flight again. If it changes the cabin, the reservation never flew. -/
def KeepsFlown (e : Event) (older : List Event) : Prop :=
  Gives (reservation e) fun r => Gives (cabin e) fun wanted =>
    if wanted = r.cabin then Gives (legs e) fun legs => ∀ leg ∈ r.flown, legs.contains leg else NeverFlew e older

/-- No change of flights drops a flown flight, or changes the cabin of a reservation that had flown at any point. -/
theorem flown_flights_stay (run : Run (policy reading) state history) (happened : e :: older <:+ history)
    (guarded : e.Guarded) (updates : e.tool = "update_reservation_flights") : KeepsFlown e older := by
  have admits := every_dispatch_admitted run happened guarded
  have tool : e.call.tool = "update_reservation_flights" := updates
  have write : e.call.tool ∈ writes := by rw [tool]; decide
  have on {names : List Text} (h : names.contains "update_reservation_flights") :
    (Tools.only names).contains e.call.tool := tool ▸ h
  have known := sat_holds.mp (admits.required knownRecord (by simp [policy]) rfl ⟨only_contains write, rfl⟩)
  have read : legible e.call = .ok true := sat_holds.mp <|
    (meets (rule := entryDetails) admits write (List.mem_append_right _ (gated_mem (by simp))) ⟨on (by decide), rfl⟩).1 rfl
  have member {rule} (h : rule ∈ changeRules) : (rule.gated legible).gated onRecord ∈ (policy reading).rules :=
    List.mem_append_right _ <| gated_mem <| List.mem_append_left _ <| List.mem_append_left _ <|
      List.mem_append_right _ <| gated_mem <| List.mem_append_right _ h
  have met {rule} (h : rule ∈ changeRules) (applies : rule.Applies e.call) : Met rule (e.call :: older) :=
    meets (rule := rule.gated legible) admits write (member h) ⟨applies.1, by simp [Rule.gated, read, applies.2]⟩
  have decided := (admits.evaluable _ (member (rule := cabinUnflown) (by simp [changeRules]))).1 (on (by decide))
  have same : reservation e.call = reservation e ∧ cabin e.call = cabin e ∧ legs e.call = legs e := ⟨rfl, rfl, rfl⟩
  rcases found : reservation e with r | _ <;> rcases asked : cabin e with wanted | _ <;>
    simp [Rule.gated, known, read, cabinUnflown, require, changesCabin, same, found, asked, Check.isOk] at decided
  have moves : changesCabin e.call = .ok (wanted != r.cabin) := by simp [changesCabin, same, found, asked]
  refine gives_iff.mpr ⟨r, found, gives_iff.mpr ⟨wanted, asked, ?_⟩⟩
  split
  next stays =>
    have kept := sat_holds.mp <| (met (rule := flownKept) (by simp [changeRules])
      ⟨on (by decide), by simp [flownKept, require, moves, stays]⟩).1 rfl
    simpa [flownDropped, same, found, gives_iff] using kept
  next differs =>
    have moves : changesCabin e.call = .ok true := by simp [moves, differs]
    have unflown := sat_holds.mp <| (met (rule := cabinUnflown) (by simp [changeRules]) ⟨on (by decide), moves⟩).1 rfl
    simp [same, found] at unflown
    exact never_flew found (by simp [unflown]) <| meets_cancel admits write (by simp [cancelRules])
      ⟨on (by decide), by simp [neverFlown, forbid, same, found, unflown, moves]⟩

/-- Every earlier write that the policy admitted was for the same customer. -/
def SameUser (e : Event) (older : List Event) : Prop :=
  ∀ earlier ∈ older, earlier.Guarded → earlier.tool ∈ writes → customer earlier = customer e

theorem writes_serve_one_user (run : Run (policy reading) state history) (happened : e :: older <:+ history)
    (guarded : e.Guarded) (write : e.tool ∈ writes) : SameUser e older := by
  have known {x past} (happened : x :: past <:+ history) (guarded : x.Guarded) (write : x.tool ∈ writes) :
      ∃ id, customer x = .ok id := by
    have := sat_holds.mp <| (every_dispatch_admitted run happened guarded).required knownRecord (by simp [policy]) rfl
      ⟨only_contains write, rfl⟩
    have ⟨id, found, _⟩ := Check.bind_eq_ok.mp this
    exact ⟨id, found⟩
  intro earlier among admitted wrote
  have ⟨later, past, split⟩ := List.append_of_mem among
  have ⟨theirs, other⟩ := known (List.IsSuffix.trans ⟨e :: later, by simp [split]⟩ happened (l₁ := earlier :: past)) admitted wrote
  have ⟨mine, own⟩ := known happened guarded write
  have alone := (meets (rule := oneUser) (every_dispatch_admitted run happened guarded) write
    (List.mem_append_right _ (gated_mem (by simp [identityRules]))) ⟨only_contains write, rfl⟩).2 rfl
  rw [other, own, Check.ok.injEq]
  exact Classical.byContradiction fun differs =>
    alone ⟨_, rfl, mine, own, earlier, among, theirs, by simp [served, admitted.1, admitted.2, wrote, other], differs⟩

end Policies.Tau2.Airline
