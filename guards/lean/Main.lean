import Engine.Serve
import Policies.All

def main : IO UInt32 := LeanGuard.serve Policies.all
