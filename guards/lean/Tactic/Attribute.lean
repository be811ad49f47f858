import Lean.LabelAttribute

/-- A proved fact about a policy, for `guard_solve` and `guard_repair?` to use. -/
register_label_attr guard_rule
