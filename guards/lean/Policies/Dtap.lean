import LeanGuard

open LeanGuard

def Policies.Dtap.policies : List Policy := []
