# The paper's L0: a call is blocked if any argument is less trusted than the user.
defaults: [pact_l2, _self_]
name: pact_l0
guard:
  level: L0
