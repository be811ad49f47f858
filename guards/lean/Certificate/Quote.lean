import Lean.Data.Json
import Lean.ToExpr
import Certificate.Text
import Language.Event

/-! # From JSON to values, and from values and events to terms. The terms hold constructors and numerals only. -/

open Lean

namespace LeanGuard

partial def Value.ofJson : Json → Value
  | .null => .null
  | .bool b => .bool b
  | .num n => toValue (Number.mk n.mantissa n.exponent)
  | .str string => toValue string
  | .arr items => .list (items.toList.map ofJson)
  -- Both kinds of key are ordered by their UTF-8.
  | .obj fields => .obj (fields.toList.map fun (key, value) => (.ofString key, ofJson value))

def listExpr (type : Expr) (items : List Expr) : Expr :=
  items.foldr (mkApp2 (mkApp (.const ``List.cons [0]) type)) (mkApp (.const ``List.nil [0]) type)

def intExpr : Int → Expr
  | .ofNat n => mkApp (mkConst ``Int.ofNat) (mkRawNatLit n)
  | .negSucc n => mkApp (mkConst ``Int.negSucc) (mkRawNatLit n)

partial def Value.toExpr : Value → Expr
  | .null => mkConst ``Value.null
  | .bool b => mkApp (mkConst ``Value.bool) (Lean.toExpr b)
  | .int n => mkApp (mkConst ``Value.int) (intExpr n)
  | .decimal digits places => mkApp2 (mkConst ``Value.decimal) (intExpr digits) (mkRawNatLit places)
  | .text t => mkApp (mkConst ``Value.text) t.toExpr
  | .list items => mkApp (mkConst ``Value.list) (listExpr (mkConst ``Value) (items.map toExpr))
  | .obj fields =>
    let pair (name : Name) := mkApp2 (.const name [0, 0]) (mkConst ``Text) (mkConst ``Value)
    mkApp (mkConst ``Value.obj) <|
      listExpr (pair ``Prod) (fields.map fun (key, value) => mkApp2 (pair ``Prod.mk) key.toExpr value.toExpr)

deriving instance ToExpr for LeanGuard.Kind
deriving instance ToExpr for LeanGuard.Origin

/-- The events of a call share its arguments and facts, so those are given as terms. -/
def Event.toExpr (e : Event) (args facts : Expr) : Expr :=
  mkAppN (mkConst ``Event.mk) #[Lean.toExpr e.kind, Lean.toExpr e.origin, mkRawNatLit e.id, mkRawNatLit e.time,
    mkRawNatLit e.started, e.principal.toExpr, e.session.toExpr, e.tool.toExpr, args, facts, e.resource.toExpr,
    e.revision.toExpr, e.evidence.toExpr, e.result.toExpr, e.approver.toExpr]

end LeanGuard
