import LeanGuard

/-! One forbid for each operator, on the tool `probe`, so that a denial lists the formulas that hold. -/

open LeanGuard

def key (e : Event) : Check Value := e.arg "key"
def p := succeeded ["p"]
def q := succeeded ["q"]

def formulas : List (Text × Formula) := [
  ("previous", PREVIOUS p),
  ("previous_within", PREVIOUS[seconds 2] p),
  ("previous_twice", PREVIOUS PREVIOUS dispatched ["q"]),
  ("once", ONCE failed ["p"]),
  ("once_within", ONCE[seconds 3] q),
  ("since", NOT q SINCE p),
  ("since_within", NOT q SINCE[seconds 4] p),
  ("nested", ONCE[seconds 5] (p AND ONCE[seconds 2] q)),
  ("either", PREVIOUS p OR PREVIOUS q),
  ("scoped", perResource (NOT q SINCE p)),
  ("scope_in_once", ONCE[seconds 6] (q AND per key (ONCE p))),
  ("among", among (·.kind == .success) (PREVIOUS q)),
  ("principal", perPrincipal (ONCE[seconds 3] p)),
  ("seen", seen ["p"] key key (seconds 6)),
  ("other", seenOther ["q"] key key),
  ("count", quota ["p", "probe"] (upTo 3) (within := seconds 5)),
  ("sum", quota ["q", "probe"] (upTo 8) (amount := (·.arg "amount")) (within := seconds 9) (per := key))]

def flag (e : Event) : Check Bool := e.fact "flag"
def checked := succeeded ["p"] flag

/-- These have an error at a call whose `flag` is not true or false. -/
def fallible : List (Text × Formula) := [
  ("checked", ONCE[seconds 3] checked),
  ("checked_ever", ONCE checked),
  ("checked_last", PREVIOUS[seconds 1] checked),
  ("checked_since", NOT checked SINCE[seconds 4] q),
  ("checked_nested", ONCE[seconds 3] (q AND ONCE[seconds 2] checked)),
  ("checked_key", seen ["p"] (fun e => flag e *> key e) key (seconds 4)),
  ("checked_sum", quota ["p", "probe"] (upTo 4) (within := seconds 3)
    (amount := fun e => if e.tool == "probe" then .ok 0 else flag e *> e.arg "amount"))]

def policy : Policy where
  name := "operators"
  tools := ["p", "q", "probe", "not_after_p"].map (tool · [("key", .int), ("amount", .int)] key)
  rules := permit "calls" (on := ["p", "q", "not_after_p"]) "A probe has no permit." ::
    forbid "not_after_p" (on := ["not_after_p"]) "" (PREVIOUS p) ::
    (formulas ++ fallible).map fun (id, formula) => forbid id (on := ["probe"]) "" formula
