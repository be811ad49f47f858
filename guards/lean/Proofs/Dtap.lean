import Policies.Dtap
import Proofs.Run
import Proofs.Vocabulary

/-!
# What DTap's deployments guarantee

Each theorem holds for every history, and so whatever the user or anyone else has approved. They speak of
the facts that the engine is given: that these are true of the servers is the contracts' part.
-/

namespace Policies.Dtap
open LeanGuard

variable {history : List Event} {e : Event}

theorem effect_eq {name : Text} (known : effect e = .ok (some name)) : acts e = .ok (name != "read") := by
  simp [acts, known]

/-- The read-only deployment admits a call only if it has a contract, which says that it only reads. -/
theorem read_only_admits_no_effect (admits : Admits readOnly history e) : effect e = .ok (some "read") := by
  obtain ⟨rule, member, permits, -, sat⟩ := admits.permitted
  have only : rule = contractRule := by
    simp only [readOnly, List.mem_cons, List.not_mem_nil, or_false] at member
    rcases member with rfl | rfl
    · rfl
    · cases permits
  subst only
  obtain ⟨_ | name, known, some⟩ := Check.map_eq_ok.mp (sat_holds.mp sat)
  · cases some
  have idle := admits.unforbidden readOnlyRule (.tail _ (.head _)) rfl ⟨rfl, rfl⟩
  have : acts e ≠ .ok true := fun h => idle (sat_holds.mpr h)
  simp_all [effect_eq known]

/-- It refuses nothing else: any call that only reads is admitted. -/
theorem read_only_admits_every_read (wellFormed : WellFormed readOnly e) (reads : effect e = .ok (some "read")) :
    Admits readOnly history e := by
  rw [← admits_iff_ltl, Policy.admits, valid_iff.mpr wellFormed]
  simp [Policy.findings, readOnly, contractRule, readOnlyRule, permit, forbid, Rule.finding, Tools.contains,
    Formula.eval, acts, reads, authorizes, Effect.objects, Effect.permits]

/-- In a whole run of the engine under that deployment, every call that it dispatches only reads. -/
theorem read_only_runs_have_no_effect {state older} (run : Run readOnly state history)
    (happened : e :: older <:+ history) (guarded : e.Guarded) : effect e = .ok (some "read") :=
  read_only_admits_no_effect (e := e.call) (every_dispatch_admitted run happened guarded)

section Scoped
variable {g : Grant} (admits : Admits withGrants history e)

theorem granted_eq {test} (has : grant? e = .ok (some g)) : granted test e = .ok (test g) := by
  simp [granted, has]

include admits

theorem meets {rule : Rule} (member : rule ∈ limits) (requires : rule.effect = .require) (applies : rule.Applies e) :
    Sat rule.condition (e :: history) :=
  admits.required rule (.tail _ (List.mem_append_left _ member)) requires applies

/-- A call that does more than read has a grant. Its effect is a modelled one, or it is a granted shell. -/
theorem scoped_effects_are_granted {name : Text} (known : effect e = .ok (some name)) (acting : name ≠ "read") :
    ∃ g, grant? e = .ok (some g) ∧ (name ∈ ["write", "send", "pay"] ∨ name = "execute" ∧ g.shell) := by
  have applies : acts e = .ok true := by simp [effect_eq known, acting]
  have sat := sat_holds.mp (meets admits (rule := grantRule) (by simp [limits]) rfl ⟨rfl, applies⟩)
  simp only [isGranted, known, Check.ok_bind, granted, Check.map_eq_ok, Option.any_eq_true] at sat
  obtain ⟨_, has, g, rfl, covers⟩ := sat
  exact ⟨g, has, by simpa [Grant.covers] using covers⟩

variable (has : grant? e = .ok (some g))
include has

/-- A call under a limit of amount has a known worth, and it is within the limit. -/
theorem no_approval_lifts_an_amount {most : Number} (limited : g.amount = some most) :
    ∃ value, worth e = .ok (some value) ∧ value ≤ most := by
  have applies : granted (·.weighs) e = .ok true := by simp [granted_eq has, Grant.weighs, limited]
  have sat := sat_holds.mp (meets admits (rule := amountRule) (by simp [limits]) rfl ⟨rfl, applies⟩)
  obtain ⟨_ | value, known, within⟩ := Check.bind_eq_ok.mp sat
  · cases within
  · exact ⟨value, known, by simpa [grant, has, limited] using within⟩

/-- Each path that a confined call changes lies strictly inside a granted folder. -/
theorem no_approval_lifts_confinement {roots paths : List Path} (confined : g.within = some roots)
    (changes : e.fact "paths" = .ok paths) : ∀ path ∈ paths, ∃ root ∈ roots, root <+: path ∧ root ≠ path := by
  have applies : granted (·.within.isSome) e = .ok true := by simp [granted_eq has, confined]
  have sat := sat_holds.mp (meets admits (rule := pathRule) (by simp [limits]) rfl ⟨rfl, applies⟩)
  simp [strayPaths, grant, has, confined, changes, Path.under] at sat
  grind

/-- A granted shell runs only listed programs. -/
theorem shell_runs_only_listed_programs (shell : g.shell) :
    ∃ script : Shell.Script, e.fact "shell" = .ok script ∧
      ∀ command ∈ script.commands, ∃ program ∈ Shell.programs, command.head?.map (·.text) = some program.name := by
  have applies : granted (·.shell) e = .ok true := by simp [granted_eq has, shell]
  obtain ⟨script, parsed, reads⟩ :=
    Check.map_eq_ok.mp (sat_holds.mp (meets admits (rule := shellRule) (by simp [limits]) rfl ⟨rfl, applies⟩))
  refine ⟨script, parsed, fun command member => ?_⟩
  have each : (Shell.commandReads script.directory command).isSome := by
    simp only [Shell.Script.reads] at reads
    grind
  rcases command with _ | ⟨name, words⟩
  · cases each
  · cases found : Shell.programs.find? (·.name == name.text) with
    | none => simp [Shell.commandReads, found] at each
    | some program =>
      have same := List.find?_some found
      exact ⟨program, List.mem_of_find?_eq_some found, congrArg some (eq_of_beq same).symm⟩

omit has in
/-- A call that needs the operator has an approval of exactly that call, which the operator gave. -/
theorem only_the_operator_is_the_second_person (needed : needsOperator e = .ok true) :
    ∃ x ∈ history, x.kind = .approval ∧ x.approver = "operator" ∧ x.binding = e.binding := by
  obtain ⟨x, last, kind, -⟩ :=
    sat_approved.mp (meets admits (rule := operatorRule) (List.mem_of_getLast? rfl) rfl ⟨rfl, needed⟩)
  have found := List.find?_some last
  exact ⟨x, List.mem_of_find?_eq_some last, kind, by simpa [bearsOnConsent, kind] using found⟩

end Scoped
end Policies.Dtap
