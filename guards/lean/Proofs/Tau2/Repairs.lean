import Policies.Tau2
import Proofs.Repair

/-! # What the repairs of τ² calls keep

Each theorem is about any edit that passes `EditOK`, and so, by `suggested_repair_sound`, about all that the engine
offers. `e` is the denied call, and `asked` its arguments once they are respelled. -/

open LeanGuard

namespace Policies.Tau2

variable {policy : Policy} {e : Event} {asked args : Value} {reading : Reading}

/-- `args` passes `EditOK`, and does more than respell a call of `tool`, whose respelled arguments are `asked`. -/
structure Edits (policy : Policy) (tool : Tool) (entries : List (Text × Ty)) (e : Event) (asked args : Value) : Prop where
  call : e.tool = tool.name
  ok : policy.EditOK e args
  meant : asMeant tool entries explains e = .ok asked
  edited : args ≠ e.args ∧ args ≠ asked

theorem Edits.allowed {tool entries} (edits : Edits policy tool entries e asked args)
    (declared : policy.tool? tool.name = some (respelling tool entries)) :
    tool.editOK { e with args := asked } args = .ok true := by
  have ok := edits.ok.2.resolve_left edits.edited.1
  rw [show policy.tool? e.tool = _ from edits.call ▸ declared] at ok
  simpa [respelling, edits.meant, edits.edited.2] using ok

namespace Airline

/-- A repaired booking is for the same flights, differs in nothing else that is bought, and pays as was asked. -/
theorem repairs_keep_the_booking (edits : Edits (Airline.policy reading) book entries e asked args) :
    onlyChanges ["payment_methods", "nonfree_baggages", "flight_type", "flights"] { e with args := asked } args = .ok true ∧
    ∃ before after named price paid, legs { e with args := asked } = .ok before ∧ legs { e with args } = .ok after ∧
      namedMethods { e with args := asked } = .ok named ∧ bookingPrice { e with args } = .ok price ∧
      payments { e with args } = .ok paid ∧ sameLegs before after ∧ PaysAsAsked named price paid := by
  have kept : keepsBooking _ _ = _ := edits.allowed rfl
  simp only [keepsBooking, Check.bind_eq_ok, Check.pure_eq, Check.ok.injEq, Bool.and_eq_true, decide_eq_true_eq] at kept
  obtain ⟨_, only, _, before, _, after, _, named, _, price, _, paid, ⟨rfl, same⟩, pays⟩ := kept
  exact ⟨only, _, _, _, _, _, before, after, named, price, paid, same, pays⟩

/-- If some of the methods that a booking names can pay for it together, its repair charges no other method. -/
theorem no_needless_method {named price paid mix} (edits : Edits (Airline.policy reading) book entries e asked args)
    (naming : namedMethods { e with args := asked } = .ok named) (costing : bookingPrice { e with args } = .ok price)
    (paying : payments { e with args } = .ok paid) (lawful : mix ∈ mixes named) (enough : unpaidBy mix price = 0) :
    ∀ payment ∈ paid, ∃ method ∈ named, method.id = payment.id := by
  obtain ⟨_, _, _, _, _, _, _, _, h₁, h₂, h₃, _, pays⟩ := repairs_keep_the_booking edits
  cases naming.symm.trans h₁; cases costing.symm.trans h₂; cases paying.symm.trans h₃
  rcases pays with none | short
  · simpa using none
  · have := (short mix lawful).1; omega

/-- The edit pays with the method that the call means, if that can pay for it. -/
def KeepsPayer (e : Event) (args : Value) : Prop :=
  ∃ id profile price used, method e = .ok id ∧ methods e = .ok profile ∧ changePrice { e with args } = .ok price ∧
    method { e with args } = .ok used ∧ KeepsMethod (meantBy id profile) (paysChange price) used

theorem of_keepsPayer (kept : keepsPayer e args = .ok true) : KeepsPayer e args := by
  simp only [keepsPayer, Check.bind_eq_ok, Check.pure_eq, Check.ok.injEq, decide_eq_true_eq] at kept
  obtain ⟨_, id, _, profile, _, price, _, used, keeps⟩ := kept
  exact ⟨_, _, _, _, id, profile, price, used, keeps⟩

/-- A repaired change of flights or bags is paid with the named method, if that can pay. -/
theorem repairs_keep_the_payer (edits : Edits (Airline.policy reading) changeFlights [] e asked args ∨
    Edits (Airline.policy reading) changeBags [] e asked args) : KeepsPayer { e with args := asked } args := by
  apply of_keepsPayer
  rcases edits with edits | edits <;> have kept := edits.allowed rfl <;>
    simp only [changeFlights, changeBags, Check.bind_eq_ok, Check.pure_eq, Check.ok.injEq, Bool.and_eq_true] at kept
  · obtain ⟨_, _, _, _, _, payer, _, rfl⟩ := kept; exact payer
  · obtain ⟨_, _, _, payer, _, rfl⟩ := kept; exact payer

end Airline

namespace Retail

/-- The edit uses the method that the call means, if that can serve. -/
def KeepsPayer (e : Event) (args : Value) (serves : Method → Bool) : Prop :=
  ∃ id profile used, method e = .ok id ∧ methods e = .ok profile ∧ method { e with args } = .ok used ∧
    KeepsMethod (meantBy id profile) serves used

theorem of_keepsMethod {serves} (kept : keepsMethod e args serves = .ok true) : KeepsPayer e args serves := by
  simp only [keepsMethod, Check.bind_eq_ok, Check.pure_eq, Check.ok.injEq, decide_eq_true_eq] at kept
  obtain ⟨_, id, _, profile, _, used, keeps⟩ := kept
  exact ⟨_, _, _, id, profile, used, keeps⟩

/-- A repaired exchange or modification buys just what was asked for, gives up only what was named, and is paid
with the named method if that covers it. -/
theorem repairs_keep_the_swap {name} (swap : name ∈ itemSwaps)
    (edits : Edits (Retail.policy reading) (swapItems name) [] e asked args) :
    ∃ want bought named given price, wanted { e with args := asked } = .ok want ∧ newIds { e with args } = .ok bought ∧
      offered { e with args := asked } = .ok named ∧ oldIds { e with args } = .ok given ∧
      priceDifference { e with args } = .ok price ∧
      bought.Perm want ∧ within given named ∧ KeepsPayer { e with args := asked } args (·.covers price) := by
  have kept : keepsSwap _ _ = _ := edits.allowed <| by
    simp only [itemSwaps, List.mem_cons, List.not_mem_nil, or_false] at swap
    rcases swap with rfl | rfl <;> rfl
  simp only [keepsSwap, Check.bind_eq_ok, Check.pure_eq, Check.ok.injEq, Bool.and_eq_true] at kept
  obtain ⟨_, _, _, want, _, bought, _, named, _, given, _, price, _, payer, ⟨⟨_, same⟩, within⟩, rfl⟩ := kept
  exact ⟨_, _, _, _, _, want, bought, named, given, price, List.isPerm_iff.mp same, within, of_keepsMethod payer⟩

/-- A repaired return is of just those listed items that the order holds, and is refunded to the named method if
the policy allows that. -/
theorem repairs_keep_the_return (edits : Edits (Retail.policy reading) returnItems [] e asked args) :
    ∃ ids listed held returned allowed, oldIds { e with args := asked } = .ok ids ∧
      meantItems { e with args := asked } ids = .ok listed ∧ itemIds { e with args := asked } = .ok held ∧
      oldIds { e with args } = .ok returned ∧ refundDestinations { e with args := asked } = .ok allowed ∧
      ReturnsAsAsked listed held returned ∧ KeepsPayer { e with args := asked } args (allowed.contains ·.id) := by
  have kept : keepsReturn _ _ = _ := edits.allowed rfl
  simp only [keepsReturn, Check.bind_eq_ok, Check.pure_eq, Check.ok.injEq, Bool.and_eq_true, decide_eq_true_eq] at kept
  obtain ⟨_, _, _, ids, _, listed, _, held, _, returned, _, allowed, _, payer, ⟨_, same⟩, rfl⟩ := kept
  exact ⟨_, _, _, _, _, ids, listed, held, returned, allowed, same, of_keepsMethod payer⟩

end Retail
end Policies.Tau2
