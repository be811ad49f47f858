import LeanGuard

open LeanGuard

def Policies.Pact.policies : List Policy := []
