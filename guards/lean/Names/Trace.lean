import Lean.Meta.Match.MatcherInfo
import Lean.Util.Recognizers
import Language.Policy
import Names.Static

/-!
# Which parts of an event a term reads, and which texts it compares them with

A test is any Lean function, so the engine cannot list the names in it. This runs the function's definition on an
unknown event instead. It unfolds every definition but Lean's own, and takes every branch.

A *path* says which part of the event a value is: `args.address.zip`, or `tool`. The items of a list and the content of
an option have the path of the whole. In a term, a variable's name is its path, which is empty if it is not known.

Some paths are no part of an event, and note how a term is built, for `guards/engine/vacuous.py`. `lower` and `upper` are
a text in that case, `window` is one with no unit, and `quota`, `oneShot` and `perResource` come with each tool in them.

Others go before a path, for `guards/engine/lookalikes.py`. `optional` is a read that allows absence. `left` and `right`
are the sides of a comparison of `Value`s, and `key` is a key of a scope; the text tells which one. `part` is an item of a
list that is written out. A `Value` that is made from a text, a number or a truth value is `string`, `number` or `boolean`.
`actsOn` is a tool's `resource`. `negative` is a formula that may come to hold when it is shown fewer events.
-/

open Lean

namespace LeanGuard.Names

/-- The tools that an event can be a call of. -/
inductive Scope where
  /-- Those that the rule or tool at hand is about. -/
  | own
  | any
  | only (tools : List String)
  deriving BEq

/-- A term reads `path` and, if there is a `text`, compares what it finds with that. -/
structure Mention where
  path : Name
  text : Option String := none
  scope : Scope := .own
  deriving BEq

/-- What a term mentions, and the path of its own value. -/
structure Traced where
  mentions : List Mention := []
  path : Name := .anonymous
  deriving Inhabited

instance : Append Traced := ⟨fun first second =>
  { second with mentions := first.mentions ++ second.mentions.filter (!first.mentions.contains ·) }⟩

def Traced.within (traced : Traced) (scope : Scope) (except : List Name := []) : Traced :=
  { traced with mentions := traced.mentions.map fun m =>
      if m.scope == .own && !except.contains m.path.getRoot then { m with scope } else m }

/-- The tools whose past events a term looks at. -/
def Traced.tools (traced : Traced) : List String :=
  ((traced.mentions.filter fun m => m.path == `tool && m.scope matches .only _).filterMap (·.text)).eraseDups

abbrev TraceM := StateRefT (Std.HashMap Expr Traced) CoreM

def standIn (path : Name) : Expr := .fvar ⟨path⟩

/-- The fields of an event, or of a denied one, that hold names. -/
def roots : List Name := [`tool, `args, `facts, `evidence, `result, `approver, `recalled, `resource]

/-- These give back one of their arguments, by its position, as far as names go. -/
def wrappers : List (Name × Nat) :=
  [(``Pure.pure, 3), (``Check.ok, 1), (``Option.some, 1), (``Option.getD, 1), (``Value.obj, 0)]

def scalarTypes : List (Name × Name) := [(``Value.int, `number), (``Value.decimal, `number), (``Value.bool, `boolean)]

/-- These match the key of the request with those of past events. The positions are of the two keys. -/
def keyed : List (Name × Nat × Nat) := [(``per, 0, 0), (``quota, 4, 4), (``seen, 2, 1), (``seenOther, 2, 1)]

/-- These compare their last two arguments, or look for the one in the other. -/
def comparisons : List Name := [``BEq.beq, ``bne, ``Eq, ``Ne, ``List.contains, ``List.elem, ``Membership.mem]

/-- These apply a function to each item of a list or an option. The positions are counted from the end. -/
def loops : List (Name × Nat × Nat) :=
  [``List.all, ``List.any].map (·, 1, 0) ++ [(``ForIn.forIn, 2, 0), (``List.forM, 1, 0)] ++
  [``List.map, ``List.filter, ``List.find?, ``List.countP, ``List.filterMap, ``List.flatMap, ``List.allM, ``List.anyM,
    ``List.mapM, ``List.filterM, ``List.filterMapM, ``Option.all, ``Option.any, ``Option.map].map (·, 0, 1)

/-- These show their test only the calls of the tools at this position. -/
def narrowing : List (Name × Nat) := [(``happened, 1), (``keyOfSuccess, 0), (``quotaWeight, 0), (``quotaKey, 0)]

/-- These formulas show past events to their operands from this position on, up to the second one. -/
def lookingBack : List (Name × Nat × Nat) :=
  [(``Formula.previous, 1, 1), (``Formula.once, 1, 1), (``Formula.since, 1, 2), (``Formula.scope, 1, 1),
    (``Formula.onceOther, 1, 1), (``Formula.atMost, 1, 1)]

/-- These look for their second text in their first. -/
def searches : List Name := [``Text.startsWith, ``Text.endsWith, ``Text.contains]

def cases : List (Name × Name) := [(``Text.lower, `lower), (``Text.upper, `upper)]

/-- The number in a window such as that of `ONCE[60]`. -/
def bareWindow? (window : Expr) : Option Nat := (window.app2? ``Option.some).bind (·.2.nat?)

/-- Notes the tools whose events a use of `quota`, `oneShot` or `perResource` looks at. -/
def grouping (name : Name) (args : Array Expr) (inside : Traced) : Traced :=
  let byResource := args.back?.any fun key => (key.find? (·.isConstOf ``Event.resource)).isSome
  let kinds := [(`quota, name == ``quota), (`oneShot, name == ``oneShot && byResource), (`perResource, name == ``perResource)]
  { mentions := (kinds.filter (·.2)).flatMap fun (path, _) => (none :: inside.tools.map some).map ({ path, text := · }) }

/-- A value of this type is the data as it came, and so still has its path. -/
def isData (type : Expr) : Bool :=
  (type.find? fun part => part.isConst && ![``Value, ``Text, ``List, ``Option].contains part.constName!).isNone

/-- The first of each pair in a list that is written out. -/
def firsts (list : Expr) : List Expr :=
  ((list.listLit?.map (·.2)).getD []).filterMap fun pair => (pair.app4? ``Prod.mk).map (·.2.2.1)

/-- The library that a constant is from. -/
def library (name : Name) : CoreM Name := do
  let env ← getEnv
  return ((env.getModuleIdxFor? name).map fun i => env.header.modules[i.toNat]!.module.getRoot).getD .anonymous

mutual

partial def trace (term : Expr) : TraceM Traced := do
  if let some known := (← get)[term]? then return known
  let traced ← withIncRecDepth (apply term.getAppFn term.getAppArgs)
  modify (·.insert term traced)
  return traced

/-- Goes on with a stand-in for a value: its path. A function or a constant stands for itself. -/
partial def binding (value : Expr) (next : Expr → TraceM Traced) : TraceM Traced := do
  if !value.hasFVar || value.isLambda then return ← next value
  let traced ← trace value
  return traced ++ (← next (standIn traced.path))

partial def traceAll (terms : Array Expr) : TraceM Traced := do
  return { ← terms.foldlM (fun all term => return all ++ (← trace term)) {} with path := .anonymous }

/-- Applies a function to the data at a path. -/
partial def feed (function : Expr) (path : Name) : TraceM Traced :=
  trace (.app function (standIn (if !function.isLambda || isData function.bindingDomain! then path else .anonymous)))

partial def apply (head : Expr) (args : Array Expr) : TraceM Traced := do
  match head with
  | .mdata _ inner => trace (mkAppN inner args)
  | .letE _ _ value body _ => binding value fun value => trace (mkAppN (body.instantiate1 value) args)
  | .lam _ _ body _ =>
    let some first := args[0]? | return { ← trace (body.instantiate1 (standIn .anonymous)) with path := .anonymous }
    binding first fun first => trace (mkAppN (body.instantiate1 first) (args.extract 1))
  | .fvar id => if args.isEmpty then return { path := id.name } else traceAll args
  | .proj type index whole =>
    if let some (_, fields) ← constructor? whole then return ← trace (mkAppN fields[index]! args)
    let env ← getEnv
    let field := if type == ``Event || type == ``Denied then (getStructureFields env type)[index]! else .anonymous
    return { ← traceAll (args.push whole) with path := if roots.contains field then field else .anonymous }
  | .const name levels =>
    if let some traced ← builtIn name args then return traced
    if let some matcher ← Meta.getMatcherInfo? name then return ← branches matcher args
    let some (.defnInfo definition) := (← getEnv).find? name | traceAll args
    let library ← library name
    if [`Init, `Std, `Lean].contains library then return ← traceAll args
    let traced ← trace (mkAppN (definition.value.instantiateLevelParams definition.levelParams levels) args)
    if let some tools := (narrowing.lookup name).bind (args[·]?) then
      let names ← texts tools
      return traced.within (if tools.hasFVar then .any else .only names)
    if name == ``Event.answer then
      if let some question := args[1]? then
        if let [key] ← texts (.proj ``Question 0 question) then return { traced with path := .str `evidence key }
    -- A policy's own definition may serve several tools, and read what only some of them have.
    if library != `Language then return traced.within .any (except := [`optional, `left, `right, `key])
    return grouping name args traced ++ (← keys name args traced) ++ traced
  | _ => traceAll args

/-- Notes the keys that a scope matches, and the parts of those that are lists. -/
partial def keys (name : Name) (args : Array Expr) (inside : Traced) : TraceM Traced := do
  let some (mine, theirs) := keyed.lookup name | return {}
  let noted (position : Nat) (scope : Scope) : TraceM Traced := do
    let some key := args[position]? | return {}
    let traced ← feed key .anonymous
    let parts := (traced.mentions.filter (·.path.getRoot == `part)).map fun m => (m.path.replacePrefix `part `key, m.text)
    return { mentions := ((`key ++ traced.path, none) :: parts).map fun (path, place) =>
      { path, text := s!"{hash args} {place}", scope } }
  return (← noted mine .own) ++ (← noted theirs (if inside.tools.isEmpty then .own else .only inside.tools))

/-- Notes one side of a comparison of `Value`s. -/
partial def side (which : Name) (comparison : Array Expr) (value : Expr) : TraceM Traced := do
  let paths ← if value.hasFVar then (value.listLit?.elim [value] (·.2)).flatMapM fun item => do
      if !item.hasFVar then return ← scalars item
      let { path, .. } ← trace item
      return [if path.getRoot == `string then `string else path]
    else scalars value
  return { mentions := paths.map fun path => { path := which ++ path, text := toString (hash comparison) } }

/-- Each branch of a `match` on one value gets that value's path. -/
partial def branches (matcher : Meta.MatcherInfo) (args : Array Expr) : TraceM Traced := do
  if matcher.numDiscrs != 1 || args.size < matcher.arity then return ← traceAll args
  let matched ← trace args[matcher.getFirstDiscrPos]!
  let rest := args.extract matcher.getFirstAltPos
  return { ← rest.foldlM (fun all branch => return all ++ (← feed branch matched.path)) matched with path := .anonymous }

/-- Reads these keys of an object. -/
partial def reading (object keys : Expr) : TraceM (Traced × List Name) := do
  let whole ← trace object
  let paths ← if whole.path.isAnonymous then pure [] else (·.map whole.path.str) <$> texts keys
  return ((← trace keys) ++ { mentions := paths.map ({ path := · }) } ++ whole, paths)

/-- The functions whose meaning is known. -/
partial def builtIn (name : Name) (args : Array Expr) : TraceM (Option Traced) := do
  let fromEnd (position : Nat) := args[args.size - 1 - position]!
  match name, args with
  | ``OfLiteral.pick, _ => return some {}
  | ``Value.get, #[type, reader, object, key, _] | ``Value.get?, #[type, reader, object, key, _] =>
    let (traced, paths) ← reading object key
    let path := paths.headD .anonymous
    -- A structure's own `FromValue` may read fields in turn.
    let inside ← if isData type then pure {} else feed (.proj ``FromValue 0 reader) path
    let optional := if name == ``Value.get? then paths.map ({ path := `optional ++ · : Mention }) else []
    return some { traced ++ inside ++ { mentions := optional : Traced } with path }
  | ``Formula.not, _ => return some ((← traceAll args) ++ { mentions := [{ path := `negative }] })
  | ``Value.text, #[text] =>
    let traced ← trace text
    return some { traced with path := `string ++ traced.path }
  | ``Value.list, #[items] =>
    let parts ← (items.listLit?.elim [] (·.2)).zipIdx.mapM fun (item, place) =>
      return { path := `part ++ (← trace item).path, text := toString place : Mention }
    return some ((← traceAll args) ++ { mentions := parts })
  | ``Text.strip, #[text] | ``Text.split, #[text, _] =>
    let traced ← trace text
    return some (if cases.any (·.2 == traced.path) then traced else { traced with path := .anonymous })
  | ``Value.set, #[_, _, object, key, new] => return some ((← trace new) ++ (← reading object key).1)
  | ``Value.without, #[object, keys] => return some (← reading object keys).1
  | ``Tool.Term.mk, #[_, _, arguments, _] => return some ((← traceAll args) ++ (← reading (standIn `args) arguments).1)
  | ``Tool.Obstacle.mk, #[rule, _, _] => return some ((← traceAll args) ++ (← reading (standIn `recalled) rule).1)
  | ``Tool.Step.mk, #[tool, given, _] =>
    let tools ← texts tool
    let keys ← if given.isAppOfArity ``Value.object 1 || given.isAppOfArity ``Value.obj 1
      then (firsts given.appArg!).flatMapM (texts ·) else pure []
    let named := tools.map fun text => { path := `tool, text := some text }
    let scope := if tools.isEmpty then .any else .only tools
    return some ((← traceAll args) ++ { mentions := named ++ keys.map fun key => { path := .str `args key, scope } })
  | ``Bind.bind, #[_, _, _, _, action, next] | ``Functor.map, #[_, _, _, _, next, action] =>
    let first ← trace action
    return some (first ++ (← feed next first.path))
  | _, _ =>
    if let some inner := (wrappers.lookup name).bind (args[·]?) then return some ((← traceAll args) ++ (← trace inner))
    if let some path := scalarTypes.lookup name then return some { ← traceAll args with path }
    if let (some path, #[text]) := (cases.lookup name, args) then return some { ← trace text with path }
    if let (true, #[text, part]) := (searches.contains name, args) then
      let { path, .. } ← trace text
      let parts ← if cases.any (·.2 == path) then texts part else pure []
      return some ((← traceAll args) ++ { mentions := parts.map fun text => { path, text := some text } })
    if let some (first, last) := lookingBack.lookup name then
      let past := (← traceAll (args.extract first (last + 1))).within .any
      let bare := (args[0]?.bind bareWindow?).toList.map fun n => { path := `window, text := toString n : Mention }
      let negative := if [``Formula.once, ``Formula.scope].contains name then [] else [{ path := `negative : Mention }]
      return some (past ++ { mentions := bare ++ negative } ++ (← traceAll (args.extract 0 first ++ args.extract (last + 1))))
    unless comparisons.contains name || (loops.lookup name).isSome do return none
    unless args.size == (← getConstInfo name).type.getForallBinderNames.length do return none
    if let some (list, function) := loops.lookup name then
      let each := match ← items? (fromEnd list) with
        | some items => traceAll (items.toArray.map (fromEnd function).app)
        | none => do feed (fromEnd function) (← trace (fromEnd list)).path
      return some { (← traceAll (args.eraseIdx! (args.size - 1 - function))) ++ (← each) with path := .anonymous }
    let compared (value other : Expr) : TraceM Traced := do
      let path := (← trace value).path.replacePrefix `string .anonymous
      if path.isAnonymous then return {}
      return { mentions := (← texts other).map fun text => { path, text := some text } }
    let untyped := (args[0]!.find? (·.isConstOf ``Value)).isSome
    let sides ← if untyped then pure ((← side `left args (fromEnd 1)) ++ (← side `right args (fromEnd 0))) else pure {}
    return some ((← traceAll args) ++ sides ++ (← compared (fromEnd 0) (fromEnd 1)) ++ (← compared (fromEnd 1) (fromEnd 0)))

end

end LeanGuard.Names
