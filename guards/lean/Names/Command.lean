import Lean.Elab.Command
import Engine.Without
import Names.Trace

/-!
# The names that a policy uses

`#names policies` prints a line of JSON for each policy in a list. `guards/engine/names.py` reads it, and refuses a
policy that uses a name which it does not declare. No theorem rests on this.
-/

open Lean Elab Command

namespace LeanGuard.Names

/-- `own` are the tools that `place` is about, or `none` for all. -/
def Mention.toJson (place : String) (own : Option (List String)) (mention : Mention) : Json :=
  let tools := match mention.scope with | .own => own | .any => none | .only tools => some tools
  json% { place: $place, tools: $tools, path: $(mention.path.components.map (·.getString!)), text: $(mention.text) }

def parts (what : String) (list : Expr) : CoreM (List (List (Name × Expr))) := do
  let some found := (← (← items? list).mapM (·.mapM fields?)).bind (·.mapM id)
    | throwError "the policy's {what} cannot be listed. Build the list without `partial`"
  return found

def field (fields : List (Name × Expr)) (name : Name) : Expr := (fields.lookup name).get!

def ofRule (rule : List (Name × Expr)) : TraceM (List Json) := do
  let own ← match ← constructor? (field rule `tools) with
    | some (``Tools.only, #[names]) => some <$> texts names
    | _ => pure none
  let place := s!"rule {String.join (← texts (field rule `id))}"
  return (← traceAll (rule.map (·.2)).toArray).mentions.map (·.toJson place own)

def ofTool (listed : Bool) (tool : List (Name × Expr)) : TraceM (List Json) := do
  let name := String.join (← texts (field tool `name))
  let terms := tool.map fun (key, term) => if key == `editOK then mkApp2 term (standIn .anonymous) (standIn `args) else term
  let resource : Mention := { path := `actsOn ++ (← feed (field tool `resource) .anonymous).path }
  let mentions := resource :: (← traceAll terms.toArray).mentions
  return mentions.map (if listed then (·.toJson s!"tool {name}" [name]) else (·.toJson "otherTools" none))

/-- The tool's name, if its `resource` is left at the default. -/
def keyless (tool : List (Name × Expr)) : CoreM (List String) := do
  let .ok (.lam _ _ body _) := Kernel.whnf (← getEnv) {} (field tool `resource) | return []
  if body.hasLooseBVars then return []
  let some (``Check.ok, #[value]) ← constructor? body | return []
  let some (``Value.null, _) ← constructor? value | return []
  texts (field tool `name)

def ids (policy : Expr) : CoreM (List String) := do
  (← parts "rules" (mkApp (mkConst ``Policy.rules) policy)).flatMapM (texts <| field · `id)

/-- The rules that each `Policy.without` in a module leaves out, and those that there were to choose from. -/
def removals (module : Name) : CoreM (Array Json) := do
  let env ← getEnv
  let some index := env.getModuleIdx? module | return #[]
  let found ← IO.mkRef #[]
  for constant in env.header.moduleData[index.toNat]!.constants do
    if let .defnInfo definition := constant then
      discard <| Core.transform definition.value fun
        | .letE _ _ value body _ => return .visit (body.instantiate1 value)
        | term => do
          if term.isAppOfArity ``Policy.without 2 && !term.hasLooseBVars then
            let removal := json% { removed: $(← texts term.appArg!), among: $(← ids term.appFn!.appArg!) }
            found.modify (·.push removal)
          return .continue
  found.get

def ofPolicy (policy : Expr) (removals : Array Json) : TraceM Json := do
  let some fields ← fields? policy | throwError "the policy cannot be evaluated. Define it without `partial`"
  let tools ← parts "tools" (field fields `tools)
  let mentions := (← (← parts "rules" (field fields `rules)).flatMapM ofRule) ++ (← tools.flatMapM (ofTool true)) ++
    (← (← parts "otherTools" (field fields `otherTools)).flatMapM (ofTool false))
  let (name, keyless) := (String.join (← texts (field fields `name)), ← tools.flatMapM (keyless ·))
  return json% { policy: $name, mentions: $mentions, removals: $removals, keyless: $keyless }

def print (list : Expr) (module : Name) : CoreM Unit := do
  let some policies ← items? list | throwError "the policies cannot be listed"
  let removals ← removals module
  let all : TraceM _ := policies.mapM (ofPolicy · removals)
  for found in ← all.run' {} do IO.println found.compress

end LeanGuard.Names

elab "#names " policies:term " of " module:ident : command => liftTermElabM do
  let type := mkApp (.const ``List [0]) (mkConst ``LeanGuard.Policy)
  let list ← instantiateMVars (← Term.withSynthesize (Term.elabTermEnsuringType policies type))
  LeanGuard.Names.print list module.getId
