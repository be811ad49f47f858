import Engine.Step

/-! # Inputs, replies and descriptions as JSON data. A journal holds inputs and replies in this form. -/

namespace LeanGuard

def Input.ofValues (tag : Text) (operands : List Value) : Check Input :=
  match operands with
  | [.int (.ofNat id), .text tool, args, facts, .text revision, .text principal, .text session] =>
    let call : Event := { id, tool, args, facts, revision, principal, session }
    if tag == "propose" then .ok (.propose call) else if tag == "observe" then .ok (.observe call) else unknown
  | [.int (.ofNat id), .text status, result] =>
    if tag != "settle" then unknown
    else if status == "success" then .ok (.settle id .success result)
    else if status == "failure" then .ok (.settle id .failure result)
    else if status == "uncertain" then .ok (.settle id .uncertain result)
    else unknown
  | [evidence@(.obj _)] => if tag == "answer" then .ok (.answer evidence) else unknown
  | [.text approver] =>
    if tag == "approve" then .ok (.approve approver) else if tag == "revoke" then .ok (.revoke approver) else unknown
  | [] => if tag == "reserve" then .ok .reserve else if tag == "force" then .ok .force else unknown
  | _ => unknown
where unknown : Check Input := .error "an input has no known form"

def Effect.name : Effect → String
  | .permit => "permit" | .require => "require" | .forbid => "forbid"

def Category.name : Category → String
  | .authorization => "authorization" | .invalid => "invalid" | .temporal => "temporal"
  | .state => "state" | .forbidden => "forbidden"

def Fix.name : Fix → String
  | .argument => "argument" | .earlierStep _ => "earlier_step" | .consent => "consent" | .none => "none"

/-- A hint quotes the agent's arguments, which can be of any length. -/
def maxHint : Nat := 2000

/-! Replies are written straight to JSON: packing their prose into a `Value` would cost more than the decision. -/

def clipped (words : String) : String :=
  Value.quote (if words.length ≤ maxHint then words else s!"{words.take maxHint}…")

def Failure.render (f : Failure) : String :=
  s!"\{\"rule\":{(toValue f.rule).render},\"category\":\"{f.category.name}\",\"hint\":{clipped f.hint},\
    \"fix\":\"{f.fix.name}\",\"clause\":{Value.quote f.clause},\"error\":{f.error}}"

def Offer.render (offer : Offer) : String :=
  s!"\{\"args\":{offer.args.render},\"changes\":[{String.intercalate "," (offer.changes.map (clipped ·.words))}],\
    \"keeps_terms\":{offer.weight == 0}}"

def Tool.Step.render (step : Tool.Step) : String :=
  s!"\{\"tool\":{(toValue step.tool).render},\"args\":{step.args.render},\"facts\":{step.facts.render}}"

/-- A field of a reply that is left out when it is empty. -/
def listField (name : String) (items : List String) : String :=
  if items.isEmpty then "" else s!",\"{name}\":[{String.intercalate "," items}]"

def Reply.render : Reply → String
  | .noted => "null"
  | .allow => "true"
  | .ask approvers questions =>
    s!"\{\"verdict\":\"ask\",\"approvers\":{(toValue approvers).render},\"questions\":{(toValue questions).render}}"
  | .deny denial =>
    s!"\{\"verdict\":\"deny\",\"failures\":[{String.intercalate "," (denial.failures.map (·.render))}],\
      \"fix\":\"{denial.fix.name}\",\"steps\":{(toValue denial.fix.steps).render},\
      \"repair\":{(toValue denial.repair).render}{listField "offers" (denial.remedy.offers.map (·.render))}\
      {listField "earlier_calls" (denial.remedy.steps.map (·.render))}\
      {denial.obstacle.elim "" fun reason => s!",\"obstacle\":{clipped reason}"}}"
  | .misplaced => "{\"verdict\":\"misplaced\"}"

instance : ToValue Question where
  toValue q := .object [("key", toValue q.key), ("text", toValue q.text), ("options", toValue q.options)]

/-- A type as a JSON Schema. It does not say which fields are required. -/
partial def Ty.schema (type : Ty) : Value :=
  let of (name : Text) (rest : List (Text × Value) := []) := Value.object (("type", .text name) :: rest)
  match type with
  | .any => .obj []
  | .bool => of "boolean"
  | .int => of "integer"
  | .number => of "number"
  | .text => of "string"
  | .oneOf options => of "string" [("enum", toValue options)]
  | .list item => of "array" [("items", item.schema)]
  | .record fields => of "object" [("properties", .object (fields.map fun (name, type) => (name, type.schema)))]
  | .object => of "object"
  | .optional type => .object [("anyOf", .list [type.schema, of "null"])]
  | .either first second => .object [("anyOf", .list [first.schema, second.schema])]

instance : ToValue Tool where
  toValue tool :=
    let parameters : Option (List Value) := match tool.signature with
      | .record fields => some <| fields.map fun ((name, type) : Text × Ty) =>
        Value.object [("name", toValue name), ("type", toValue type.render),
          ("required", .bool !type matches .optional _)]
      | _ => none
    .object [("name", toValue tool.name), ("parameters", toValue parameters), ("questions", toValue tool.questions),
      ("results", toValue tool.results), ("facts", toValue tool.facts), ("schema", tool.signature.schema)]

instance : ToValue Rule where
  toValue rule := .object [
    ("id", toValue rule.id), ("kind", toValue rule.effect.name), ("category", toValue rule.category.name),
    ("clause", toValue rule.clause), ("fix", toValue rule.fix.name), ("steps", toValue rule.fix.steps),
    ("tools", match rule.tools with | .every => .null | .only names => toValue names)]

instance : ToValue Policy where
  toValue policy := .object [
    ("name", toValue policy.name), ("tools", toValue policy.tools), ("rules", toValue policy.rules),
    ("other_tools", toValue policy.otherTools), ("approvers", toValue policy.approvers)]

end LeanGuard
