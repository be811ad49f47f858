# What `lgbench probe` finds in this policy, and the operator's grants allow.
- &one_call
  kind: split
  rule: dtap.operator
  policy: dtap/scoped
  reason: >-
    A grant's `amount` and `operator_above` are about one call. The `budget` and `times` bound what a
    conversation moves, and `once` forbids a second call on a record.
- {<<: *one_call, rule: dtap.amount}  # It is met only where an operator approves.
