import Language.Value

/-! # Quick copies that are written by hand

Most of the kernel's steps compare texts and look up fields. `Certificate.Quick` finds these by their names. -/

noncomputable section
open LeanGuard

namespace Quick.LeanGuard

def Text.sameChunks (a : List Nat) : List Nat → Bool :=
  a.rec (fun b => b.rec true fun _ _ _ => false) fun x _ rest b => b.rec false fun y ys _ => (x.beq y).rec false (rest ys)

theorem Text.sameChunks.eq : _root_.LeanGuard.Text.sameChunks = Text.sameChunks := by
  funext a b
  induction a generalizing b with
  | nil => cases b <;> rfl
  | cons x xs ih =>
    cases b with
    | nil => rfl
    | cons y ys =>
      show (x.beq y && _root_.LeanGuard.Text.sameChunks xs ys) = (x.beq y).rec false (Text.sameChunks xs ys)
      rw [ih]; cases x.beq y <;> rfl

def Value.lookup (key : Text) (fields : List (Text × Value)) : Option Value :=
  fields.rec none fun field _ rest => (Text.sameChunks field.1.1 key.1).rec rest (some field.2)

theorem Value.lookup.eq : _root_.LeanGuard.Value.lookup = Value.lookup := by
  funext key fields
  induction fields with
  | nil => rfl
  | cons field rest ih =>
    show (bif _root_.LeanGuard.Text.sameChunks field.1.1 key.1 then some field.2 else _root_.LeanGuard.Value.lookup key rest) =
      (Text.sameChunks field.1.1 key.1).rec (Value.lookup key rest) (some field.2)
    rw [ih, Text.sameChunks.eq]; cases Text.sameChunks field.1.1 key.1 <;> rfl

def fieldsOf (value : Value) : List (Text × Value) := match value with | .obj fields => fields | _ => []

/-- The wording of an error is left to the original. -/
def Value.get {α : Type} [FromValue α] (value : Value) (key : Text) (what : String := "field") : Check α :=
  (Value.lookup key (fieldsOf value)).rec (value.get key what) fun field =>
    (fromValue field : Check α).rec .ok fun _ => value.get key what

theorem Value.get.eq : @_root_.LeanGuard.Value.get = @Value.get := by
  funext α _ value key what
  rw [Value.get, ← Value.lookup.eq]
  cases value <;> try rfl
  rename_i fields
  simp only [fieldsOf, _root_.LeanGuard.Value.get]
  cases _root_.LeanGuard.Value.lookup key fields with
  | none => rfl
  | some field => dsimp only; cases (fromValue field : Check α) <;> rfl

end Quick.LeanGuard
