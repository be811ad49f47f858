import LeanGuard

/-! Ten rules about refunds. `decision.rego` and `decision.cedar` say the same. -/

open LeanGuard

def refund : List Text := ["refund"]

def must (id : Text) (test : Event → Check Bool) : Rule := require id refund s!"{id}" .state .none (holds test)

def mustNot (id : Text) (test : Event → Check Bool) : Rule := forbid id refund s!"{id}" (holds test)

def policy : Policy where
  name := "refunds"
  tools := [tool "refund" [("order", .text), ("amount", .int), ("method", .text), ("reason", .text)]]
  rules := [
    permit "refunds" refund "Refunds may be made.",
    must "own_order" fun e => return (← e.fact "owner") == (← e.fact "customer"),
    must "delivered" fun e => return (← e.fact "status") == ("delivered" : Text),
    must "positive" fun e => return (← e.arg "amount") > (0 : Int),
    must "within_total" fun e => return ((← e.arg "amount") : Int) ≤ (← e.fact "total"),
    must "own_method" fun e => return ((← e.fact "methods") : List Text).contains (← e.arg "method"),
    must "known_reason" fun e => return (["damaged", "late", "unwanted"] : List Text).contains (← e.arg "reason"),
    must "recent" fun e => return (← e.fact "age") ≤ (30 : Int),
    mustNot "frozen" (·.fact "frozen"),
    mustNot "refunded" (·.fact "refunded")]
