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

/-- The latest time of an event that bears a temporal formula out, if there is one. -/
abbrev Witness := Check (Option Nat)

def Witness.within (witness : Witness) (window : Window) (now : Nat) : Check Bool := do
  return (← witness).any (window.start now).ble

def Witness.at (time : Nat) (value : Check Bool) : Witness := do
  return bif (← value) then some time else none

/-- The witness of `p SINCE q` after one more event, at which `p` and `q` have these values. -/
def Witness.since (older : Witness) (time : Nat) (p q : Check Bool) : Witness := do
  let older ← older
  let kept := bif (← p) then older else none
  return bif (← q) then some (max time (kept.getD 0)) else kept

namespace Scan

def previous (p : Event → List Event → Check Bool) : List Event → Witness
  | [] => .ok none
  | e :: history => .at e.time (p e history)

def since (p q : Event → List Event → Check Bool) : List Event → Witness
  | [] => .ok none
  | e :: history => (since p q history).since e.time (p e history) (q e history)

def project (theirs : Event → Check (Option Value)) (key : Value) : List Event → Check (List Event)
  | [] => .ok []
  | e :: history => do
    let older ← project theirs key history
    return bif (← theirs e) == some key then e :: older else older

def hasOther (theirs : Event → Check (Option Value)) (key : Value) : List Event → Check Bool
  | [] => .ok false
  | e :: history => do
    let older ← hasOther theirs key history
    return (← theirs e).any (· != key) || older

def total (weight : Event → Check Int) (start : Nat) : List Event → Check Int
  | [] => .ok 0
  | e :: history => do
    let older ← total weight start history
    let amount ← weight e
    return if start ≤ e.started then older + amount else older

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
  | scope mine theirs p, e, history => do p.eval e (← Scan.project theirs (← mine e) history)
  | onceOther mine theirs, e, history => do Scan.hasOther theirs (← mine e) history
  | atMost window weight limit, e, history => do
    return (← Scan.total weight (window.start e.time) history) + (← weight e) ≤ (← limit e)

end LeanGuard
