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

def _root_.LeanGuard.Tool.parameters (tool : Tool) : List (Text × Ty) :=
  match tool.signature with | .record parameters => parameters | _ => []

/-- An undeclared argument that only explains a write: its reason, or the id of the user who owns its record.
Any other might narrow what the write is meant to do, or show that it names the wrong record. -/
def explains (e : Event) (name : Text) (value : Value) : Bool :=
  name == "reason" || name == "user_id" && (e.fact "customer").getD Value.null == value

/-- A call's arguments respelled, less the undeclared ones that are `needless`. `entries` are the types of lists
whose entries the signature leaves open. -/
def asMeant (tool : Tool) (entries : List (Text × Ty)) (needless : Event → Text → Value → Bool) (e : Event) :
    Check Value := do
  let fields ← (respellFields (tool.parameters ++ entries) e.args).fields
  return .obj (fields.filter fun (name, value) => tool.parameters.any (·.1 == name) || !needless e name value)

/-- Lets a repair respell the call before the tool's own edits. That changes none of its terms. -/
def respelling (tool : Tool) (entries : List (Text × Ty) := []) (needless := explains) : Tool :=
  let meant := asMeant tool entries needless
  { tool with
    editOK := fun e edited => do
      let args ← meant e
      if edited == args then return true else tool.editOK { e with args } edited
    candidates := fun e => do
      let args ← meant e
      return (args :: (tool.candidates { e with args }).getD []).eraseDups.filter (· != e.args)
    terms := fun e => do
      let args ← meant e
      let own := (tool.terms { e with args }).getD []
      let covered := own.flatMap (·.arguments)
      let others := ((← e.args.fields).map (·.1) ++ tool.parameters.map (·.1)).filter (!covered.contains ·)
      return own.concat { name := "the other arguments are", value := (args.without covered).render, arguments := others } }

end Policies.Tau2
