# An ablation of L2: with no roles, no argument may be external.
defaults: [pact_l2, _self_]
name: pact_no_roles
guard:
  roles: false
