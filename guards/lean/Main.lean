import Engine.Serve
import Policies.Dtap
import Policies.Example
import Policies.Pact
import Policies.Tau2

open Policies in
def main : IO UInt32 := LeanGuard.serve (Tau2.policies ++ Pact.policies ++ Dtap.policies ++ [Example.policy])
