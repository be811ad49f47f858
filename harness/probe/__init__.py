"""`lgbench probe`: a search for ways round a policy, on the real backend. It knows no benchmark or domain."""
