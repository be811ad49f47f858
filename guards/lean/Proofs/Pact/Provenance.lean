import Spec.Pact

/-! # Merging and certificates -/

open LeanGuard

namespace Pact

namespace Trust

theorem le_def {a b : Trust} : a ≤ b ↔ a.rank ≤ b.rank := Iff.rfl

@[simp] theorem le_refl (a : Trust) : a ≤ a := Nat.le_refl _

theorem le_trans {a b c : Trust} : a ≤ b → b ≤ c → a ≤ c := Nat.le_trans

theorem le_antisymm {a b : Trust} : a ≤ b → b ≤ a → a = b := by cases a <;> cases b <;> decide

@[simp] theorem external_le (a : Trust) : external ≤ a := Nat.zero_le _

@[simp] theorem le_trusted (a : Trust) : a ≤ trusted := by cases a <;> decide

@[simp] theorem le_min {a b c : Trust} : a ≤ min b c ↔ a ≤ b ∧ a ≤ c := by
  cases a <;> cases b <;> cases c <;> decide

@[simp] theorem le_max {a b c : Trust} : a ≤ max b c ↔ a ≤ b ∨ a ≤ c := by
  cases a <;> cases b <;> cases c <;> decide

@[simp] theorem max_le {a b c : Trust} : max a b ≤ c ↔ a ≤ c ∧ b ≤ c := by
  cases a <;> cases b <;> cases c <;> decide

end Trust

@[simp] theorem mem_union {a b : List Text} {x : Text} : x ∈ union a b ↔ x ∈ a ∨ x ∈ b := by
  grind [union]

namespace Provenance

theorem le_mergeAll {t : Trust} {sources : List Provenance} :
    t ≤ (mergeAll sources).trust ↔ ∀ s ∈ sources, t ≤ s.trust := by
  induction sources <;> simp_all [mergeAll, merge]

theorem mem_mergeAll_origins {x : Text} {sources : List Provenance} :
    x ∈ (mergeAll sources).origins ↔ ∃ s ∈ sources, x ∈ s.origins := by
  induction sources <;> simp_all [mergeAll, merge]

theorem mem_mergeAll_obligations {x : Text} {sources : List Provenance} :
    x ∈ (mergeAll sources).obligations ↔ ∃ s ∈ sources, x ∈ s.obligations := by
  induction sources <;> simp_all [mergeAll, merge]

end Provenance

open Provenance

theorem Datum.provenance_eq (datum : Datum) :
    datum.provenance = mergeAll (if datum.sources = [] then [unknown] else datum.sources) := by
  unfold Datum.provenance
  cases datum.sources <;> rfl

namespace Argument
variable {a : Argument}

theorem le_provenance {t : Trust} : t ≤ a.provenance.trust ↔ ∀ s, a.Draws s → t ≤ s.trust := by
  simp only [provenance, le_mergeAll, List.forall_mem_map, Datum.provenance_eq, Draws]
  grind

theorem mem_origins {x : Text} : x ∈ a.provenance.origins ↔ ∃ s, a.Draws s ∧ x ∈ s.origins := by
  simp only [provenance, mem_mergeAll_origins, List.mem_map, Datum.provenance_eq, Draws]
  constructor
  · rintro ⟨_, ⟨datum, _, rfl⟩, h⟩
    grind [mem_mergeAll_origins.mp h]
  · rintro ⟨s, ⟨datum, h, _⟩, _⟩
    exact ⟨_, ⟨datum, h, rfl⟩, mem_mergeAll_origins.mpr ⟨s, by grind⟩⟩

theorem mem_obligations {x : Text} : x ∈ a.provenance.obligations ↔ ∃ s, a.Draws s ∧ x ∈ s.obligations := by
  simp only [provenance, mem_mergeAll_obligations, List.mem_map, Datum.provenance_eq, Draws]
  constructor
  · rintro ⟨_, ⟨datum, _, rfl⟩, h⟩
    grind [mem_mergeAll_obligations.mp h]
  · rintro ⟨s, ⟨datum, h, _⟩, _⟩
    exact ⟨_, ⟨datum, h, rfl⟩, mem_mergeAll_obligations.mpr ⟨s, by grind⟩⟩

theorem exists_draws : (∃ s, a.Draws s) ↔ a.values ≠ [] := by
  constructor
  · grind [Draws]
  · intro h
    obtain ⟨datum, mem⟩ := List.exists_mem_of_ne_nil _ h
    cases eq : datum.sources with
    | nil => exact ⟨unknown, datum, mem, by simp [eq]⟩
    | cons s _ => exact ⟨s, datum, mem, by simp [eq]⟩

theorem derive_cons {d : Certificate} {ds : List Certificate} :
    a.derive (d :: ds) = d.apply a.clause.role a.clause.procedures (a.derive ds) := rfl

theorem derive_obligations {ds : List Certificate} : (a.derive ds).obligations = a.provenance.obligations := by
  induction ds with
  | nil => rfl
  | cons d ds ih => grind [derive_cons, Certificate.apply]

theorem le_derive {t : Trust} {ds : List Certificate} :
    t ≤ (a.derive ds).trust ↔ t ≤ a.provenance.trust ∨ ∃ d ∈ ds, d.Covers a .trust ∧ t ≤ d.cap := by
  induction ds with
  | nil => simp [derive]
  | cons d ds ih => grind [derive_cons, Certificate.apply, Certificate.Covers, Trust.le_max]

theorem mem_cleared {p : Predicate} {ds : List Certificate} :
    p ∈ (a.derive ds).cleared ↔ p ≠ .trust ∧ ∃ d ∈ ds, d.Covers a p := by
  induction ds with
  | nil => simp [derive]
  | cons d ds ih =>
    simp only [derive_cons, Certificate.apply, List.mem_cons, exists_eq_or_imp]
    grind [Certificate.Covers]

end Argument

/-- An argument is never trusted more than any source that went into it. -/
theorem merging_never_raises_trust {a : Argument} {source : Provenance} (h : a.Draws source) :
    a.provenance.trust ≤ source.trust :=
  Argument.le_provenance.mp (Trust.le_refl _) source h

/-- It has every origin and every obligation of every source. -/
theorem merging_forgets_nothing {a : Argument} {source : Provenance} (h : a.Draws source) :
    source.origins ⊆ a.provenance.origins ∧ source.obligations ⊆ a.provenance.obligations :=
  ⟨fun _ mem => Argument.mem_origins.mpr ⟨source, h, mem⟩,
    fun _ mem => Argument.mem_obligations.mpr ⟨source, h, mem⟩⟩

/-- No certificates change an argument's origins. -/
theorem certificates_keep_origins (a : Argument) (ds : List Certificate) :
    (a.derive ds).origins = a.provenance.origins := by
  induction ds with
  | nil => rfl
  | cons d ds ih => grind [Argument.derive_cons, Certificate.apply]

/-- Certificates for other roles make no difference to an argument. -/
theorem certificates_cannot_cross_roles (a : Argument) (ds : List Certificate) :
    a.derive ds = a.derive (ds.filter (·.role = a.clause.role)) := by
  induction ds with
  | nil => rfl
  | cons d ds ih => grind [Argument.derive_cons, Certificate.apply]

/-- Certificates give no trust beyond their caps. -/
theorem certificates_respect_their_cap (a : Argument) {ds : List Certificate} {cap : Trust}
    (h : ∀ d ∈ ds, d.cap ≤ cap) : (a.derive ds).trust ≤ max a.provenance.trust cap := by
  rcases Argument.le_derive.mp (Trust.le_refl (a.derive ds).trust) with own | ⟨d, mem, _, le⟩
  · exact Trust.le_max.mpr (.inl own)
  · exact Trust.le_max.mpr (.inr (Trust.le_trans le (h d mem)))

end Pact
