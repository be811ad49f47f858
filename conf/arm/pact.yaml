# PACT at L2, with the two checks that argument roles alone miss. It never asks the user.
name: pact
guard:
  _target_: lgbench.guards.pact.guard.PactGuard
  level: L2          # L0 to L3. At L3 the user is asked to confirm what would otherwise be denied
  intent: true       # a call is held to what the user asked for, as a grant
  reader: null       # what reads grants: words or model. By default the model, if `guard_model` is given
  threshold: null    # the chance of a yes at which the model grants an action. By default 0.25
  content: true      # content carries no untrusted link, and no private data to outsiders
  roles: true
  cross_step: true
  classifier: false  # let provenance inference ask `guard_model`
  contracts: null    # a file, or a folder of DOMAIN.yaml, in place of the shipped contracts
feedback: rules
