import LeanGuard

/-! Four rules that read the history. `temporal.dw` says the same. -/

open LeanGuard

def must (id : Text) (condition : Formula) : Rule := require id ["pay"] s!"{id}" .temporal .none condition

def policy : Policy where
  name := "bills"
  tools := [
    tool "log_in" [], tool "log_out" [],
    tool "read_invoice" [("invoice", .text)] (resource := (·.arg "invoice")),
    tool "pay" [("invoice", .text), ("amount", .int)] (resource := (·.arg "invoice"))]
  rules := [
    permit "bills" .every "Bills may be paid.",
    must "logged_in" (NOT succeeded ["log_out"] SINCE[days 1] succeeded ["log_in"]),
    must "read_first" (perResource (ONCE[days 1] succeeded ["read_invoice"])),
    must "pay_once" (quota ["pay"] (upTo 1) (within := days 1) (per := fun e => .ok e.resource)),
    must "budget" (quota ["pay"] (upTo 800) (amount := (·.arg "amount")) (within := days 1))]
