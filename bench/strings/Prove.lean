import Lean.Meta.AppBuilder
import Certificate.Claim

/-! Stands in for `Certificate/Prove.lean`: for each decision, the term that `decide +kernel` gives the kernel. -/

open Lean Meta

def LeanGuard.Certificate.prove (_ constant : Name) (_ : Policy) (claims : Array Claim) : MetaM Unit :=
  claims.forM fun claim => do
    let (statement, _, _) ← claim.parts constant (mkConst constant) (mkConst ``True.intro)
    let decidable ← synthInstance (mkApp (mkConst ``Decidable) statement)
    claim.settle statement (mkApp3 (mkConst ``of_decide_eq_true) statement decidable reflBoolTrue)
