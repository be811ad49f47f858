import Policies.Tau2.Common

/-! # What a repair must keep of how the user pays, and the words for it, in every domain -/

open LeanGuard

namespace Policies.Tau2

/-- The method that a call means by `id`: the one with that id, or else the only card with those last four digits. -/
def meantBy (id : Text) (profile : List Method) : Option Method :=
  match profile.find? (·.id == id), profile.filter (·.digits == (id.split '_').getLast?) with
  | some method, _ | none, [method] => some method
  | _, _ => none

/-- The method that the call names is the one used, if it can serve. -/
abbrev KeepsMethod (named : Option Method) (serves : Method → Bool) (used : Text) : Prop :=
  ∀ method ∈ named.toList, serves method → used = method.id

/-- Each of these edits with each of the profile's methods as `argument`, those of the named kind first. -/
def withEachMethod (argument : Text) (e : Event) (edits : List Value) : Check (List Value) := do
  let named : Text ← e.arg argument
  let (alike, others) := (← methods e).partition (named.startsWith ·.kind)
  return edits.eraseDups.flatMap fun args => (alike ++ others).map (args.set argument ·.id)

def Method.label (method : Method) : String :=
  method.digits.elim (toString method.id) fun digits => s!"{method.id} (ending in {digits})"

def methodTerm (name : String) (argument : Text) (e : Event) : Check Tool.Term := do
  let id : Text ← e.arg argument
  return { name, value := (meantBy id (← methods e)).elim (toString id) (·.label), arguments := [argument] }

/-- What a call charges, in cents. A refund is negative. It follows from the other terms, and so covers no argument. -/
def chargeTerm (cents : Int) : Tool.Term :=
  { name := "it comes to", arguments := [], cost := some cents
    value := if cents == 0 then "no charge" else s!"a {if cents < 0 then "refund" else "charge"} of {dollars cents.natAbs}" }

/-- Things whose order does not matter. -/
def inAnyOrder {α} [ToString α] (things : List α) : String := listed ((things.map toString).mergeSort (· ≤ ·)) "and"

/-- A read with the arguments `args`, which is expected to come with these of the denied call's facts. -/
def readOf (e : Event) (tool : Text) (args : List (Text × Value)) (facts : List Text := ["customer"]) : Check Tool.Step :=
  return { tool, args := .object args, facts := .object (← facts.mapM fun name => return (name, ← e.fact name)) }

end Policies.Tau2
