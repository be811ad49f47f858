# The paper's L3: L2, and the user's confirmation can certify an argument.
defaults: [pact_l2, _self_]
name: pact_l3
guard:
  level: L3
