import LeanGuard

/-! Comparisons without a type, and optional facts. Each tool has one rule. -/

open LeanGuard

def no (name : Text) (test : Event → Check Bool) : Rule := forbid name [name] "" (holds test)
def frozen (e : Event) : Check Bool := return (← e.fact? "frozen").getD false

def policy : Policy where
  name := "lookalikes"
  tools := ["number", "numeral", "word", "truth", "listed", "computed"].map (tool · [("x", .any)]) ++ [
    tool "blocked" [("x", .text)], tool "owned" [("x", .text)] (resource := (·.arg "x")),
    { tool "find" [] with results := ["floor"] }, tool "after" [], tool "optional" [], tool "nested" [],
    { tool "declared" [] with facts := ["frozen", "owner"] }]
  otherTools := some { name := "", signature := .object }
  rules := [
    permit "all" .every "",
    no "number" fun e => return (← e.arg "x") == 13,
    no "numeral" fun e => return (← e.arg "x" : Value) == "13",
    no "word" fun e => return (← e.arg "x" : Value) == "top",
    no "truth" fun e => return (← e.arg "x") == Value.bool true,
    no "listed" fun e => return ([4, 13] : List Value).contains (← e.arg "x"),
    no "computed" fun e => return (← e.arg "x") == toValue (← e.fact "floor" : Int),
    no "blocked" fun e => return (← e.fact "floors" : List Value).contains (← e.arg "x"),
    no "owned" fun e => return e.resource == (← e.fact "floor"),
    no "unlisted" fun e => return (← e.arg? "x" : Option Value) == some 13,
    forbid "after" ["after"] "" (ONCE succeeded ["find"] fun e => return (← e.result.get "floor") == 13),
    no "optional" frozen,
    no "declared" frozen,
    no "nested" fun e => do
      let account : Value ← e.fact "account"
      return (← account.get? "closed").getD false]
