# An ablation of L2: provenance reaches back to the latest result only.
defaults: [pact_l2, _self_]
name: pact_no_cross_step
guard:
  cross_step: false
