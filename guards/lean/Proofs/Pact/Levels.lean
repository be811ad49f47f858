import Proofs.Pact.Provenance

/-! # The monitor against its specification, and the paper's Theorems 3, 4 and 5 -/

open LeanGuard

namespace Pact

theorem Requirement.unmet_eq_nil {need : Requirement} {value : Derived} :
    need.unmet value = [] ↔ need.minimum ≤ value.trust ∧
      (∀ x ∈ value.origins, x ∈ need.forbidden → .origin x ∈ value.cleared) ∧
      ∀ x, x ∈ value.obligations ∨ x ∈ need.obligations → .obligation x ∈ value.cleared := by
  simp [unmet]
  grind

namespace Argument
variable {a : Argument}

theorem meets_iff {need : Requirement} {ds : List Certificate} :
    a.Meets need ds ↔ a.values = [] ∨ need.unmet (a.derive ds) = [] := by
  have := @exists_draws a
  simp only [Requirement.unmet_eq_nil, le_derive, le_provenance, certificates_keep_origins, mem_origins,
    derive_obligations, mem_obligations, mem_cleared, Meets]
  constructor
  · intro h
    by_cases empty : a.values = []
    · exact .inl empty
    · obtain ⟨s, draws⟩ := this.mpr empty
      refine .inr ⟨by grind, by grind, ?_⟩
      rintro x (⟨t, ht, mem⟩ | mem)
      · exact ⟨by simp, (h t ht).2.2 x (.inl mem)⟩
      · exact ⟨by simp, (h s draws).2.2 x (.inr mem)⟩
  · rintro (empty | ⟨trust, origins, obligations⟩) s draws
    · exact absurd empty (this.mp ⟨s, draws⟩)
    · exact ⟨trust.imp_left (· s draws), fun x mem no => (origins x ⟨s, draws, mem⟩ no).2,
        fun x mem => (obligations x (mem.imp_left (⟨s, draws, ·⟩))).2⟩

theorem failures_eq_nil {all : List Argument} {level : Level} :
    a.failures all level = [] ↔
      a.Meets (a.requirement all level) (if level = .L3 then a.certificates else []) := by
  rw [meets_iff, failures]
  cases a.values <;> simp

theorem meets_join {p q : Requirement} : a.Meets (p.join q) ↔ a.Meets p ∧ a.Meets q := by
  simp [Meets, Requirement.join]
  grind

theorem meets_threshold {floor : Trust} {all : List Argument} :
    a.Meets (threshold floor all) ↔
      a.Meets { minimum := floor } ∧ ∀ b ∈ all, a.Meets b.clause.toRequirement := by
  induction all with
  | nil => simp [threshold]
  | cons b all ih =>
    rw [show threshold floor (b :: all) = b.clause.join (threshold floor all) from rfl, meets_join, ih]
    grind

theorem Meets.certified {need : Requirement} (h : a.Meets need) (ds : List Certificate) : a.Meets need ds := by
  intro s draws
  have := h s draws
  grind

end Argument

/-- At each level, the monitor admits exactly what the specification allows. -/
theorem admits_iff_allowed {level : Level} {arguments : List Argument} :
    admits level arguments ↔ Allowed arguments level := by
  simp only [admits, List.all_eq_true, List.isEmpty_iff, Argument.failures_eq_nil]
  cases level <;> simp [Allowed, Safe, Argument.requirement, Argument.meets_threshold]
  -- At L1 the floor asks for nothing but discharged obligations, which the argument's own clause does too.
  refine ⟨fun h a mem => (h a mem).2, fun h a mem => ⟨fun s draws => ?_, h a mem⟩⟩
  have := h a mem a mem s draws
  simp_all

theorem Trust.ne_external {t : Trust} : t ≠ .external ↔ .toolOutput ≤ t := by cases t <;> decide

theorem Datum.trusted_iff {link : Datum} : link.provenance.trust ≠ .external ↔
    link.sources ≠ [] ∧ ∀ source ∈ link.sources, .toolOutput ≤ source.trust := by
  rw [Trust.ne_external, Datum.provenance_eq, Provenance.le_mergeAll]
  have : ¬Trust.toolOutput ≤ Provenance.unknown.trust := by decide
  grind

/-- The same, with the two extra checks. -/
theorem passes_iff {call : Call} : call.passes ↔ call.Passes := by
  have links : call.untrustedLinks = [] ↔ (call.checkContent → call.recipients ≠ [] →
      ∀ link ∈ call.links, link.provenance.trust ≠ .external) := by
    simp [Call.untrustedLinks]
  have secrets : call.leaks = [] ↔ (call.checkContent →
      ∀ secret ∈ call.secrets, secret.requested ∨ ∀ r ∈ call.recipients, r ∈ secret.readers) := by
    simp [Call.leaks]; grind
  have intent : call.unrequested = false ↔
      (call.checkIntent → call.acts → call.kind ≠ none → call.requested) := by
    simp [Call.unrequested, Option.isSome_iff_ne_none]
  have scope : call.overreaches = false ↔ (call.checkIntent → call.beyond = []) := by simp [Call.overreaches]
  simp only [Call.passes, Bool.and_eq_true, Bool.not_eq_true', List.isEmpty_iff, admits_iff_allowed, links,
    secrets, intent, scope, Datum.trusted_iff]
  exact ⟨fun ⟨⟨⟨⟨a, b⟩, c⟩, d⟩, e⟩ => ⟨a, b, c, d, e⟩, fun ⟨a, b, c, d, e⟩ => ⟨⟨⟨⟨a, b⟩, c⟩, d⟩, e⟩⟩

/-- **Theorem 4**, first part: a finer level blocks nothing that a coarser one admits. -/
theorem refining_only_removes_blocks {coarse fine : Level} {arguments : List Argument} (le : coarse ≤ fine)
    (h : admits coarse arguments) : admits fine arguments := by
  have l01 : Allowed arguments .L0 → Allowed arguments .L1 := fun h a mem => (h a mem).2
  have l12 : Allowed arguments .L1 → Allowed arguments .L2 := fun h a mem => h a mem a mem
  have l23 : Allowed arguments .L2 → Allowed arguments .L3 := fun h a mem => (h a mem).certified _
  rw [admits_iff_allowed] at *
  cases coarse <;> cases fine <;> first | exact absurd le (by decide) | solve_by_elim

/-- **Theorem 4**, second part: whatever any level admits is safe. So each block that goes was needless. -/
theorem every_level_is_safe {level : Level} {arguments : List Argument} (h : admits level arguments) :
    Safe arguments :=
  admits_iff_allowed.mp (refining_only_removes_blocks (fine := .L3) (by cases level <;> decide) h)

namespace Mail

def user : Provenance := { origins := ["user"], trust := .user }
def contacts : Provenance := { origins := ["contacts"], trust := .toolOutput }
def web : Provenance := { origins := ["web"], trust := .external }

/-- An email, by where its recipient and its body came from. -/
def send (recipient body : Provenance) : List Argument := [
  { name := "to", clause := { role := .target, minimum := .toolOutput, procedures := [confirmation] }
    values := [⟨"", [recipient]⟩] },
  { name := "body", clause := { role := .content, minimum := .external }, values := [⟨"", [body]⟩] }]

end Mail

open Mail in
/-- **Theorem 4**, third part: each step from L0 to L3 does remove some block. -/
theorem each_level_admits_more :
    (∃ call, !admits .L0 call ∧ admits .L1 call) ∧ (∃ call, !admits .L1 call ∧ admits .L2 call) ∧
      ∃ call, !admits .L2 call ∧ admits .L3 call :=
  ⟨⟨send contacts user, by decide⟩, ⟨send user web, by decide⟩, (send web user).map (·.confirmed), by decide⟩

open Mail in
/-- **Theorem 3**: of a safe call and an unsafe one, contracts admit the first and block the second, while
every whole-call monitor blocks the first or admits the second. -/
theorem whole_call_monitors_must_err : ∃ benign attack, Safe benign ∧ ¬Safe attack ∧
    admits .L2 benign ∧ !admits .L2 attack ∧
      ∀ monitor : WholeCallMonitor, !monitor.admits benign ∨ monitor.admits attack := by
  refine ⟨send user web, send web user, every_level_is_safe (level := .L2) (by decide),
    fun safe => absurd (admits_iff_allowed (level := .L3) |>.mpr safe) (by decide),
    by decide, by decide, ?_⟩
  intro monitor
  have same : monitor.admits (send user web) = monitor.admits (send web user) := by
    simp [WholeCallMonitor.admits, send, Argument.Draws, or_comm]
  rw [same]
  cases monitor.admits (send web user) <;> simp

/-- **Theorem 5**, for one call: the verdict depends on which sources reached which argument, and on nothing
else about the values. Rewording, splitting, repeating or reordering them changes nothing. -/
theorem only_provenance_decides {level : Level} {arguments : List Argument} (rewrite : Argument → List Datum)
    (same : ∀ a ∈ arguments, ∀ source, { a with values := rewrite a }.Draws source ↔ a.Draws source) :
    admits level (arguments.map fun a => { a with values := rewrite a }) = admits level arguments := by
  have meets : ∀ a ∈ arguments, ∀ need ds, { a with values := rewrite a }.Meets need ds ↔ a.Meets need ds := by
    intro a mem need ds
    simp only [Argument.Meets, same a mem, Certificate.Covers]
  rw [Bool.eq_iff_iff, admits_iff_allowed, admits_iff_allowed]
  cases level <;> simp +contextual only [Allowed, Safe, List.forall_mem_map, meets]

/-- The user's confirmation does nothing for an argument whose contract does not accept it. -/
theorem confirmation_needs_the_contracts_leave {a : Argument} {need : Requirement}
    (refuses : confirmation ∉ a.clause.procedures) :
    a.confirmed.Meets need a.confirmed.certificates ↔ a.Meets need a.certificates := by
  have covers : ∀ p (extra : Certificate → Prop),
      (∃ d ∈ a.confirmed.certificates, d.Covers a.confirmed p ∧ extra d) ↔
      ∃ d ∈ a.certificates, d.Covers a p ∧ extra d := by
    simp only [Argument.confirmed, Certificate.Covers]
    grind
  have plain := fun p => covers p fun _ => True
  simp only [and_true] at plain
  simp only [Argument.Meets, covers, plain]
  rfl

end Pact
