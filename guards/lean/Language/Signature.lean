import Language.Value

/-! # The types of a tool's arguments -/

namespace LeanGuard

inductive Ty where
  | any | bool | int | number | text
  | oneOf (options : List Text)
  | list (item : Ty)
  /-- An object with these fields and no others. -/
  | record (fields : List (Text × Ty))
  /-- An object with any fields. -/
  | object
  /-- May be `null` or, as a field, absent. -/
  | optional (type : Ty)
  | either (first second : Ty)
  deriving Inhabited

namespace Ty

mutual
def accepts : Ty → Value → Bool
  | any, _ => true
  | bool, value => (value matches .bool _)
  | int, value => (value matches .int _)
  | number, value => (value matches .int _ | .decimal ..)
  | text, value => (value matches .text _)
  | oneOf options, value => match value with | .text t => options.contains t | _ => false
  | list item, value => match value with | .list items => items.all item.accepts | _ => false
  | record types, value =>
    match value with
    | .obj fields => acceptsFields types fields && fields.all fun field => types.any (·.1 == field.1)
    | _ => false
  | object, value => (value matches .obj _)
  | optional type, value => (value matches .null) || type.accepts value
  | either first second, value => first.accepts value || second.accepts value
termination_by structural type => type
def acceptsFields : List (Text × Ty) → List (Text × Value) → Bool
  | [], _ => true
  | (name, type) :: types, fields =>
    (match Value.lookup name fields with
      | some value => type.accepts value
      | none => type matches optional _) && acceptsFields types fields
termination_by structural types => types
end

end Ty
end LeanGuard
