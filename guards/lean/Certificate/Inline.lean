import Lean.AuxRecursor
import Lean.Compiler.InlineAttrs
import Lean.Meta.Instances
import Lean.ProjFns

/-! # Inlining for the kernel

The kernel takes a step for each `match`, `if`, `do` and instance on its way, and four more for each turn of a loop.
Those steps do not depend on the data, so they can be taken once, here. -/

open Lean

namespace LeanGuard.Certificate

/-- The kernel knows these by name, and has machine code for them. -/
def arithmetic : List Name := [``Nat.add, ``Nat.sub, ``Nat.mul, ``Nat.div, ``Nat.mod, ``Nat.gcd, ``Nat.beq, ``Nat.ble,
  ``Nat.land, ``Nat.lor, ``Nat.xor, ``Nat.shiftLeft, ``Nat.shiftRight, ``Nat.pow, ``Nat.log2]

/-- A definition of data that the kernel evaluates by unfolding it. -/
def computation? (env : Environment) (name : Name) : Option DefinitionVal := do
  let .defnInfo definition ← env.find? name | none
  guard (definition.safety == .safe && !definition.type.getForallBody.isSort && !arithmetic.contains name)
  return definition

/-- Whether a definition is one that the compiler would inline, or one that Lean made for a `match` or a recursion. -/
def isInlined (env : Environment) (name : Name) : Bool :=
  Compiler.hasInlineAttribute env name || Compiler.hasMacroInlineAttribute env name || env.isProjectionFn name ||
    isAuxRecursor env name || (getReducibilityStatusCore env name matches .reducible) ||
    (name.isStr && name.getString!.startsWith "_")

def constructed? (env : Environment) (term : Expr) : Option (Name × Array Expr) := do
  let .ctorInfo constructor ← env.find? (← term.getAppFn.constName?) | none
  guard (term.getAppNumArgs == constructor.numParams + constructor.numFields)
  return (constructor.name, term.getAppArgs.drop constructor.numParams)

/-- Inlines the head of a term, which may have loose variables. An instance is opened only to take a field of it. -/
partial def inlineHead (env : Environment) (term : Expr) (instances := false) : Expr :=
  let args := term.getAppArgs
  let next : Option Expr := match term.getAppFn with
    | function@(.lam ..) => if args.isEmpty then none else function.beta args
    | .mdata _ function => mkAppN function args
    | .proj _ field whole => do mkAppN (← (← constructed? env (inlineHead env whole true)).2[field]?) args
    | .const name levels => do
      if let some (.recInfo recursor) := env.find? name then
        let (constructor, fields) ← constructed? env (inlineHead env (← args[recursor.getMajorIdx]?))
        let rule ← recursor.rules.find? (·.ctor == constructor)
        (rule.rhs.instantiateLevelParams recursor.levelParams levels).beta
          (args.take recursor.getFirstIndexIdx ++ fields ++ args.drop (recursor.getMajorIdx + 1))
      else
        guard (isInlined env name || instances && Meta.isInstanceCore env name)
        let definition ← computation? env name
        (definition.value.instantiateLevelParams definition.levelParams levels).beta args
    | _ => none
  next.elim term (inlineHead env · instances)

end LeanGuard.Certificate
