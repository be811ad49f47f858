# `pact` at L3: the user is asked to confirm a call that it would deny, where the contract allows.
defaults: [pact, _self_]
name: pact_confirm
guard:
  level: L3
