import Lean.Meta.Eval
import Lean.Meta.Tactic.Simp
import Lean.PrettyPrinter
import Proofs.Repair
import Tactic.Attribute

/-! # The witnesses to try for a goal `∃ x, P x`, best first -/

open Lean Meta

namespace LeanGuard

/-- A value as Lean source. -/
partial def Value.source : Value → String
  | .null => ".null"
  | .bool b => s!".bool {b}"
  | .int n => if n < 0 then s!".int ({n})" else s!".int {n}"
  | .decimal digits places => s!".decimal ({digits}) {places}"
  | .text t => s!".text {(toString t).quote}"
  | .list items => s!".list [{String.intercalate ", " (items.map source)}]"
  | .obj fields => s!".obj [{String.intercalate ", " (fields.map fun (k, v) => s!"({(toString k).quote}, {v.source})")}]"

namespace Candidates

/-- For `Repairs policy history e x` with no variables, the candidates that the engine itself would try. -/
unsafe def ofTool (claim : Expr) : MetaM (List Term) := do
  let_expr Repairs policy history e _ := claim | return []
  if #[policy, history, e].any (·.hasFVar) then return []
  let monitor := mkApp2 (mkConst ``Monitor.after) (mkApp (mkConst ``Monitor.start) policy) history
  let search := mkApp2 (mkConst ``Monitor.candidates) monitor e
  let values ← evalExpr (List Value) (← inferType search) search
  values.mapM fun value => return ⟨← ofExcept (Parser.runParserCategory (← getEnv) `term value.source)⟩

/-- The `x` that makes `side` equal `other`, where `side` is `x` plus other terms. -/
partial def solve (x side other : Expr) : MetaM (List Expr) := do
  if other.containsFVar x.fvarId! then return []
  if side == x then return [other]
  let_expr HAdd.hAdd _ _ _ _ a b := side | return []
  if b.containsFVar x.fvarId! then solve x b (← mkSub other a) else solve x a (← mkSub other b)

/-- The values at which `x` meets a bound, an equation or a list in `claim`. Upper bounds come first. -/
partial def bounds (x claim : Expr) : MetaM (List Expr × List Expr) := do
  let one (like : Expr) : MetaM Expr := do mkNumeral (← inferType like) 1
  let both (p q : Expr) : MetaM _ := do
    let (p, q) := (← bounds x p, ← bounds x q)
    return (p.1 ++ q.1, p.2 ++ q.2)
  match_expr claim with
  | And p q => both p q
  | Or p q => both p q
  | LE.le _ _ a b => return (← solve x a b, ← solve x b a)
  | LT.lt _ _ a b => (do return (← solve x a (← mkSub b (← one b)), ← solve x b (← mkAdd a (← one a)))) <|> pure ([], [])
  | Eq _ a b => return ((← solve x a b) ++ (← solve x b a), [])
  | Membership.mem _ _ _ list a =>
    let items := ((← whnf list).listLit?.map (·.2)).getD []
    return (if a == x then items else [], [])
  | _ => match ← unfoldDefinition? claim with
    | some unfolded => bounds x unfolded.headBeta
    | none => return ([], [])

/-- `claim`, rewritten by the `@[guard_rule]` lemmas, which can bring its bounds to light. -/
def byRules (claim : Expr) : MetaM Expr := do
  let rules ← (← labelled `guard_rule).foldlM (·.addConst ·) ({} : SimpTheorems)
  return (← simp claim (← Simp.mkContext (simpTheorems := #[rules]) (congrTheorems := ← getSimpCongrTheorems))).1.expr

/-- The tool's own candidates, then the bounds in the goal, then the variables of the right type. -/
unsafe def ofGoal (type predicate : Expr) : MetaM (List Term) := withLocalDeclD `x type fun x => do
  let claim := predicate.beta #[x]
  let (upper, lower) ← bounds x (← byRules claim)
  let locals := (← getLCtx).foldr (fun local' found => if local'.isImplementationDetail then found else local'.toExpr :: found) []
  let fitting ← (upper ++ lower ++ locals).filterM fun e => return e != x && (← isDefEq (← inferType e) type)
  let worked ← fitting.mapM fun e => if e.hasFVar then pure e else return (← simp e (← Simp.mkContext) #[← Simp.getSimprocs]).1.expr
  return (← ofTool claim) ++ (← worked.eraseDups.mapM fun e => PrettyPrinter.delab e)

end Candidates
end LeanGuard
