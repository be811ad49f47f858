import LeanGuard

/-! # Repairs of how a call is written, which leave what it says alone -/

open LeanGuard

namespace Policies.Tau2

/-- Other names that agents give to a field. -/
def synonyms : List (Text × Text) :=
  [("dob", "date_of_birth"), ("payment_id", "id"), ("payment_id", "payment_method_id"),
    ("payment_method_id", "payment_id")]

def letters (text : Text) : List Nat := text.lower.bytes.filter fun byte => 'a'.toNat ≤ byte && byte ≤ 'z'.toNat

/-- The number that a text such as "2" or "1.5" spells. -/
def numeral? (text : Text) : Option Number :=
  match text.split '.' with
  | [whole] => whole.toNat?.map (⟨·, 0⟩)
  | [whole, fraction] => (whole ++ fraction).toNat?.map (⟨·, fraction.size⟩)
  | _ => none

mutual
/-- A value in the form that its type asks for: an id as text, a number without quotes, an option as it is
listed, a lone item as a list, and a field under its own name. -/
def respell : Ty → Value → Value
  | .text, value =>
    match value with
    | .int (.ofNat n) => .text (.ofBytes ((Nat.toDigits 10 n).map (·.toNat)))
    | _ => value
  | .int, value | .number, value =>
    match value with
    | .text text => (numeral? text).elim value toValue
    | _ => value
  | .oneOf options, value =>
    match value with
    | .text text => (options.find? (letters · == letters text)).elim value .text
    | .bool yes => if yes then "yes" else "no"
    | _ => value
  | .list item, value =>
    match value with
    | .list items => .list (items.map (respell item))
    | _ => .list [respell item value]
  | .optional type, value => respell type value
  | .record fields, value => respellFields fields value
  | _, value => value
termination_by structural type => type
def respellFields : List (Text × Ty) → Value → Value
  | [], value => value
  | (name, type) :: fields, value =>
    let names := name :: (synonyms.filter (·.1 == name)).map (·.2)
    let present := value.fields.getD []
    respellFields fields <|
      match names.findSome? fun used => (Value.lookup used present).map (used, ·) with
      | some (used, field) => (value.without [used]).set name (respell type field)
      | none => value
termination_by structural fields => fields
end

/-- Lets a repair respell the call before the tool's own edits, and drop the undeclared arguments that are
`needless`. By default those only explain the call: any other might narrow what a write is meant to do.
`entries` are the types of lists whose entries the signature leaves open. -/
def respelling (tool : Tool) (entries : List (Text × Ty) := [])
    (needless : Text → Bool := ["reason", "user_id"].contains) : Tool :=
  let parameters := match tool.signature with | .record parameters => parameters | _ => []
  let meant (e : Event) : Check Value := do
    let fields ← (respellFields (parameters ++ entries) e.args).fields
    return .obj (fields.filter fun (name, _) => parameters.any (·.1 == name) || !needless name)
  { tool with
    editOK := fun e edited => do
      let args ← meant e
      if edited == args then return true else tool.editOK { e with args } edited
    candidates := fun e => do
      let args ← meant e
      return (args :: (tool.candidates { e with args }).getD []).filter (· != e.args) }

end Policies.Tau2
