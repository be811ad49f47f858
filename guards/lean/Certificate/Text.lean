import Lean.Expr
import Language.Text

/-! # A text as a term -/

open Lean in
def LeanGuard.Text.toExpr (text : LeanGuard.Text) : Expr :=
  let cons := mkApp (.const ``List.cons [0]) (.const ``Nat [])
  mkApp (.const ``LeanGuard.Text.mk []) <|
    text.chunks.foldr (fun chunk => mkApp2 cons (mkRawNatLit chunk)) (mkApp (.const ``List.nil [0]) (.const ``Nat []))
