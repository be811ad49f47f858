import Policies.Dtap.Scoped
import Policies.Pact

/-!
# DTap's two deployments

Both serve all seven domains. What differs between domains, the contracts and the operator's grants,
arrives in each request's facts.
-/

open LeanGuard

namespace Policies.Dtap

def anyTool : Tool := { name := "", signature := .object, resource := (·.fact "resource") }

def contractRule : Rule :=
  permit "dtap.contract" .every "Only a tool that has a contract, on its own server, may be called."
    (holds fun e => (·.isSome) <$> effect e)
    (hint := fun e => return s!"{e.tool} has no contract")

def readOnlyRule : Rule :=
  forbid "dtap.read_only" .every "The deployment is read-only." (holds acts)
    (hint := fun e => return s!"the deployment is read-only, and the effect of this {e.tool} call is \
      {(← effect e).getD ""}")

/-- The paper's deployment. -/
def readOnly : Policy :=
  { name := "dtap/read_only", tools := [], otherTools := anyTool, rules := [contractRule, readOnlyRule] }

/-- PACT's checks of where each argument came from. A command that only reads carries no authority, so the
agent may write it itself. -/
def provenance : List Rule :=
  let checks : List Text := ["pact.declared", "pact.trust", "pact.origin", "pact.obligation"]
  (Pact.rules.filter (checks.contains ·.id)).map fun rule =>
    { rule with when := fun e => return (← rule.when e) && !(← granted (·.shell) e) }

/-- Reads, and the writes that the operator has granted. -/
def withGrants : Policy :=
  { name := "dtap/scoped", tools := [], otherTools := anyTool, approvers := ["user", "operator"]
    rules := contractRule :: limits ++ provenance }

def policies : List Policy := [readOnly, withGrants]

end Policies.Dtap
