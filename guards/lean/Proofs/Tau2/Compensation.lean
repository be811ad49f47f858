import Proofs.Quota
import Proofs.Tau2.Airline

/-! # Airline: each certificate has a disruption of its own -/

open LeanGuard

namespace Policies.Tau2.Airline

variable {reading : Reading} {state : State} {history older : List Event} {e : Event}

/-- This kind of disruption of this booking earns the amount, and its facts were confirmed in `older`. -/
def Earns (older : List Event) (membership : Text) (amount : Int) (kind : Disruption) (booking : Booking) : Prop :=
  amount = (kind.rate * booking.was.passengers : Nat) ∧
  (membership ≠ "regular" ∨ booking.was.insured ∨ booking.was.cabin = "business") ∧
  (kind matches .delayed → booking.now.cancelled ∨ ¬ booking.now.legs.isPerm booking.was.legs) ∧
  (∃ read ∈ older, read.kind = .success ∧ read.tool = "get_reservation_details" ∧
    reservationId read = .ok (.text booking.was.id)) ∧
  ∃ flight ∈ booking.was.flights, flight.status = kind.status ∧
    ∃ read ∈ older, read.kind = .success ∧ read.tool = "get_flight_status" ∧ askedFlight read = .ok (toValue flight.leg)

instance {membership amount kind booking} : Decidable (Earns older membership amount kind booking) := by
  unfold Earns; infer_instance

/-- How many certificates have been sent to the customer of `e`, for its amount. -/
def sentLike (e : Event) (older : List Event) : Nat :=
  older.countP fun x => x.kind = .success ∧ x.tool = "send_certificate" ∧ customerAndAmount x = customerAndAmount e

/-- More disruptions earn this amount than have been paid it. -/
def HasOwnClaim (e : Event) (older : List Event) : Prop :=
  Gives (bookings e) fun held => Gives (membership e) fun membership => Gives (e.arg "amount") fun amount =>
    sentLike e older < held.countP (Earns older membership amount .cancelled ·) +
      held.countP (Earns older membership amount .delayed ·)

theorem lawful_before {policy clock pending} (lawful : Lawful policy clock pending history) (past : older <:+ history) :
    ∃ clock pending, Lawful policy clock pending older := by
  induction lawful with
  | start => cases List.suffix_nil.mp past; exact ⟨_, _, .start⟩
  | tick _ _ ih => exact ih past
  | consent a b ih => exact (List.suffix_cons_iff.mp past).elim (· ▸ ⟨_, _, a.consent b⟩) ih
  | dispatch a b c d ih => exact (List.suffix_cons_iff.mp past).elim (· ▸ ⟨_, _, a.dispatch b c d⟩) ih
  | settle status a b c d ih => exact (List.suffix_cons_iff.mp past).elim (· ▸ ⟨_, _, a.settle status b c d⟩) ih

theorem sent_lt {policy clock pending limit} (lawful : Lawful policy clock pending older)
    (sends : e.tool = "send_certificate") (sat : Sat (certificates limit) (e.call :: older)) :
    ∃ bound, limit e.call = .ok bound ∧ sentLike e older < bound := by
  have ⟨key, keyed, _⟩ := sat_scope.mp sat
  have ⟨bound, limited, le⟩ := sat_quota sat (by simp [sends]) keyed
  refine ⟨bound, limited, ?_⟩
  suffices sentLike e older ≤ ((effective [] older).map
      (share ["send_certificate"] (fun _ => .ok 1) none customerAndAmount key e.started)).sum by
    simp only [lawful.balance_eq, effective, List.map_append, List.sum_append, List.nil_append, Check.getD] at le this
    omega
  clear lawful sat le ‹Sat ..›
  induction older with
  | nil => simp [sentLike]
  | cons x older ih =>
    have same : x.call.tool = x.tool ∧ customerAndAmount x.call = customerAndAmount x := ⟨rfl, rfl⟩
    have keyed : customerAndAmount e = .ok key := keyed
    simp only [sentLike, effective, List.nil_append, List.countP_cons, List.filter_cons] at ih ⊢
    split
    next counted =>
      simp only [decide_eq_true_eq] at counted
      simpa [counted, share, same, keyed, InWindow, Check.getD, Nat.add_comm] using ih
    · split <;> first | exact ih | exact Nat.le_trans ih (Nat.le_add_left ..)

/-- The claim's reservation has been read, and the status of one of its disrupted flights. -/
def Confirmed (older : List Event) (claim : Claim) : Prop :=
  (∃ read ∈ older, read.kind = .success ∧ read.tool = "get_reservation_details" ∧
    reservationId read = .ok (.text claim.reservation)) ∧
  ∃ leg ∈ claim.flights,
    ∃ read ∈ older, read.kind = .success ∧ read.tool = "get_flight_status" ∧ askedFlight read = .ok (toValue leg)

instance {claim} : Decidable (Confirmed older claim) := by unfold Confirmed; infer_instance

theorem confirmed_at {source claims place} (listed : source e.call = .ok claims)
    (read : Sat (reservationRead source place) (e.call :: older))
    (status : Sat (statusRead source place) (e.call :: older)) : claims[place]?.any (Confirmed older ·) := by
  have ⟨_, id, read⟩ := sat_seenAt read
  have ⟨_, status⟩ := sat_atSomePlace status
  have ⟨_, leg, status⟩ := sat_seenAt status
  rcases found : claims[place]? with _ | claim <;> simp [listed, found] at id leg
  obtain ⟨leg, among, rfl⟩ := leg
  subst id
  exact decide_eq_true ⟨by simpa using read, leg, List.mem_of_getElem? among, by simpa using status⟩

theorem confirmed_for_each {claims} (listed : payable e.call = .ok claims) {found places}
    (sat : Sat (confirmedForEach found places) (e.call :: older)) :
    ∃ n ≤ found + places.countP (claims[·]?.any (Confirmed older ·)), Sat (certificates (upTo n)) (e.call :: older) := by
  induction places generalizing found with
  | nil => exact ⟨found, by simp, sat⟩
  | cons place rest ih =>
    rcases sat with ⟨⟨read, status⟩, sat⟩ | sat <;> have ⟨n, le, sat⟩ := ih sat <;> refine ⟨n, ?_, sat⟩
    · rw [List.countP_cons, if_pos (confirmed_at listed read status)]; omega
    · rw [List.countP_cons]; omega

theorem countP_places {α} (items : List α) (p : α → Bool) : places.countP (items[·]?.any p) ≤ items.countP p := by
  rcases items with _ | ⟨a, _ | ⟨b, _ | ⟨c, rest⟩⟩⟩ <;> simp [places, List.countP_cons] <;> omega

/-- Each rule on the grounds of a certificate applies once the one before it is met, so it has a claim to pay. -/
theorem has_payable (met : ∀ rule ∈ compensationRules, rule.when e = .ok true → Met rule (e :: older)) :
    has payable e = .ok true :=
  sat_holds.mp <| (met compensationAmount (by simp [compensationRules]) <|
    sat_holds.mp <| (met compensationAfterChange (by simp [compensationRules]) <|
      sat_holds.mp <| (met compensationEligible (by simp [compensationRules]) <|
        sat_holds.mp <| (met compensationGrounds (by simp [compensationRules]) rfl).1 rfl).1 rfl).1 rfl).1 rfl

theorem earns {booking : Booking} {level kind} {amount : Int}
    (paid : ((booking.claim? level kind).map fun claim =>
      decide (Confirmed older claim) && claim.amount == amount && claim.due && claim.eligible).getD false) :
    Earns older level amount kind booking := by
  simp only [Booking.claim?] at paid
  split at paid
  · cases paid
  simp only [Option.map_some, Option.getD_some, Bool.and_eq_true, decide_eq_true_eq, beq_iff_eq] at paid
  obtain ⟨⟨⟨⟨read, _, disrupted, status⟩, rfl⟩, due⟩, eligible⟩ := paid
  obtain ⟨flight, among, rfl⟩ := List.mem_map.mp disrupted
  have ⟨held, same⟩ := List.mem_filter.mp among
  refine ⟨rfl, by simpa [or_assoc] using eligible, ?_, read, flight, held, eq_of_beq same, status⟩
  cases kind
  · nofun
  · simpa [Booking.changed] using due

/-- No customer gets more certificates of an amount than they have disruptions that earn it. -/
theorem certificates_have_their_own_claims (run : Run (policy reading) state history)
    (happened : e :: older <:+ history) (guarded : e.Guarded) (sends : e.tool = "send_certificate") :
    HasOwnClaim e older := by
  have tool : e.call.tool = "send_certificate" := sends
  have met (rule) (member : rule ∈ compensationRules) (when : rule.when e.call = .ok true) :=
    meets (rule := rule) (every_dispatch_admitted run happened guarded) (by rw [tool]; decide)
      (List.mem_append_right _ (gated_mem (List.mem_append_right _ member)))
      ⟨tool ▸ (by decide : ∀ rule ∈ compensationRules, rule.tools.contains "send_certificate") rule member, when⟩
  have some := has_payable met
  have ⟨claims, listed, nonempty⟩ := Check.map_eq_ok.mp some
  have atIssue : has atIssue e.call = .ok true := by simp at nonempty; simp [has, atIssue, listed, nonempty]
  have each := ((met compensationOwnClaim (by simp [compensationRules]) some).1 rfl).resolve_right fun unmet =>
    unmet ⟨(met compensationOnce (by simp [compensationRules]) rfl).1 rfl,
      (met compensationReservationRead (by simp [compensationRules]) atIssue).1 rfl,
      (met compensationStatusRead (by simp [compensationRules]) atIssue).1 rfl⟩
  have ⟨n, le, quota⟩ := confirmed_for_each listed each
  have ⟨_, _, lawful⟩ := lawful_before run.lawful ((List.suffix_cons ..).trans happened)
  obtain ⟨_, ⟨⟩, fewer⟩ := sent_lt lawful sends quota
  have enough : sentLike e older < claims.countP (Confirmed older ·) := by
    have := countP_places claims (Confirmed older ·)
    omega
  simp only [payable, ofAmount, dueClaims, eligibleClaims, Airline.claims, Check.bind_eq_ok, Check.pure_eq,
    Check.ok.injEq] at listed
  obtain ⟨amount, asked, _, ⟨_, ⟨_, ⟨held, found, level, member, rfl⟩, rfl⟩, rfl⟩, rfl⟩ := listed
  refine gives_iff.mpr ⟨held, found, gives_iff.mpr ⟨level, member, gives_iff.mpr ⟨amount, asked, ?_⟩⟩⟩
  simp only [List.countP_filter, List.flatMap_cons, List.flatMap_nil, List.append_nil, List.countP_append,
    List.countP_filterMap] at enough
  exact Nat.lt_of_lt_of_le enough <| Nat.add_le_add
    (List.countP_mono_left fun _ _ paid => decide_eq_true (earns paid))
    (List.countP_mono_left fun _ _ paid => decide_eq_true (earns paid))

end Policies.Tau2.Airline
