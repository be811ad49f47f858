import Lean.Meta.AppBuilder
import Certificate.Claim
import Certificate.Inline
import Certificate.Lookups

/-! # Quick copies of definitions

A definition's quick copy is its inlined body, with the quick copy of each definition that it uses. The kernel checks
that the two are equal, so nothing here is trusted. -/

open Lean Meta

namespace LeanGuard.Certificate

/-- Hints, candidates, terms and the wording of errors are never evaluated in a certificate. -/
def isWording : Expr → Bool
  | .lam _ type .. => type.isConstOf ``Denied
  | term => term.isAppOf ``Check.error || term.isAppOf ``Tool.Term.mk

/-- Characters, orders, memberships and a constructor's number are named in the types of proofs, so they stay as they are. -/
def needsCopy (definition : DefinitionVal) : MetaM Bool := do
  if [``String, ``Char, ``LT, ``LE, ``Membership].any definition.type.getForallBody.isAppOf then return false
  if definition.type.getUsedConstants.any [``Denied, ``Tool.Term, ``ByteArray].contains then return false
  return definition.name.componentsRev.head? != some `ctorIdx && !(← isProp definition.type)

mutual

/-- The quick form of a closed term, and the proof that the term equals it. Without `instances`, those are kept. -/
partial def quickened (term : Expr) (instances := true) : MetaM (Expr × Expr) := do
  let (env, found) := (← getEnv, ← IO.mkRef (#[] : Array Expr))
  let inlined ← Core.transform (m := MetaM) term (pre := fun term => do
    if !instances && term.getAppFn.constName?.any (isInstanceCore env) then return .done term
    let term := inlineHead env term
    if let some definition := term.constName?.bind (computation? env) then
      if ← needsCopy definition then found.modify (·.push term)
    return if isWording term then .done term else .continue term)
  let used := (← found.get).toList.eraseDups.toArray
  let copies ← used.mapM fun constant => return mkConst (← quickCopy constant.constName!) constant.constLevels!
  let (function, type) ← withLocalDeclsDND (← used.mapM fun constant => return (`used, ← inferType constant)) fun slots => do
    let body := inlined.replace fun part => if part.isConst then (used.idxOf? part).map (slots[·]!) else none
    return (← mkLambdaFVars slots body, ← mkForallFVars slots (← inferType term))
  let same ← copies.foldlM (init := mkApp2 (mkConst ``Eq.refl [← getLevel type]) type function) fun same copy =>
    mkCongr same (mkConst (copy.constName!.str "eq") copy.constLevels!)
  return (ShareCommon.shareCommon' (function.beta copies), same)

/-- The name of a definition's quick copy, which is made once. Under that name, `eq` proves the two equal. -/
partial def quickCopy (original : Name) : MetaM Name := do
  let name := Name.appendCore `Quick original
  unless (← getEnv).contains name do
    let { levelParams, type, value, .. } ← getConstInfoDefn original
    let constant (name : Name) := mkConst name (levelParams.map .param)
    let define (make : MetaM (Expr × Expr)) : MetaM Bool := do
      let before ← getEnv
      let done ← try
          let (value, same) ← make
          discard (addDefinition name type value levelParams)
          accepts (name.str "eq") (← mkEq (constant original) (constant name)) same levelParams
        catch _ => pure false
      unless done do setEnv before
      return done
    -- A proof inside a definition may speak of what it uses, most often through an instance. Then less is exchanged.
    unless ← define (quickened value) <||> define (quickened value false) do
      discard (define do return (constant original, ← mkEqRefl (constant original)))
  return name

end

end LeanGuard.Certificate
