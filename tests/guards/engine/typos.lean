import LeanGuard
import Engine.Without

/-! Each rule whose id begins with `bad` has one name that is not declared. The others have none. -/

open LeanGuard

def reason : Question := ⟨"reason", "Why?", ["damaged", "late"]⟩
def unasked : Question := ⟨"reasons", "Why?", ["damaged"]⟩

structure Address where
  zip : Text

instance : FromValue Address := ⟨fun v => return ⟨← v.get "zipp"⟩⟩

def read (name : Text) (e : Event) : Check Nat := return (← e.arg? name).getD 0
def isOneOf (names : List Text) (tool : Text) : Bool := names.any (· == tool)

def no (id : Text) (condition : Formula) : Rule := forbid id ["refund"] "" condition
def tested (id : Text) (test : Event → Check Bool) : Rule := no id (holds test)

def refund : Tool :=
  { tool "refund" [("order", .text), ("amount", .optional .int), ("speed", .oneOf ["slow", "fast"]),
      ("to", .list (.record [("zip", .text)]))] (resource := (·.arg "order")) with
    questions := [reason]
    facts := ["frozen"] }

def whole : Policy where
  name := "typos"
  tools := [
    refund,
    { tool "find" [("email", .text)] with results := ["customer"] },
    { tool "bad_resource" [("order", .text)] (resource := (·.arg "ordr")) with },
    { tool "bad_edit" [("amount", .int)] with editOK := onlyChanges ["amout"] },
    { tool "bad_edited" [("amount", .int)] with editOK := fun _ edited => return (← edited.get? "amont") == some 1 },
    { tool "bad_candidate" [("amount", .int)] with candidates := fun e => return [e.args.set "mount" (1 : Nat)] },
    { tool "bad_earlier" [] with steps := fun _ => return [{ tool := "fid", args := .object [] }] },
    { tool "bad_given" [] with steps := fun e => return [{ tool := "find", args := .object [("mail", e.resource)] }] },
    { tool "bad_obstacle" [] with obstacles := [{ rule := "budge", reason := "" }] },
    { tool "bad_term" [("amount", .int)] with terms := fun _ => return [⟨"", "", ["amounts"], none⟩] },
    { tool "bad_left" [] with candidates := fun e => return [toValue (← e.leftOf "budgets")] }]
  rules := [
    permit "all" .every "",
    no "budget" (quota ["refund"] (upTo 100) (amount := read "amount") (per := (·.arg "order"))),
    no "history" (seen ["find"] (·.result.get "customer") (·.arg "order") OR ONCE holds fun e => e.arg "email"),
    no "narrowed" (ONCE succeeded ["find"] fun e => return (← e.arg "email") == "a"),
    tested "computed" fun e => do e.arg (← e.arg "order"),
    tested "known" fun e => return (← e.answer reason) == "late" && (← e.fact "frozen") && (← e.arg "speed") == "fast",
    forbid "shared" ["find"] "" (when := fun e => return (← read "amount" e) > 5),
    forbid "undeclared_facts" ["find"] "" (holds (·.fact "anything")),
    forbid "bad_on" ["refnd"] "",
    forbid "bad_step" ["refund"] "" (fix := .earlierStep ["finds"]),
    no "bad_quota" (quota ["refunds"] (upTo 100)),
    no "bad_once" (oneShot ["refunds"]),
    no "bad_succeeded" (NOT failed ["find"] SINCE succeeded ["fnd"]),
    no "bad_seen" (seen ["fin" ++ "ds"] (·.arg "email") (·.arg "order")),
    no "bad_theirs" (seenOther ["find"] (·.arg "order") (·.arg "order")),
    no "bad_among" (among (·.tool != "Find") (PREVIOUS always)),
    no "bad_scope" (per (·.arg "orders") (ONCE always)),
    no "bad_amount" (quota ["refund"] (upTo 100) (amount := read "ammount")),
    no "bad_result" (seen ["find"] (·.result.get "custmer") (·.arg "order")),
    tested "bad_tool" fun e => return isOneOf ["find", "refun"] e.tool,
    tested "bad_argument" fun e => return (← e.arg? "email") == some "a",
    tested "bad_loop" fun e => do
      for name in ["order", "spead"] do
        if (← e.arg? name) == some "x" then return true
      return false,
    tested "bad_field" fun e => do
      let places : List Value ← e.arg "to"
      places.anyM fun place => return (← place.get? "zap") == some "1",
    tested "bad_structure" fun e => return ((← e.arg "to") : List Address).isEmpty,
    tested "bad_option" fun e => do
      let some (speed : Text) ← e.arg? "speed" | return false
      return ["slow", "fats"].contains speed,
    tested "bad_fact" fun e => return (← e.fact? "frozn").getD false,
    tested "bad_question" fun e => return (← e.answer unasked) == "damaged",
    tested "bad_answer" fun e => return (← e.answer reason) == "lat",
    forbid "bad_when" ["refund"] "" (when := fun e => return (← read "speeds" e) > 5),
    forbid "bad_hint" ["refund"] "" (hint := fun e => return s!"{← read "amounts" e}"),
    requireConsent "bad_approver" ["refund"] "" (approver := "usr"),
    forbid "dropped" ["refund"] ""]

def policy : Policy := whole.without ["dropped", "budgett"]
