import Lean.Meta.Basic
import Lean.Structure
import Language.Value

/-! # The parts of a policy that depend on no event, evaluated by the kernel -/

open Lean

namespace LeanGuard.Names

/-- The constructor that a term evaluates to, and its fields. A term with a variable in it has none. -/
def constructor? (term : Expr) : CoreM (Option (Name × Array Expr)) := do
  if term.hasFVar then return none
  let env ← getEnv
  let .ok value := Kernel.whnf env {} term | return none
  let some (.ctorInfo info) := value.getAppFn.constName?.bind env.find? | return none
  return some (info.name, value.getAppArgs.extract info.numParams)

/-- The items of a list, or of an option. -/
partial def items? (term : Expr) : CoreM (Option (List Expr)) := do
  match ← constructor? term with
  | some (``List.nil, _) | some (``Option.none, _) => return some []
  | some (``List.cons, #[head, tail]) => return (← items? tail).map (head :: ·)
  | some (``Option.some, #[item]) => return some [item]
  | _ => return none

/-- The texts in a text, a value, an option or a list. -/
partial def texts (term : Expr) : CoreM (List String) := do
  if term.isAppOfArity ``OfLiteral.pick 4 then
    if let .lit (.strVal literal) := term.appFn!.appArg! then return [literal]
  match ← constructor? term with
  | some (``Text.mk, #[chunks]) =>
    let env ← getEnv
    let numbers := (← items? chunks).bind (·.mapM fun chunk => (Kernel.whnf env {} chunk).toOption.bind numeral?)
    return (numbers.map (toString <| Text.mk ·)).toList
  | some (``List.cons, #[head, tail]) => return (← texts head) ++ (← texts tail)
  | some (``Value.text, #[inner]) | some (``Value.list, #[inner]) | some (``Option.some, #[inner]) => texts inner
  | _ => return []
where numeral? (term : Expr) : Option Nat := if term.isConstOf ``Nat.zero then some 0 else term.rawNatLit?

/-- The texts, numbers and truth values in a value, an option or a list, each as its type and, if known, its spelling. -/
partial def scalars (term : Expr) : CoreM (List Name) := do
  match ← constructor? term with
  | some (``Value.text, #[text]) => return (← texts text).map (.str `string)
  | some (``Value.int, #[whole]) =>
    let some (``Int.ofNat, #[size]) ← constructor? whole | return [`number]
    return [((Kernel.whnf (← getEnv) {} size).toOption.bind texts.numeral?).elim `number (.str `number <| toString ·)]
  | some (``Value.decimal, _) => return [`number]
  | some (``Value.bool, _) => return [`boolean]
  | some (``List.cons, #[head, tail]) => return (← scalars head) ++ (← scalars tail)
  | some (``Value.list, #[inner]) | some (``Option.some, #[inner]) => scalars inner
  | _ => return []

/-- The fields of a structure, by name. -/
def fields? (term : Expr) : CoreM (Option (List (Name × Expr))) := do
  let some (constructor, values) ← constructor? term | return none
  return some ((getStructureFields (← getEnv) constructor.getPrefix).zip values).toList

end LeanGuard.Names
