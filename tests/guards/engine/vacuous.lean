import LeanGuard

/-! Each rule whose id begins with `bad` has one condition that cannot mean what it seems to. The others have none. -/

open LeanGuard

def keyed (name : Text) : Tool := tool name [("id", .text)] (resource := (·.arg "id"))
def no (id : Text) (condition : Formula) : Rule := forbid id ["pay"] "" condition
def onId (id : Text) (test : Text → Bool) : Rule := no id (holds fun e => return test (← e.arg "id"))
def wasRead : Formula := perResource (ONCE succeeded ["peek"])

def policy : Policy where
  name := "vacuous"
  tools := [keyed "pay", keyed "read", tool "peek" [("id", .text)], { tool "wire" [] with readOnly := false },
    tool "till" [] (resource := fun _ => .ok "till"), tool "count" [("id", .int)] (resource := (·.arg "id")),
    tool "loose" [("id", .either .int .text)] (resource := (·.arg "id"))]
  rules := [
    no "scoped" (perResource (ONCE[minutes 1] succeeded ["read", "till"]) AND ONCE succeeded ["peek"]),
    require "any_scoped" .every "" .temporal .none (perResource (ONCE succeeded ["read"])),
    forbid "any_counted" .every "" (NOT quota ["pay"] (upTo 1)),
    forbid "each_counted" ["pay", "wire"] "" (NOT (quota ["pay"] (upTo 1) AND oneShot ["wire"])),
    forbid "own_key" ["pay", "peek"] "" (NOT oneShot ["pay", "peek"] (per := (·.arg "id"))),
    onId "cased" fun id => id.lower.startsWith "é-1" || id.upper == "A" || id.contains "A" || id.lower.upper == "B",
    forbid "typed_key" ["loose"] "" (NOT oneShot ["loose"] (per := fun e => return .text (← e.arg "id"))),
    no "two_parts" (seen ["count"] (fun e => return .list [← e.arg "id", "a"]) (fun e => return .list [1, ← e.arg "id"])),
    forbid "bad_numeral" ["count"] "" (holds fun e => return e.resource == "13"),
    no "bad_number" (holds fun e => return (← e.arg "id") == 13),
    require "bad_loose" ["loose"] "" .temporal .none (oneShot ["loose"]),
    forbid "bad_item" ["loose"] "" (NOT quota ["loose"] (upTo 1) (per := fun e => return .list [← e.arg "id", "a"])),
    no "bad_seen" (seen ["count"] (·.arg "id") (·.arg "id")),
    no "bad_scoped" (perResource (ONCE succeeded ["count"])),
    forbid "bad_request" ["wire"] "" (perResource (ONCE succeeded ["read"])),
    no "bad_past" wasRead,
    forbid "bad_mixed" ["pay", "wire"] "" (NOT oneShot ["pay", "wire"]),
    forbid "bad_quota" ["pay", "wire"] "" (NOT quota ["pay"] (upTo 1)),
    no "bad_once" (NOT oneShot ["read"]),
    no "bad_window" (ONCE[600] succeeded ["read"]),
    no "bad_previous" (PREVIOUS[5] succeeded ["read"]),
    onId "bad_start" fun id => id.lower.startsWith "ACID",
    onId "bad_equal" fun id => let loud := id.upper.strip; loud == "Acid",
    onId "bad_member" fun id => ["a", "B"].contains id.lower,
    onId "bad_word" fun id => ["drop", "DELETE"].any fun word => id.lower.contains word,
    onId "bad_part" fun id => (id.lower.split '@').any (·.endsWith ".COM")]
