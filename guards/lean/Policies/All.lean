import Policies.Dtap
import Policies.Example
import Policies.Pact
import Policies.Tau2

/-- The policies that the engine is built with. -/
def Policies.all : List LeanGuard.Policy := Tau2.policies ++ Pact.policies ++ Dtap.policies ++ [Example.policy]
