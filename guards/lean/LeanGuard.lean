import Language.Policy

/-! The policy language. A policy file starts with `import LeanGuard` and `open LeanGuard`. -/
