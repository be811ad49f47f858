import Language.Event

/-! # Conditions on a request and its history. `Spec.Temporal` says what they mean. -/

namespace LeanGuard

/-- How far back to look, in milliseconds, both ends included. `none` is without limit. -/
abbrev Window := Option Nat

inductive Formula where
  /-- A condition on one event. -/
  | holds (test : Event → Check Bool)
  | not (p : Formula)
  | and (p q : Formula)
  | or (p q : Formula)
  | previous (window : Window) (p : Formula)
  | once (window : Window) (p : Formula)
  /-- `q` held at some event, and `p` at every newer one. -/
  | since (window : Window) (p q : Formula)
  /-- `p`, seeing only the earlier events whose key, by `theirs`, is this event's, by `mine`. -/
  | scope (mine : Event → Check Value) (theirs : Event → Check (Option Value)) (p : Formula)
  /-- Some earlier event has a key, by `theirs`, that is not this event's, by `mine`. -/
  | onceOther (mine : Event → Check Value) (theirs : Event → Check (Option Value))
  /-- The weights of this event and of the earlier ones that started in the window add up to at most `limit`. -/
  | atMost (window : Window) (weight : Event → Check Int) (limit : Event → Check Int)

export Formula (holds)

/-- How far back a formula can look in all. The windows of nested operators add up. -/
def Formula.horizon : Formula → Window
  | .holds _ => some 0
  | .not p | .scope _ _ p => p.horizon
  | .and p q | .or p q => return max (← p.horizon) (← q.horizon)
  | .previous window p | .once window p => return (← window) + (← p.horizon)
  | .since window p q => return (← window) + max (← p.horizon) (← q.horizon)
  | .onceOther .. => none
  | .atMost window .. => window

scoped prefix:40 "NOT " => Formula.not
scoped prefix:40 "ONCE " => Formula.once none
scoped notation:40 "ONCE[" window "] " p:40 => Formula.once (some window) p
scoped notation:37 p:38 " SINCE " q:38 => Formula.since none p q
scoped notation:37 p:38 " SINCE[" window "] " q:38 => Formula.since (some window) p q
scoped infixr:35 " AND " => Formula.and
scoped infixr:30 " OR " => Formula.or

end LeanGuard
