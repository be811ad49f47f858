import Proofs.Pact.Policy
import Proofs.Quota
import Spec.PactGrants

/-! # Grants: untrusted text makes none, none lifts a source that the user did not name, and none is overspent -/

open LeanGuard Policies.Pact

namespace Pact

variable {history : List Event} {e : Event} {call : Call} {grant : Grant} {a : Argument} {source : Provenance}
  {state : State}

theorem Grant.trusted_iff : grant.trusted ↔ grant.Trusted := by simp [trusted, Trusted]

theorem Grant.pointsTo_iff : grant.pointsTo a source ↔ grant.Points a source := by
  cases named : source.named <;> simp [pointsTo, Points, trusted_iff, termsOf, named, and_assoc]

theorem Term.allows_iff {term : Term} : term.allows a ↔ (∀ datum ∈ a.values, datum.text ∉ term.excluded) ∧
    ∀ most amount, term.ceiling = some most → a.amount = some amount → amount ≤ most := by
  cases ceiling : term.ceiling <;> cases amount : a.amount <;> simp [allows, ceiling, amount]

theorem Grant.draws_lift (draws : a.Draws source) : (grant.apply a).Draws (grant.lift a source) := by
  obtain ⟨datum, mem, given⟩ := draws
  refine ⟨_, List.mem_map_of_mem mem, ?_⟩
  rcases given with given | ⟨empty, rfl⟩
  · exact .inl (List.mem_map_of_mem given)
  · exact .inr ⟨by simp [empty], by simp [lift, pointsTo, Provenance.unknown]⟩

/-- Below L3, a call passes under a grant only if the grant authorises it. -/
theorem passes_only_as_granted (level : call.level ≠ .L3) (passes : (call.under grant).Passes) :
    grant.Authorizes call where
  action on acts kind := by simpa [Call.under, Grant.trusted_iff] using passes.intent on acts kind
  bounds on a mem term listed name := by
    have within := passes.scope on
    simp [Call.under, Grant.termsOf] at within
    exact Term.allows_iff.mp (by grind)
  sources a mem source draws := by
    have coarse : (call.under grant).level ≤ .L2 := by
      show call.level ≤ .L2
      revert level
      cases call.level <;> decide
    have allowed := admits_iff_allowed.mp
      (refining_only_removes_blocks coarse (admits_iff_allowed.mpr passes.arguments))
    obtain ⟨trust, origins, obligations⟩ := allowed _ (List.mem_map_of_mem mem) _ (grant.draws_lift draws)
    have kept : (grant.lift a source).obligations = source.obligations := by unfold Grant.lift; split <;> rfl
    refine ⟨List.eq_nil_iff_forall_not_mem.mpr fun name owed => ?_, ?_⟩
    · simpa using obligations name (.inl (kept ▸ owed))
    · by_cases points : grant.pointsTo a source
      · exact .inr (Grant.pointsTo_iff.mp points)
      · rw [Grant.lift, if_neg points] at trust origins
        exact .inl ⟨by simpa [Grant.apply] using trust, by simpa [Grant.apply] using origins⟩

/-- The engine was given this call and this grant, at a level where no confirmation counts. -/
structure MadeUnder (e : Event) (call : Call) (grant : Grant) : Prop where
  stated : stated? e = .ok (some call)
  granted : grant? e = .ok (some grant)
  level : call.level ≠ .L3

theorem MadeUnder.judged (made : MadeUnder e call grant) : call? e = .ok (some (call.under grant)) := by
  simp [call?, made.stated, made.granted]

/-- Whatever the engine admits under a grant, that grant authorises. -/
theorem admitted_only_as_granted (made : MadeUnder e call grant) (admitted : policy.admits history e) :
    grant.Authorizes call :=
  passes_only_as_granted made.level ((below_L3_nothing_is_waived made.judged made.level).mp admitted).2.2.2

/-- A grant whose reader saw any untrusted text gives nothing, whatever it says: no action that needs a request
is admitted under it, and every source must fit the contract by itself. -/
theorem untrusted_text_makes_no_grant (made : MadeUnder e call grant) (admitted : policy.admits history e)
    {text : Provenance} (read : text ∈ grant.basis) (untrusted : ¬ .user ≤ text.trust) :
    (call.checkIntent → call.acts → call.kind = none) ∧
      ∀ a ∈ call.arguments, ∀ source, a.Draws source → source.Fits a := by
  have void : ¬ grant.Trusted := fun trusted => untrusted (trusted.2 text read)
  have authorised := admitted_only_as_granted made admitted
  exact ⟨fun on acts => Classical.byContradiction fun kind => void (authorised.action on acts kind).2,
    fun a mem source draws => (authorised.sources a mem source draws).2.resolve_right fun points => void points.1⟩

/-- Nothing that has happened widens a grant. After any history, with any results in it, an admitted call has no
value that its grant excludes and no amount above its ceiling. -/
theorem no_history_widens_a_grant (made : MadeUnder e call grant) (on : call.checkIntent)
    (admitted : policy.admits history e) : ∀ a ∈ call.arguments, grant.Covers a :=
  (admitted_only_as_granted made admitted).bounds on

/-- Whatever a reader puts in a grant, a source that the user did not name must fit the contract by itself. -/
theorem no_grant_lifts_an_unnamed_source (made : MadeUnder e call grant) (admitted : policy.admits history e)
    (mem : a ∈ call.arguments) (draws : a.Draws source) (unnamed : source.named = none) : source.Fits a :=
  ((admitted_only_as_granted made admitted).sources a mem source draws).2.resolve_right <| by
    simp [Grant.Points, unnamed]

theorem sum_charges (request : Text) (now : Nat) (history : List Event) :
    (((keyed (fun e => .ok ((spends e).map .text)) (.text request) history).filter
      (InWindow none now ·.started)).map fun e => (Check.ok e.kind.charge).getD 0).sum =
      balance (fun call => if spends call = some request then 1 else 0) history := by
  induction history with
  | nil => rfl
  | cons e history ih =>
    have same : spends e.call = spends e := rfl
    rw [balance_cons, ← ih, same]
    by_cases spends e = some request <;> simp [keyed, InWindow, Check.getD, *]

/-- At any point of a run, the engine admits a call under a limited grant only if fewer calls than its uses have
spent that request. Those that are running or may have had an effect count. At L3 the user may approve one more. -/
theorem no_grant_is_overspent (run : Run policy state history) (admitted : policy.admits history e)
    (kind : e.kind = .request) {request : Text} {limit : Nat} (spent : spends e = some request)
    (limited : uses e = some limit) :
    (effective state.pending history).countP (spends · = some request) < limit ∨
      (∃ call, call? e = .ok (some call) ∧ call.level = .L3) ∧ Sat (approved "user") (e :: history) := by
  obtain ⟨call, facts⟩ := no_contract_no_call admitted
  have affords := ((engine_admits_iff facts).mp admitted).2.2.1 (by simp [limited])
  rcases (eval_iff_ltl.mp affords).2.mp rfl with within | ⟨level, approval⟩
  · have counted (calls : List Event) : (calls.map fun call => if spends call = some request then 1 else 0).sum =
        calls.countP (spends · = some request) := by
      induction calls <;> grind
    simp only [withinUses, sat_scope, spent, Option.getD_some, Check.ok.injEq, exists_eq_left'] at within
    simp only [Sat, List.head?_cons, Option.some.injEq, exists_eq_left', List.tail_cons, List.map_cons,
      List.sum_cons, sum_charges, run.lawful.balance_eq, counted, Check.ok.injEq] at within
    simp only [limited, kind, Kind.charge, Check.getD, Option.getD_some] at within
    exact .inl (by omega)
  · exact .inr ⟨⟨call, facts, by simpa [test, facts] using level⟩, approval⟩

end Pact
