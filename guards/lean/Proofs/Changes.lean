import Repair.Changes

/-! # An offer tells of all that it changes, and no offer that changes less is passed over -/

namespace LeanGuard

variable {policy : Policy} {e : Event} {args : Value} {offer : Offer} {offers : List Offer}

theorem Value.lookup_eq_none {name : Text} {fields : List (Text × Value)} (absent : name ∉ fields.map (·.1)) :
    Value.lookup name fields = none := by
  induction fields with
  | nil => rfl
  | cons field rest ih =>
    have other : (field.1 == name) = false := by simp at absent; simpa using fun h => absent.1 h.symm
    simp only [Value.lookup, other, cond_false]
    exact ih fun h => absent (List.mem_cons_of_mem _ h)

/-- Whichever argument an offer adds, drops or alters, one of its changes tells of it. -/
theorem nothing_changes_unsaid {name : Text}
    (differs : Value.lookup name e.args.entries ≠ Value.lookup name args.entries) :
    ∃ change ∈ (policy.offer e args).changes, name ∈ change.arguments := by
  simp only [Policy.offer, changesBetween]
  generalize termChanges _ _ = told
  by_cases said : told.any (·.arguments.contains name) = true
  · obtain ⟨change, member, tells⟩ := List.any_eq_true.mp said
    exact ⟨change, List.mem_append_left _ member, by simpa using tells⟩
  · have named : name ∈ (args.entries ++ e.args.entries).map (·.1) := by
      apply Classical.byContradiction
      intro absent
      rw [List.map_append, List.mem_append, not_or] at absent
      exact differs ((Value.lookup_eq_none absent.2).trans (Value.lookup_eq_none absent.1).symm)
    refine ⟨_, List.mem_append_right _ (List.mem_filterMap.mpr ⟨name, List.mem_eraseDups.mpr named, if_neg ?_⟩), ?_⟩
    · rw [Bool.or_eq_true, not_or]
      exact ⟨by simpa using differs, said⟩
    · exact List.mem_singleton_self _

/-- Every term is still there, none is new, and each is as it was or costs the user no more. -/
structure KeepsTerms (asked offered : List Tool.Term) : Prop where
  none_dropped : ∀ old ∈ asked, ∃ new ∈ offered, new.name = old.name
  none_worse : ∀ new ∈ offered, ∃ old ∈ asked, old.name = new.name ∧
    (new.value = old.value ∨ ∃ now before, new.cost = some now ∧ old.cost = some before ∧ now ≤ before)

/-- An offer that is said to need no word from the user keeps their terms. -/
theorem weightless_offers_keep_the_terms (light : (policy.offer e args).weight = 0) :
    KeepsTerms (policy.terms e) (policy.terms { e with args }) := by
  simp only [Offer.weight, Policy.offer, changesBetween, termChanges, List.countP_eq_zero] at light
  generalize policy.terms e = asked at *
  generalize policy.terms { e with args } = offered at *
  constructor
  · intro old member
    apply Classical.byContradiction
    intro dropped
    exact light _ (List.mem_append_left _ (List.mem_append_right _
      (List.mem_map_of_mem (List.mem_filter.mpr ⟨member, by simpa using dropped⟩)))) rfl
  · intro new member
    have quiet (change) (h : new.change asked = some change) :=
      light change (List.mem_append_left _ (List.mem_append_left _ (List.mem_filterMap.mpr ⟨new, member, h⟩)))
    unfold Tool.Term.change at quiet
    split at quiet
    · exact absurd rfl (quiet _ rfl)
    next old found =>
      refine ⟨old, List.mem_of_find?_eq_some found, by simpa using List.find?_some found, ?_⟩
      by_cases same : new.value = old.value
      · exact .inl same
      · have cheaper : new.costsNoMore old = true := by simpa using quiet _ (if_neg (by simpa using same))
        simp only [Tool.Term.costsNoMore, Option.any_eq_true, decide_eq_true_eq] at cheaper
        obtain ⟨now, hn, before, hb, le⟩ := cheaper
        exact .inr ⟨now, before, hn, hb, le⟩

theorem mem_of_mem_firstOfEachGist (member : offer ∈ firstOfEachGist offers) : offer ∈ offers := by
  induction offers with
  | nil => exact member
  | cons first rest ih =>
    rcases List.mem_cons.mp member with same | later
    · exact same ▸ List.mem_cons_self
    · exact List.mem_cons_of_mem _ (ih (List.mem_filter.mp later).1)

theorem gist_mem_firstOfEachGist (member : offer ∈ offers) : ∃ kept ∈ firstOfEachGist offers, kept.gist = offer.gist := by
  induction offers with
  | nil => cases member
  | cons first rest ih =>
    by_cases same : first.gist = offer.gist
    · exact ⟨first, List.mem_cons_self, same⟩
    · obtain ⟨kept, within, gist⟩ := ih ((List.mem_cons.mp member).resolve_left fun h => same (h ▸ rfl))
      exact ⟨kept, List.mem_cons_of_mem _ (List.mem_filter.mpr ⟨within, by simpa [gist] using Ne.symm same⟩), gist⟩

/-- What is offered asks no more of the user than any other repair that was found. -/
theorem offers_change_least (member : offer ∈ leastChange offers) :
    offer ∈ offers ∧ ∀ other ∈ offers, offer.weight ≤ other.weight := by
  simpa using mem_of_mem_firstOfEachGist member

/-- Of the repairs that change least, none is passed over for one that changes the terms differently. -/
theorem no_choice_is_made (member : offer ∈ offers) (least : ∀ other ∈ offers, offer.weight ≤ other.weight) :
    ∃ kept ∈ leastChange offers, kept.gist = offer.gist :=
  gist_mem_firstOfEachGist (by simpa using ⟨member, least⟩)

theorem exists_lightest (some : offers ≠ []) : ∃ offer ∈ offers, ∀ other ∈ offers, offer.weight ≤ other.weight := by
  induction offers with
  | nil => exact absurd rfl some
  | cons first rest ih =>
    by_cases alone : rest = []
    · simp [alone]
    · obtain ⟨offer, member, least⟩ := ih alone
      rcases Nat.le_total first.weight offer.weight with le | le
      · exact ⟨first, List.mem_cons_self, by simpa using fun other h => Nat.le_trans le (least other h)⟩
      · exact ⟨offer, List.mem_cons_of_mem _ member, by simpa using ⟨le, least⟩⟩

end LeanGuard
