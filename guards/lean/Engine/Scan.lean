import Language.Formula

/-! # Evaluating a formula by scanning the history

This is the evaluator for the kernel: structural recursion over a list, newest event first.
The engine runs `Engine.Monitor`, which is proved to give the same results. -/

namespace LeanGuard

/-- The earliest time that a window reaches from `now`. -/
def Window.start (window : Window) (now : Nat) : Nat :=
  match window with
  | none => 0
  | some length => now - length

/-- The newest error in the history, and the latest time of any. -/
abbrev Fault := Option (Nat × String)

def Fault.note {α} (older : Fault) (time : Nat) : Check α → Fault
  | .ok _ => older
  | .error reason => some (max time ((older.map (·.1)).getD 0), reason)

/-- Fails if there was an error at `start` or later. -/
@[inline] def Fault.raise (fault : Fault) (start : Nat) : Check Unit :=
  match fault with
  | some (time, reason) => if start ≤ time then .error reason else .ok ()
  | none => .ok ()

/-- The time of the event directly before, and a formula's value there. -/
abbrev Last := Option (Nat × Check Bool)

def Last.within (last : Last) (window : Window) (now : Nat) : Check Bool :=
  match last with
  | some (time, value) => if window.start now ≤ time then value else .ok false
  | none => .ok false

/-- What `ONCE` and `SINCE` need to know of the history. -/
structure Witness where
  /-- The latest time of an event that bears the formula out, if there is one. -/
  time : Option Nat := none
  fault : Fault := none
  /-- The latest time of any event. An error is dated by it, since it bears on all that came before. -/
  latest : Nat := 0

def Witness.within (witness : Witness) (window : Window) (now : Nat) : Check Bool := do
  witness.fault.raise (window.start now)
  return witness.time.any (window.start now).ble

/-- The witness of `p SINCE q` after one more event, at which `p` and `q` have these values. -/
def Witness.since (older : Witness) (time : Nat) (p q : Check Bool) : Witness :=
  let latest := max time older.latest
  let kept := bif p.getD false then older.time else none
  { time := bif q.getD false then some (max time (kept.getD 0)) else kept
    fault := (older.fault.note latest p).note latest q
    latest }

namespace Scan

def previous (p : Event → List Event → Check Bool) : List Event → Last
  | [] => none
  | e :: history => some (e.time, p e history)

def since (p q : Event → List Event → Check Bool) : List Event → Witness
  | [] => {}
  | e :: history => (since p q history).since e.time (p e history) (q e history)

def fault {α} (date : Event → Nat) (read : Event → Check α) : List Event → Fault
  | [] => none
  | e :: history => (fault date read history).note (date e) (read e)

def project (theirs : Event → Check (Option Value)) (key : Value) : List Event → List Event
  | [] => []
  | e :: history =>
    bif (theirs e).getD none == some key then e :: project theirs key history else project theirs key history

def hasOther (theirs : Event → Check (Option Value)) (key : Value) : List Event → Check Bool
  | [] => .ok false
  | e :: history => do
    let older ← hasOther theirs key history
    return (← theirs e).any (· != key) || older

def total (weight : Event → Check Int) (start : Nat) : List Event → Int
  | [] => 0
  | e :: history => total weight start history + if start ≤ e.started then (weight e).getD 0 else 0

end Scan

/-- The value of a formula at event `e`, which follows `history`. -/
def Formula.eval : Formula → Event → List Event → Check Bool
  | holds test, e, _ => test e
  | not p, e, history => do return !(← p.eval e history)
  | and p q, e, history => do return (← p.eval e history) && (← q.eval e history)
  | or p q, e, history => do return (← p.eval e history) || (← q.eval e history)
  | previous window p, e, history => (Scan.previous p.eval history).within window e.time
  | once window p, e, history => (Scan.since (fun _ _ => .ok true) p.eval (e :: history)).within window e.time
  | since window p q, e, history => (Scan.since p.eval q.eval (e :: history)).within window e.time
  | scope mine theirs p, e, history => do
    let key ← mine e
    (Scan.fault (·.time) theirs history).raise (p.horizon.start e.time)
    p.eval e (Scan.project theirs key history)
  | onceOther mine theirs, e, history => do Scan.hasOther theirs (← mine e) history
  | atMost window weight limit, e, history => do
    (Scan.fault (·.started) weight history).raise (window.start e.time)
    return Scan.total weight (window.start e.time) history + (← weight e) ≤ (← limit e)

end LeanGuard
