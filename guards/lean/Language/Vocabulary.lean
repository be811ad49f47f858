import Language.Formula

/-! # The usual history conditions, each an abbreviation of a formula -/

namespace LeanGuard

def always : Formula := holds fun _ => .ok true

/-- The event is of this kind, is a call of one of these tools, and passes the test, which sees no others. -/
def happened (kind : Kind) (tools : List Text) (test : Event → Check Bool := fun _ => .ok true) : Formula :=
  holds fun e => bif e.kind == kind && tools.contains e.tool then test e else .ok false

abbrev dispatched (tools : List Text) (test : Event → Check Bool := fun _ => .ok true) := happened .dispatch tools test
abbrev succeeded (tools : List Text) (test : Event → Check Bool := fun _ => .ok true) := happened .success tools test
abbrev failed (tools : List Text) (test : Event → Check Bool := fun _ => .ok true) := happened .failure tools test

/-- `p`, seeing only the earlier events that have this event's key. Every event must have one. -/
def per (key : Event → Check Value) (p : Formula) : Formula := .scope key (fun e => some <$> key e) p

def perPrincipal := per fun e => .ok (.text e.principal)
def perSession := per fun e => .ok (.text e.session)
def perResource := per fun e => .ok e.resource

/-- `p`, seeing only the earlier events that pass the test. -/
def among (test : Event → Bool) (p : Formula) : Formula :=
  .scope (fun _ => .ok .null) (fun e => .ok (bif test e then some .null else none)) p

/-- `p` held at the dispatch or outcome directly before. Approvals and revocations are passed over, since
otherwise asking for consent would change what came before a request, and a yes could lift a forbid. -/
def previously (window : Window) (p : Formula) : Formula :=
  among (fun e => e.kind != .approval && e.kind != .revocation) (.previous window p)

scoped prefix:40 "PREVIOUS " => previously none
scoped notation:40 "PREVIOUS[" window "] " p:40 => previously (some window) p

/-- The key of a successful call of one of these tools. Other events have none. -/
def keyOfSuccess (tools : List Text) (key : Event → Check Value) (e : Event) : Check (Option Value) :=
  bif e.kind == .success && tools.contains e.tool then some <$> key e else .ok none

/-- One of these tools has succeeded in a call whose key, by `theirs`, is this request's, by `mine`. -/
def seen (tools : List Text) (theirs mine : Event → Check Value) (within : Window := none) : Formula :=
  .scope mine (keyOfSuccess tools theirs) (.once within (succeeded tools))

/-- One of these tools has succeeded in a call with another key. A hint finds that key in `other`. -/
def seenOther (tools : List Text) (theirs mine : Event → Check Value) : Formula :=
  .onceOther mine (keyOfSuccess tools theirs)

/-- Reads a call's own data. A call that the policy did not admit may lack it, and then counts as `fallback`. -/
def ofCall {α} (read : Event → Check α) (fallback : α) (e : Event) : Check α :=
  bif e.origin == .guarded then read e.call else .ok ((read e.call).getD fallback)

/-- A call takes its share of a quota when it is dispatched, and gives it back only if it fails cleanly. -/
def Kind.charge : Kind → Int
  | .request | .dispatch => 1
  | .failure => -1
  | _ => 0

def charged (tools : List Text) (e : Event) : Bool := e.kind.charge != 0 && tools.contains e.tool

def quotaWeight (tools : List Text) (amount : Event → Check Nat) (e : Event) : Check Int :=
  bif charged tools e then (fun n : Nat => e.kind.charge * n) <$> ofCall amount 0 e else .ok 0

def quotaKey (tools : List Text) (key : Event → Check Value) (e : Event) : Check (Option Value) :=
  bif charged tools e then ofCall (fun call => some <$> key call) none e else .ok none

/-- The calls of these tools that share this request's key, itself and pending ones included, amount to
at most `limit`. By default each call amounts to 1. A hint finds what remains in `left`. -/
def quota (tools : List Text) (limit : Event → Check Nat) (amount : Event → Check Nat := fun _ => .ok 1)
    (within : Window := none) (per : Event → Check Value := fun _ => .ok .null) : Formula :=
  .scope per (quotaKey tools per) (.atMost within (quotaWeight tools amount) (Int.ofNat <$> limit ·))

/-- A limit that is the same for every request. -/
def upTo (limit : Nat) : Event → Check Nat := fun _ => .ok limit

/-- No call of these tools with this key has run or is running, unless it failed cleanly. -/
def oneShot (tools : List Text) (per : Event → Check Value := fun e => .ok e.resource) : Formula :=
  quota tools (upTo 1) (per := per)

/-- The events that bear on an approver's consent: their approvals and revocations, and any dispatch. -/
def bearsOnConsent (approver : Text) (e : Event) : Bool :=
  e.kind == .dispatch || (e.kind == .approval || e.kind == .revocation) && e.approver == approver

/-- The approver approved exactly this call (see `Event.binding`), and that approval has not been spent,
been revoked or expired: of the events that bear on it, the newest is the approval. -/
def approved (approver : Text := "user") (within : Window := none) : Formula :=
  .scope (fun e => .ok e.binding) (fun e => .ok (bif bearsOnConsent approver e then some e.binding else none))
    (.previous within (holds fun e => .ok (e.kind == .approval)))

end LeanGuard
