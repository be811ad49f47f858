import Language.Check
import Language.Number
import Language.Text

/-! # JSON values, and typed access to them -/

namespace LeanGuard

/-- JSON data in one canonical form: a whole number is an `int`, a `decimal` has no trailing zeros, and
keys are sorted. Build values with `toValue` and `Value.object`, which keep that form. -/
inductive Value where
  | null
  | bool (value : Bool)
  | int (value : Int)
  | decimal (digits : Int) (places : Nat)
  | text (value : Text)
  | list (items : List Value)
  | obj (fields : List (Text × Value))
  deriving Inhabited

namespace Value

mutual
def beq : Value → Value → Bool
  | null, other => (other matches null)
  | bool a, other => match other with | bool b => a == b | _ => false
  | int a, other => match other with | int b => a == b | _ => false
  | decimal a p, other => match other with | decimal b q => a == b && p == q | _ => false
  | text a, other => match other with | text b => a == b | _ => false
  | list a, other => match other with | list b => sameItems a b | _ => false
  | obj a, other => match other with | obj b => sameFields a b | _ => false
termination_by structural value => value
def sameItems : List Value → List Value → Bool
  | [], other => other.isEmpty
  | a :: as, other => match other with | b :: bs => beq a b && sameItems as bs | [] => false
termination_by structural items => items
def sameFields : List (Text × Value) → List (Text × Value) → Bool
  | [], other => other.isEmpty
  | (k, a) :: as, other => match other with | (l, b) :: bs => k == l && beq a b && sameFields as bs | [] => false
termination_by structural fields => fields
end

mutual
theorem beq_iff : ∀ a b, beq a b = true ↔ a = b
  | null, b | bool _, b | int _, b | decimal .., b | text _, b => by cases b <;> simp [beq]
  | list a, b => by cases b <;> simp [beq, sameItems_iff a]
  | obj a, b => by cases b <;> simp [beq, sameFields_iff a]
theorem sameItems_iff : ∀ a b, sameItems a b = true ↔ a = b
  | [], b => by cases b <;> simp [sameItems]
  | a :: as, b => by cases b <;> simp [sameItems, beq_iff a, sameItems_iff as]
theorem sameFields_iff : ∀ a b, sameFields a b = true ↔ a = b
  | [], b => by cases b <;> simp [sameFields]
  | (k, a) :: as, b => by rcases b with _ | ⟨⟨l, b⟩, bs⟩ <;> simp [sameFields, beq_iff a, sameFields_iff as]
end

instance : BEq Value := ⟨beq⟩
instance : LawfulBEq Value where
  rfl := (beq_iff _ _).mpr rfl
  eq_of_beq := (beq_iff _ _).mp
instance : DecidableEq Value := fun a b => decidable_of_iff (a == b) beq_iff_eq

def quote (string : String) : String :=
  (String.push · '"') <| string.foldl (init := "\"") fun (out : String) c =>
    if c == '"' || c == '\\' then (out.push '\\').push c
    else if c.toNat < 32 then ((out ++ "\\u00").push (c.toNat / 16).digitChar).push (c.toNat % 16).digitChar
    else out.push c

/-- As JSON, for hints and replies. -/
partial def render : Value → String
  | null => "null"
  | bool b => toString b
  | int n => toString n
  | decimal digits places => toString (Number.mk digits places)
  | text t => quote (toString t)
  | list items => s!"[{String.intercalate ", " (items.map render)}]"
  | obj fields => "{" ++ String.intercalate ", " (fields.map fun (k, v) => s!"{render (text k)}: {render v}") ++ "}"

/-- Text is shown bare, and all else as JSON. -/
instance : ToString Value := ⟨fun | text t => toString t | other => other.render⟩
instance : Repr Value := ⟨fun value _ => value.render⟩
@[always_inline, inline] instance : OfLiteral Value := ⟨fun _ t => text t⟩
instance {n : Nat} : OfNat Value n := ⟨int n⟩

end Value

class ToValue (α : Type) where
  toValue : α → Value
export ToValue (toValue)

instance : ToValue Value := ⟨id⟩
instance : ToValue Bool := ⟨.bool⟩
instance : ToValue Int := ⟨.int⟩
instance : ToValue Nat := ⟨(.int ·)⟩
instance : ToValue Text := ⟨.text⟩
instance : ToValue String := ⟨fun string => .text (.ofString string)⟩
instance : ToValue Number := ⟨fun n => match n.trim with | ⟨d, 0⟩ => .int d | ⟨d, p⟩ => .decimal d p⟩
instance {α} [ToValue α] : ToValue (List α) := ⟨fun items => .list (items.map toValue)⟩
instance {α} [ToValue α] : ToValue (Option α) := ⟨fun | some a => toValue a | none => .null⟩

/-- A type that can be read from a value. A value of another shape is an error. -/
class FromValue (α : Type) where
  fromValue : Value → Check α
export FromValue (fromValue)

def Value.isNot {α} (value : Value) (expected : String) : Check α := .error s!"{value.render} is not {expected}"

@[default_instance] instance : FromValue Value := ⟨.ok⟩
instance : FromValue Bool := ⟨fun | .bool b => .ok b | v => v.isNot "true or false"⟩
instance : FromValue Int := ⟨fun | .int n => .ok n | v => v.isNot "a whole number"⟩
instance : FromValue Nat := ⟨fun | .int (.ofNat n) => .ok n | v => v.isNot "a whole number from zero up"⟩
instance : FromValue Text := ⟨fun | .text t => .ok t | v => v.isNot "text"⟩
instance : FromValue Number := ⟨fun | .int n => .ok ⟨n, 0⟩ | .decimal d p => .ok ⟨d, p⟩ | v => v.isNot "a number"⟩
instance {α} [FromValue α] : FromValue (List α) := ⟨fun | .list items => items.mapM fromValue | v => v.isNot "a list"⟩
/-- `null` is `none`. A key that is absent is still an error. -/
instance {α} [FromValue α] : FromValue (Option α) := ⟨fun | .null => .ok none | v => some <$> fromValue v⟩

namespace Value
variable {α : Type}

def lookup (key : Text) : List (Text × Value) → Option Value
  | [] => none
  | (k, value) :: rest => bif k == key then some value else lookup key rest

/-- The fields of an object, in the order of their keys. -/
def fields : Value → Check (List (Text × Value))
  | obj fields => .ok fields
  | other => other.isNot "an object"

/-- A field that must be there. `what` names it in the error. -/
def get [FromValue α] (value : Value) (key : Text) (what : String := "field") : Check α :=
  match value with
  | obj fields =>
    match lookup key fields with
    | none => .error s!"{what} {key} is missing"
    | some field =>
      match fromValue field with
      | .ok a => .ok a
      | .error reason => .error s!"{what} {key}: {reason}"
  | other => .error s!"{what} {key} is missing, since {other.render} is not an object"

/-- A field that may be absent or `null`. One of the wrong type is still an error. -/
def get? [FromValue α] (value : Value) (key : Text) (what : String := "field") : Check (Option α) := do
  if (lookup key (← value.fields)).isSome then value.get key what else return none

def insert (key : Text) (new : Value) : List (Text × Value) → List (Text × Value)
  | [] => [(key, new)]
  | (k, old) :: rest =>
    if k == key then (key, new) :: rest
    else if key < k then (key, new) :: (k, old) :: rest
    else (k, old) :: insert key new rest

def object (fields : List (Text × Value)) : Value := obj (fields.foldr (fun (k, v) => insert k v) [])

/-- An object with one field replaced or added. -/
def set [ToValue α] (value : Value) (key : Text) (new : α) : Value :=
  match value with
  | obj fields => obj (insert key (toValue new) fields)
  | other => other

/-- An object without some of its fields. -/
def without (value : Value) (keys : List Text) : Value :=
  match value with
  | obj fields => obj (fields.filter fun field => !keys.contains field.1)
  | other => other

end Value

/-- "a, b or c", for hints. -/
def listed {α} [ToString α] (items : List α) (conjunction : String := "or") : String :=
  match (items.map toString).reverse with
  | [] => "none"
  | [only] => only
  | last :: others => s!"{String.intercalate ", " others.reverse} {conjunction} {last}"

end LeanGuard
