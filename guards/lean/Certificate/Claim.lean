import Lean.AddDecl
import Lean.Meta.Basic
import Certificate.Lemmas
import Certificate.Quote

/-! # A theorem to be proved -/

open Lean

namespace LeanGuard.Certificate

/-- What `lemma`, from `Certificate.Lemmas`, concludes of `history`, `request` and `more`. -/
structure Claim where
  name : Name
  place : Syntax
  lemma : Name
  tool : Text
  history : Expr
  request : Expr
  more : Array Expr

/-- The claim's statement, the test from which it follows, and the function from the one's proof to the other's. -/
def Claim.parts (claim : Claim) (policy : Name) (view viewed : Expr) : MetaM (Expr × Expr × Expr) := do
  let about := #[mkConst policy, view, claim.history, claim.request, viewed] ++ claim.more
  let .forallE _ test statement _ ← Meta.instantiateForall (← getConstInfo claim.lemma).type about
    | throwError "{claim.lemma} has no test"
  return (statement, test, mkAppN (mkConst claim.lemma) about)

def addDefinition (name : Name) (type value : Expr) (levelParams : List Name := []) : MetaM Expr := do
  addDecl (.defnDecl { name, levelParams, type, value, hints := .abbrev, safety := .safe })
  return mkConst name

/-- Whether the kernel accepts a theorem. One that it rejects leaves nothing behind. -/
def accepts (name : Name) (type value : Expr) (levelParams : List Name := []) : MetaM Bool := do
  let before ← getEnv
  tryCatchRuntimeEx (do addDecl (.thmDecl { name, levelParams, type, value }); pure true)
    fun _ => do setEnv before; pure false

def Claim.settle (claim : Claim) (statement proof : Expr) : MetaM Unit := do
  unless ← accepts claim.name statement proof do
    logErrorAt claim.place m!"the kernel does not accept {claim.name}"

end LeanGuard.Certificate
