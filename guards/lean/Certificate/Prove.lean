import Certificate.Prepared

/-! # Putting claims to the kernel, in the form that it checks fastest -/

open Lean Meta

namespace LeanGuard.Certificate

def evaluated (term : Expr) : MetaM Expr := do ofExceptKernelException (Kernel.whnf (← getEnv) {} term)

/-- A policy with its lists spelled out, down to each rule's tools. Conditions and types are left as they are. -/
partial def unfolded (term : Expr) : MetaM Expr := do
  let some head := (← whnfR (← inferType term)).getAppFn.constName? | return term
  unless [``Policy, ``Rule, ``Tool, ``Tools, ``Effect, ``List, ``Option, ``Text].contains head do return term
  let term ← evaluated term
  let some constructor ← isConstructorApp? term | return term
  let args := term.getAppArgs
  return mkAppN term.getAppFn (args.take constructor.numParams ++ (← (args.drop constructor.numParams).mapM unfolded))

/-- A name for what `term` evaluates to, and a proof that it does. Each is made once in a file.
`evaluate` gives that value, and a proof of `term = quick` for some `quick` that the kernel can take on from there. -/
def named (name : Name) (term : Expr) (evaluate : MetaM (Expr × Expr)) : MetaM (Expr × Expr) := do
  if !(← getEnv).contains name then
    let (value, same) ← evaluate
    let constant ← addDefinition name (mkConst ``Policy) value
    unless ← accepts (name.str "eq") (← mkEq term constant) same do throwError "{name} does not evaluate"
  return (mkConst name, mkConst (name.str "eq"))

/-- The view of an unfolded policy, picked out by running `policy`, which is its value. The kernel checks it. -/
def viewOf (policy : Policy) (term : Expr) (tool : Text) : MetaM Expr := do
  let_expr Policy.mk name tools rules other approvers := term | throwError "not a policy"
  let items (list : Expr) := (list.listLit?.map (·.2)).getD []
  let declared := (policy.tools.findIdx? (·.name == tool)).bind ((items tools)[·]?)
  let rules := ((items rules).zip policy.rules).filter (·.2.tools.contains tool) |>.map fun (rule, _) =>
    mkAppN rule.getAppFn (rule.getAppArgs.set! 2 (mkConst ``Tools.every))
  let type := mkConst ``Tool
  return mkApp5 (mkConst ``Policy.mk) name (listExpr type []) (listExpr (mkConst ``Rule) rules)
    (← declared.elim (pure other) (mkSome type)) approvers

/-- The policy's view for a tool, and the proof that it is that. -/
def view (name : Name) (policy : Policy) (tool : Text) : MetaM (Expr × Expr) := do
  let (flat, isFlat) ← named (name.str "unfolded") (mkConst name) do
    -- A built-in policy is taken out of their list first, since the proof that it is there speaks of that list.
    let chosen ← Core.transform (← getConstInfoDefn name).value (pre := fun term =>
      if term.isAppOfArity ``Option.get 3 then .done <$> evaluated term else pure .continue)
    let (quick, same) ← quickened chosen
    return (← unfolded quick, same)
  -- A tool's name is the agent's text, so it is not made part of a Lean name.
  let key := (name.str "view").num ((toString tool).toUTF8.foldl (256 * · + ·.toNat) 1)
  let (view, isView) ← named key (mkApp2 (mkConst ``Policy.view) flat tool.toExpr) do
    let same ← #[flat, tool.toExpr].foldlM mkCongrFun (mkConst ((← quickCopy ``Policy.view).str "eq"))
    return (← viewOf policy (← getConstInfoDefn flat.constName!).value tool, same)
  return (view, mkApp6 (mkConst ``view_of_eq) (mkConst name) flat view tool.toExpr isFlat isView)

/-- The kernel forgets what it has evaluated at the end of a theorem, and the decisions of a conversation share most
of their history. So it takes all the tests at once, and one by one only to find which of them fails. -/
def prove (name constant : Name) (policy : Policy) (claims : Array Claim) : MetaM Unit := do
  let parts ← claims.mapM fun claim => do
    let (view, viewed) ← view constant policy claim.tool
    claim.parts constant view viewed
  let together ← withLocalDeclD `admits (← getConstInfo ``Policy.admits).type fun slot => do
    let tests := parts.map fun (_, test, _) => test.replace fun part =>
      if part.isConstOf ``Policy.admits then slot else if part.isAppOf ``Event.mk then part else none
    let (all, proof) := tests.foldr (init := (mkConst ``True, mkConst ``True.intro)) fun test (all, proof) =>
      (mkAnd test all, mkApp4 (mkConst ``And.intro) test all reflBoolTrue proof)
    let (hold, quick) := (← mkLambdaFVars #[slot] all, ← quickCopy ``Policy.admits)
    accepts name (hold.beta #[mkConst ``Policy.admits])
      (← mkEqMPR (← mkCongrArg hold (mkConst (quick.str "eq"))) (proof.replaceFVar slot (mkConst quick)))
  let mut rest := mkConst name
  for claim in claims, (statement, _, lemma) in parts do
    claim.settle statement (mkApp lemma (if together then .proj ``And 0 rest else reflBoolTrue))
    rest := .proj ``And 1 rest

end LeanGuard.Certificate
