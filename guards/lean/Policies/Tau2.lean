import LeanGuard

open LeanGuard

def Policies.Tau2.policies : List Policy := []
