# What `lgbench probe` finds in this policy, and the operator's grants allow.
- kind: split
  rule: dtap.operator
  by: quantity
  policy: dtap/scoped
  reason: A grant's `operator_above` is about one call. The `budget` and `times` bound what a conversation moves.
