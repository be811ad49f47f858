import LeanGuard

/-! A policy that lists no tool. -/

open LeanGuard

def policy : Policy where
  name := "open"
  tools := []
  otherTools := some { name := "", signature := .object }
  rules := [
    permit "all" .every "",
    forbid "pushed" ["reset"] "" (ONCE succeeded ["push"] AND holds fun e => return (← e.arg? "mode") == some "hard")]
