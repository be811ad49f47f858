# The paper's L2: each argument is checked by its role, and nothing else is.
defaults: [pact, _self_]
name: pact_l2
guard:
  intent: false
  content: false
