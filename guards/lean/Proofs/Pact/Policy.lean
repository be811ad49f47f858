import Policies.Pact
import Proofs.Pact.Levels
import Proofs.Run

/-! # The engine's policy `pact` decides as the monitor does -/

open LeanGuard Policies.Pact

namespace Pact

variable {history : List Event} {e : Event} {call : Call}

theorem admits_by_predicate {level : Level} {arguments : List Argument} : admits level arguments ↔
    (∀ a ∈ arguments, ∀ p ∈ a.failures arguments level, !p.isTrust) ∧
    (∀ a ∈ arguments, ∀ p ∈ a.failures arguments level, !p.isOrigin) ∧
    ∀ a ∈ arguments, ∀ p ∈ a.failures arguments level, !p.isObligation := by
  have some_kind (p : Predicate) : p.isTrust ∨ p.isOrigin ∨ p.isObligation := by
    cases p <;> simp [Predicate.isTrust, Predicate.isOrigin, Predicate.isObligation]
  simp only [admits, List.all_eq_true, List.isEmpty_iff, List.eq_nil_iff_forall_not_mem]
  grind

theorem objects_require {finding : Check Bool} :
    Effect.require.objects (finding >>= fun b => .ok (some b)) = false ↔ finding = .ok true := by
  rcases finding with (_ | _) | _ <;> simp [Effect.objects]

theorem objects_require_ok {b : Bool} : Effect.require.objects (.ok (some b)) = !b := by cases b <;> rfl

/-- If the call's request is limited, it has a use left, or at L3 the user has approved one more. -/
def Affords (history : List Event) (e : Event) : Prop := (uses e).isSome → affordable.eval e history = .ok true

/-- The engine admits a request exactly if its arguments are all in the contract, its grant is not spent, and it
either passes, or passes once confirmed and the user has approved this very call. -/
theorem engine_admits_iff (facts : call? e = .ok (some call)) :
    policy.admits history e ↔ policy.valid e ∧ undeclared e = .ok [] ∧ Affords history e ∧ call.confirmed.Passes ∧
      (call.Passes ∨ (approved "user").eval e history = .ok true) := by
  have tested (p otherwise) : test p otherwise e = .ok (p call) := by rw [test, facts]; rfl
  have declared : (·.isEmpty) <$> undeclared e = .ok true ↔ undeclared e = .ok [] := by simp
  have consent (asks : Bool) (given : Check Bool) :
      Effect.require.objects (bif asks then given >>= fun b => .ok (some b) else .ok none) = false ↔
        (asks → given = .ok true) := by
    cases asks
    · simp [Effect.objects]
    · simpa using objects_require
  have unfolded : policy.admits history e ↔ policy.valid e ∧ undeclared e = .ok [] ∧ Affords history e ∧
      call.confirmed.passes ∧ (call.needsConfirmation → (approved "user").eval e history = .ok true) := by
    simp only [Policy.admits, authorizes, Policy.findings, show policy.rules = rules from rfl, rules,
      checkArguments, check, permit, require, requireConsent, List.map, List.all_cons, List.any_cons, Rule.finding,
      Tools.contains, Formula.eval, tested, cond_true, Check.ok_bind, Check.pure_eq, Bool.and_eq_true,
      Bool.not_eq_true', objects_require, objects_require_ok, declared, consent, Call.passes, admits_by_predicate]
    simp [Effect.objects, Effect.permits, and_assoc, Affords]
    grind
  rw [unfolded, ← passes_iff, ← passes_iff, Call.needsConfirmation]
  grind

/-- A tool with no contract is never called, and nor is one whose facts cannot be read. -/
theorem no_contract_no_call (admitted : policy.admits history e) : ∃ call, call? e = .ok (some call) := by
  rcases facts : call? e with (_ | call) | reason
  case ok.some => exact ⟨call, rfl⟩
  all_goals
    simp [Policy.admits, authorizes, Policy.findings, policy, rules, checkArguments, check, permit, require,
      requireConsent, Rule.finding, Tools.contains, Formula.eval, test, facts, Effect.permits, Functor.map,
      Check.bind] at admitted

/-- **Theorem 5**, for a conversation: given the provenance that a request has gathered, no other event
matters, but for the user's approval of that very request and the calls that have spent its grant. -/
theorem only_the_request_and_its_approval_decide {other : List Event}
    (same : (approved "user").eval e history = (approved "user").eval e other)
    (spent : withinUses.eval e history = withinUses.eval e other) :
    policy.admits history e = policy.admits other e := by
  simp [Policy.admits, Policy.findings, policy, rules, checkArguments, check, permit, require, requireConsent,
    Rule.finding, Formula.eval, affordable, same, spent]

/-- Below L3 not even an approval matters: the engine admits exactly what passes. -/
theorem below_L3_nothing_is_waived (facts : call? e = .ok (some call)) (level : call.level ≠ .L3) :
    policy.admits history e ↔ policy.valid e ∧ undeclared e = .ok [] ∧ Affords history e ∧ call.Passes := by
  rw [engine_admits_iff facts, Call.confirmed, if_neg level]
  grind

/-- In any run of the engine, each call that it let through had a contract and was safe under it, counting the
user's confirmation only if the user had approved that very call. -/
theorem every_dispatch_is_safe {state : State} {older : List Event} (run : Run policy state history)
    (happened : e :: older <:+ history) (guarded : e.Guarded) : ∃ call, call? e.call = .ok (some call) ∧
      (Safe call.arguments ∨ Safe call.confirmed.arguments ∧ Sat (approved "user") (e.call :: older)) := by
  have admitted := admits_iff_ltl.mpr (every_dispatch_admitted run happened guarded)
  obtain ⟨call, facts⟩ := no_contract_no_call admitted
  have safe {call : Call} (h : call.Passes) := every_level_is_safe (admits_iff_allowed.mpr h.arguments)
  obtain ⟨-, -, -, confirmed, passes | approval⟩ := (engine_admits_iff facts).mp admitted
  · exact ⟨call, facts, .inl (safe passes)⟩
  · exact ⟨call, facts, .inr ⟨safe confirmed, (eval_iff_ltl.mp approval).2.mp rfl⟩⟩

end Pact
