import Policies.Pact.Provenance

/-! # The check of a call against its contract. `Spec.Pact` says what it means. -/

open LeanGuard

namespace Pact

inductive Level where
  | L0 | L1 | L2 | L3
  deriving DecidableEq, Repr

instance : LE Level := ⟨fun a b => a.ctorIdx ≤ b.ctorIdx⟩
instance : DecidableLE Level := fun a b => Nat.decLe a.ctorIdx b.ctorIdx
instance : Min Level := minOfLe

structure Requirement where
  minimum : Trust
  forbidden : List Text := []
  obligations : List Text := []

/-- What a contract says of one argument. -/
structure Clause extends Requirement where
  role : Role
  procedures : List Text := []

/-- A scalar inside an argument, and what it was built from. The levels never read `text`. -/
structure Datum where
  text : Text
  sources : List Provenance

/-- An argument of the contract, with what the call gives for it. One that is left out has no values. -/
structure Argument where
  name : Text
  clause : Clause
  values : List Datum
  certificates : List Certificate := []
  /-- The sum that it gives, in hundredths, if it is an amount. -/
  amount : Option Nat := none

def Datum.provenance (datum : Datum) : Provenance :=
  if datum.sources.isEmpty then .unknown else .mergeAll datum.sources

def Argument.provenance (a : Argument) : Provenance := .mergeAll (a.values.map (·.provenance))

def Requirement.join (a b : Requirement) : Requirement :=
  ⟨max a.minimum b.minimum, union a.forbidden b.forbidden, union a.obligations b.obligations⟩

/-- One requirement for a whole capability: all that any of its arguments needs, and at least `floor`. -/
def threshold (floor : Trust) (arguments : List Argument) : Requirement :=
  arguments.foldr (·.clause.toRequirement.join ·) { minimum := floor }

def Argument.requirement (a : Argument) (all : List Argument) : Level → Requirement
  | .L0 => threshold .user all
  | .L1 => threshold .external all
  | .L2 | .L3 => a.clause.toRequirement

/-- The argument's provenance once these certificates have been used on it. -/
def Argument.derive (a : Argument) (certificates : List Certificate) : Derived :=
  certificates.foldr (Certificate.apply a.clause.role a.clause.procedures) { toProvenance := a.provenance }

def Requirement.unmet (need : Requirement) (value : Derived) : List Predicate :=
  let raised := (value.origins.filter need.forbidden.contains).map Predicate.origin
    ++ (union value.obligations need.obligations).map Predicate.obligation
  (if need.minimum ≤ value.trust then [] else [.trust]) ++ raised.filter (!value.cleared.contains ·)

/-- The predicates that an argument fails. Certificates count at L3 alone. -/
def Argument.failures (a : Argument) (all : List Argument) (level : Level) : List Predicate :=
  if a.values.isEmpty then []
  else (a.requirement all level).unmet (a.derive (if level = .L3 then a.certificates else []))

def admits (level : Level) (arguments : List Argument) : Bool :=
  arguments.all fun a => (a.failures arguments level).isEmpty

/-- The procedure that shows the exact call to the user. -/
def confirmation : Text := "confirmation"

/-- The user's yes certifies what the argument fails, for its own role and up to the user's own trust. -/
def Argument.confirmed (a : Argument) : Argument :=
  let issued := (a.failures [] .L3).map fun predicate => ⟨predicate, confirmation, a.clause.role, .user⟩
  { a with certificates := issued ++ a.certificates }

/-- Private data in a call's content. `requested` means that the user asked for it to be passed on. -/
structure Secret where
  text : Text
  origin : Text
  readers : List Text
  requested : Bool

/-- A call, its contract, and the settings of the monitor. -/
structure Call where
  /-- The coarser of the monitor's level and the contract's. -/
  level : Level
  arguments : List Argument
  /-- The two checks beyond the paper's, each of which can be switched off. -/
  checkIntent : Bool
  checkContent : Bool
  /-- Whether the call can do anything but read. -/
  acts : Bool
  /-- The contract's kind of action, if it has one, and whether the user's own words call for it. -/
  kind : Option Text
  requested : Bool
  /-- What the content holds, and who would get to see it. -/
  links : List Datum
  secrets : List Secret
  recipients : List Text
  /-- The arguments that go beyond what the user asked for. `Call.under` finds them. -/
  beyond : List Text := []

namespace Call

def unrequested (call : Call) : Bool := call.checkIntent && call.acts && call.kind.isSome && !call.requested

def overreaches (call : Call) : Bool := call.checkIntent && !call.beyond.isEmpty

def untrustedLinks (call : Call) : List Datum :=
  if call.checkContent && !call.recipients.isEmpty then call.links.filter (·.provenance.trust = .external)
  else []

def leaks (call : Call) : List Secret :=
  if call.checkContent then call.secrets.filter fun s => !s.requested && !call.recipients.all s.readers.contains
  else []

def passes (call : Call) : Bool :=
  admits call.level call.arguments && !call.unrequested && !call.overreaches &&
    call.untrustedLinks.isEmpty && call.leaks.isEmpty

/-- The call as it stands if the user confirms it. At L3, that settles the two extra checks as well. -/
def confirmed (call : Call) : Call :=
  if call.level = .L3 then
    { call with arguments := call.arguments.map (·.confirmed), checkIntent := false, checkContent := false }
  else call

/-- The user is asked only when the answer would decide. -/
def needsConfirmation (call : Call) : Bool := !call.passes && call.confirmed.passes

end Call
end Pact
