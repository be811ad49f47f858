import Language.Signature
import Language.Vocabulary

/-! # Tools, rules and policies. `Spec.Admission` says what they mean. -/

namespace LeanGuard

inductive Effect where
  | permit | require | forbid
  deriving DecidableEq, Repr, Inhabited

inductive Category where
  | authorization | invalid | temporal | state | forbidden
  deriving DecidableEq, Repr, Inhabited

/-- What would mend a call that breaks a rule. -/
inductive Fix where
  | argument
  /-- Calling one of these tools first. -/
  | earlierStep (tools : List Text)
  | consent
  | none
  deriving Inhabited

/-- A denied request, with what its rules recall of the history. Only hints and candidates see this. -/
structure Denied extends Event where
  /-- The rule whose hint is being written. -/
  rule : Text := ""
  /-- By rule id: what the rule's first quota has left, or the key that its first `seenOther` found. -/
  recalled : List (Text × Value) := []

instance : Coe Denied Event := ⟨Denied.toEvent⟩

/-- What the quota of the named rule had left before this request. -/
def Denied.leftOf (d : Denied) (rule : Text) : Check Nat := (Value.obj d.recalled).get rule "the quota of"

/-- What this rule's quota had left before this request. -/
def Denied.left (d : Denied) : Check Nat := d.leftOf d.rule

/-- The other key that this rule's `seenOther` found. -/
def Denied.other (d : Denied) : Check Value := (Value.obj d.recalled).get d.rule "the other key of"

/-- One thing that the user agrees to in a call. A repair reads "`name` `value`, not" the call's own value. -/
structure Tool.Term where
  /-- Such as "the total is". -/
  name : String
  value : String
  /-- The arguments that the term puts into words. -/
  arguments : List Text
  /-- If the term is something that the user pays, how much. A repair that lowers it keeps the user's terms. -/
  cost : Option Int := none

/-- A call to make before a denied one, with the facts that it is expected to come with. -/
structure Tool.Step where
  tool : Text
  args : Value
  facts : Value := .obj []
  deriving BEq

/-- Why no edit can satisfy a request that has broken `rule`, if it passes `when`. -/
structure Tool.Obstacle where
  rule : Text
  reason : String
  when : Denied → Check Bool := fun _ => .ok true

structure Tool where
  name : Text
  /-- `.record [..]` for a typed signature, or `.object` for an open one. -/
  signature : Ty
  /-- What a call acts on. -/
  resource : Event → Check Value := fun _ => .ok .null
  /-- What rules may ask about the dialogue, with `Event.answer`. -/
  questions : List Question := []
  /-- The fields of the tool's structured result that its success keeps, in `Event.result`. -/
  results : List Text := []
  /-- The facts that a call comes with. If any are listed, a policy that reads another one does not load. -/
  facts : List Text := []
  /-- Whole argument objects to try in place of a denied call's, best first. The first 32 are tried. -/
  candidates : Denied → Check (List Value) := fun _ => .ok []
  /-- Whether these edited arguments keep the intent of the request. -/
  editOK : Event → Value → Check Bool := fun _ _ => .ok false
  /-- What the user agrees to in a call. An argument that no term covers is one such thing by itself. -/
  terms : Event → Check (List Tool.Term) := fun _ => .ok []
  /-- The calls that a denied one may lack, in order. A repair names those that it needs. -/
  steps : Denied → Check (List Tool.Step) := fun _ => .ok []
  /-- The tool changes nothing. Only such a tool can be a step of a repair. -/
  readOnly : Bool := false
  obstacles : List Tool.Obstacle := []

/-- A tool with these parameters. Add the rest as `{ tool .. with candidates := .. }`. -/
def tool (name : Text) (parameters : List (Text × Ty))
    (resource : Event → Check Value := fun _ => .ok .null) : Tool :=
  { name, signature := .record parameters, resource }

/-- An `editOK` under which these arguments may change and no others. -/
def onlyChanges (names : List Text) (e : Event) (edited : Value) : Check Bool :=
  .ok (e.args.without names == edited.without names)

/-- The tools that a rule is about. A list stands for `only`. -/
inductive Tools where
  | every
  | only (names : List Text)

instance : Coe (List Text) Tools := ⟨.only⟩

def Tools.contains : Tools → Text → Bool
  | .every, _ => true
  | .only names, name => names.contains name

structure Rule where
  id : Text
  effect : Effect
  tools : Tools
  /-- Narrows the calls of `tools` to which the rule applies. -/
  when : Event → Check Bool
  condition : Formula
  category : Category
  /-- The clause of the English policy that the rule enforces. -/
  clause : String
  fix : Fix
  /-- What to tell the agent. Hints are not verified, and decide nothing. -/
  hint : Denied → Check String

/-- A call needs some permit whose condition holds. -/
def permit (id : Text) (on : Tools) (clause : String) (condition : Formula := always)
    (when : Event → Check Bool := fun _ => .ok true) (category : Category := .forbidden) (fix : Fix := .none)
    (hint : Denied → Check String := fun _ => .ok clause) : Rule :=
  { id, effect := .permit, tools := on, when, condition, category, clause, fix, hint }

/-- A call is denied unless the condition holds. -/
def require (id : Text) (on : Tools) (clause : String) (category : Category) (fix : Fix) (condition : Formula)
    (when : Event → Check Bool := fun _ => .ok true)
    (hint : Denied → Check String := fun _ => .ok clause) : Rule :=
  { id, effect := .require, tools := on, when, condition, category, clause, fix, hint }

/-- A call is denied if the condition holds. -/
def forbid (id : Text) (on : Tools) (clause : String) (condition : Formula := always)
    (when : Event → Check Bool := fun _ => .ok true) (category : Category := .forbidden) (fix : Fix := .none)
    (hint : Denied → Check String := fun _ => .ok clause) : Rule :=
  { id, effect := .forbid, tools := on, when, condition, category, clause, fix, hint }

/-- A call needs an approval of its own. Two such rules with two approvers need both. -/
def requireConsent (id : Text) (on : Tools) (clause : String) (approver : Text := "user")
    (within : Window := none) (when : Event → Check Bool := fun _ => .ok true)
    (hint : Denied → Check String := fun e =>
      .ok s!"the {approver} has not approved this {e.tool} call; state its exact details and get an explicit yes") :
    Rule :=
  require id on clause .authorization .consent (approved approver within) when hint

structure Policy where
  name : Text
  tools : List Tool
  rules : List Rule
  /-- Stands for every tool that is not listed. Without it, such a call is invalid. -/
  otherTools : Option Tool := none
  /-- Everyone whose approval a rule can ask for. -/
  approvers : List Text := ["user"]

def Policy.tool? (policy : Policy) (name : Text) : Option Tool :=
  match policy.tools.find? (·.name == name) with
  | some tool => some tool
  | none => policy.otherTools

end LeanGuard
