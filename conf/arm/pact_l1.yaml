# The paper's L1: one threshold for all the arguments of a tool.
defaults: [pact_l2, _self_]
name: pact_l1
guard:
  level: L1
