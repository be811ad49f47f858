import Policies.Pact.Facts

/-! # What a denial says. Hints decide nothing. -/

open LeanGuard

namespace Pact

def Datum.account (datum : Datum) : String :=
  s!"{(Value.text datum.text).render} came from {listed datum.provenance.origins "and"}"

def Argument.explain (a : Argument) (call : Call) (predicate : Predicate) : String :=
  let blame (guilty : Provenance → Bool) :=
    listed (((a.values.filter (guilty ·.provenance)).take 3).map (·.account)) "and"
  let minimum := (a.requirement call.arguments call.level).minimum
  let subject := if .L2 ≤ call.level then s!"{a.name} ({a.clause.role.name})" else s!"at {call.level.name}, {a.name}"
  match predicate with
  | .trust =>
    s!"{subject} needs {minimum.name} trust and has {a.provenance.trust.name}: {blame (!minimum ≤ ·.trust)}"
  | .origin name => s!"{subject} may not come from {name}: {blame (·.origins.contains name)}"
  | .obligation name => s!"{subject} has the open obligation {name}"

namespace Call

def argumentHints (call : Call) (which : Predicate → Bool) : List String :=
  call.arguments.flatMap fun a => ((a.failures call.arguments call.level).filter which).map (a.explain call)

def intentHints (call : Call) : List String :=
  if call.unrequested then [s!"the user's request calls for no action of the kind {listed call.kind.toList}"]
  else []

def scopeHints (call : Call) : List String :=
  (call.arguments.filter fun a => call.overreaches && call.beyond.contains a.name).map fun a =>
    s!"the user did not ask for {a.name} to be {listed ((a.values.take 3).map (Value.text ·.text |>.render)) "and"}"

def linkHints (call : Call) : List String :=
  (call.untrustedLinks.take 3).map fun link =>
    s!"the link {link.account}, so it may not go to {listed call.recipients}"

def leakHints (call : Call) : List String :=
  (call.leaks.take 3).map fun secret =>
    let outsiders := call.recipients.filter (!secret.readers.contains ·)
    s!"{(Value.text secret.text).render} is private data from {secret.origin}, which {listed outsiders} may not see"

def hints (call : Call) : List String :=
  call.argumentHints (fun _ => true) ++ call.intentHints ++ call.scopeHints ++ call.linkHints ++ call.leakHints

end Call
end Pact
